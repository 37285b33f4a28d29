// Package discover finds printers and scanners by means that cannot print a page or disturb a sale: IPP, SNMP,
// eSCL, mDNS, the kernel's list of USB devices, and a connection to a raw printer port that carries no byte.
package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/protocols/snmp"
	"siterelay/devices/network"
)

// Defaults and limits.
const (
	DefaultRate    = 50
	MaxRate        = 1000
	DefaultTimeout = 3 * time.Second
	// maxHostBits makes 4,096 addresses, which take about ten minutes at the default rate.
	maxHostBits = 12
	// hostsAtOnce stays well below the kernel's 1,024 neighbours and a process's 1,024 files.
	hostsAtOnce = 128
)

// Options adjust a scan. Zero values mean the defaults.
type Options struct {
	// Rate is the most probes to start in a second.
	Rate int
	// Timeout is how long one probe may take.
	Timeout time.Duration
	// Community is SNMP's. It appears in no result.
	Community string
	// Sysfs is where to look for USB devices, "/sys" by default.
	Sysfs string
	// Progress is called as each address is finished, never twice at once.
	Progress func()
}

// Result is what a scan found, in order of address and then of USB port.
type Result struct {
	Devices      []Device       `json:"devices"`
	Unidentified []Unidentified `json:"unidentified"`
	// OtherHosts counts the addresses that are in use, but offer nothing that was asked for.
	OtherHosts int `json:"other_hosts"`
	// Warnings say where the scan could not look.
	Warnings []string `json:"warnings"`
}

// Device is ready for a config. Its text, like all in a Result, is one line of printable characters.
type Device struct {
	ID      string            `json:"id" toml:"id"`
	URL     string            `json:"url" toml:"url"`
	Name    string            `json:"name,omitempty" toml:"name,omitempty"`
	Kind    devices.Kind      `json:"kind" toml:"kind"`
	Options map[string]string `json:"options,omitempty" toml:"options,inline,omitempty"`
	// State and Reasons are what it reported during the scan.
	State   devices.State `json:"state" toml:"-"`
	Reasons []string      `json:"reasons,omitempty" toml:"-"`
	// Also holds other URLs that give the same device's status.
	Also []string `json:"also,omitempty" toml:"-"`
}

// Unidentified is something that answered, but gave no status.
type Unidentified struct {
	// Address is an IP address, or "usb" and a port.
	Address string   `json:"address"`
	Seen    []string `json:"seen"`
	// Advice says what a person can do about it.
	Advice string `json:"advice,omitempty"`
}

// Addresses lists the hosts in a range such as 192.0.2.0/24. One address alone is a range too.
func Addresses(typed string) ([]netip.Addr, error) {
	typed = strings.TrimSpace(typed)
	prefix, err := netip.ParsePrefix(typed)
	if address, single := netip.ParseAddr(typed); single == nil && address.Zone() == "" {
		prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
	}
	if err != nil || prefix.Addr().Is4In6() {
		return nil, errors.New("the range must be an address and a prefix length, such as 192.168.1.0/24")
	}
	if network.NeedsZone(prefix.Addr()) {
		return nil, errors.New("link-local IPv6 addresses are not scanned; probe one with its zone, as in ipp://[fe80::1%eth0]")
	}
	prefix = prefix.Masked()
	hostBits := prefix.Addr().BitLen() - prefix.Bits()
	if hostBits > maxHostBits {
		return nil, fmt.Errorf("%s is too large: the limit is %d addresses (/%d); scan it in parts", prefix, 1<<maxHostBits, prefix.Addr().BitLen()-maxHostBits)
	}
	var hosts []netip.Addr
	for address := prefix.Addr(); prefix.Contains(address); address = address.Next() {
		if !address.IsGlobalUnicast() && !address.IsLoopback() && !address.IsLinkLocalUnicast() {
			return nil, fmt.Errorf("%s is not a range of hosts", prefix)
		}
		hosts = append(hosts, address)
	}
	if prefix.Addr().Is4() && hostBits > 1 {
		hosts = hosts[1 : len(hosts)-1] // the network's own address and its broadcast
	}
	return hosts, nil
}

type scanner struct {
	Options
	limiter *rate.Limiter
}

// Scan looks at each address and at this machine's USB ports. With an error, it still gives what it has found.
func Scan(ctx context.Context, addresses []netip.Addr, options Options) (Result, error) {
	result := Result{Devices: []Device{}, Unidentified: []Unidentified{}, Warnings: []string{}}
	if _, err := snmp.Protocol().Open(devices.Target{Address: "localhost", Options: map[string]string{"community": options.Community}}); err != nil {
		return result, err
	}
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	s := scanner{options, rate.NewLimiter(rate.Limit(cmp.Or(options.Rate, DefaultRate)), 1)}
	adverts, err := s.browse(ctx, addresses)
	if err != nil && ctx.Err() == nil {
		result.Warnings = append(result.Warnings, "mDNS was not asked everywhere: "+probe.Text(err.Error()))
	}

	hosts := make([]host, len(addresses))
	var reporting sync.Mutex
	var running errgroup.Group
	running.SetLimit(hostsAtOnce)
	for i, address := range addresses {
		running.Go(func() error {
			hosts[i] = host{scanner: s, address: address, adverts: adverts[address]}
			hosts[i].examine(ctx)
			reporting.Lock()
			defer reporting.Unlock()
			if options.Progress != nil && ctx.Err() == nil {
				options.Progress()
			}
			return nil
		})
	}
	_ = running.Wait() // no host returns an error
	unasked := result.addHosts(hosts)
	result.addUSB(options.Sysfs)
	switch {
	case ctx.Err() != nil:
		return result, fmt.Errorf("the scan is incomplete: %w", context.Cause(ctx))
	case unasked > 0 && unasked == len(hosts):
		return result, errors.New("no address could be asked; is this machine on that network?")
	}
	return result, nil
}

// addHosts returns how many hosts showed nothing because this machine could not ask them.
func (r *Result) addHosts(hosts []host) (unasked int) {
	troubled := map[string]int{}
	for _, h := range hosts {
		r.Devices = append(r.Devices, h.found...)
		switch {
		case len(h.found) > 0:
		case len(h.seen) > 0:
			r.Unidentified = append(r.Unidentified, Unidentified{Address: h.address.String(), Seen: h.seen, Advice: h.advice})
		case h.inUse:
			r.OtherHosts++
		case h.trouble != "":
			unasked++
		}
		if h.trouble != "" {
			troubled[h.trouble]++
		}
	}
	for _, trouble := range slices.Sorted(maps.Keys(troubled)) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("At %d of %d addresses: %s", troubled[trouble], len(hosts), trouble))
	}
	return unasked
}
