package broker

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"siterelay/relay/join"
	"siterelay/relay/platform"
)

// DefaultPort is NATS's usual one.
const DefaultPort = 4222

// A port that the hub chooses is below those that systems lend to outgoing connections, so it is free again at the next start.
const (
	firstSparePort = 20_000
	sparePorts     = 12_000
	spareAttempts  = 50
)

// listen opens the port that is named, or else the one that sites know. Only while there is no site will another do.
func listen(address string, stored roster, log *slog.Logger) (net.Listener, error) {
	host, port, _ := net.SplitHostPort(address) // An empty address gives neither.
	named, _ := strconv.Atoi(port)
	wanted := cmp.Or(named, stored.Port)
	if address == "" {
		wanted = cmp.Or(wanted, DefaultPort)
	}
	sparePort := func() int { return firstSparePort + rand.IntN(sparePorts) }
	listenOn := func(port int) (net.Listener, error) {
		return net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	}

	listener, err := listenOn(cmp.Or(wanted, sparePort()))
	mayMove := named == 0 && len(stored.Sites) == 0
	for attempt := 0; mayMove && platform.IsAddressInUse(err) && attempt < spareAttempts; attempt++ {
		listener, err = listenOn(sparePort())
	}
	if err != nil {
		return nil, fmt.Errorf("open the port for sites (hub.sites_listen): %w", err)
	}
	switch opened := portOf(listener); {
	case wanted != 0 && opened != wanted:
		log.Warn("the usual port for sites is taken, so this hub keeps another from now on", "taken", wanted, "port", opened)
	case len(stored.Sites) > 0 && opened != stored.Port:
		log.Warn("the port for sites has changed, and sites that have joined still use the old one", "old", stored.Port, "port", opened)
	}
	return listener, nil
}

func portOf(listener net.Listener) int { return int(addressOf(listener.Addr()).Port()) }

func addressOf(address net.Addr) netip.AddrPort {
	parsed, _ := netip.ParseAddrPort(address.String()) // It is TCP's.
	return parsed
}

func (b *Broker) port() int { return portOf(b.listener) }

// Addresses gives the HOST:PORT that a code would hold, with this as AddOptions.Address.
func (b *Broker) Addresses(address string) ([]string, error) {
	if b.damage != nil {
		return nil, b.damage
	}
	list := cmp.Or(address, b.options.Address)
	if list == "" {
		list = strings.Join(ownHosts(addressOf(b.listener.Addr()).Addr()), ",")
	}
	addresses, err := join.ParseAddresses(list, b.port())
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return addresses, nil
}

// ownHosts gives the IP addresses that a listener can be reached on: IPv4 first, and loopback only if there is no other.
func ownHosts(listening netip.Addr) []string {
	if !listening.IsUnspecified() {
		return []string{listening.String()}
	}
	var v4, v6 []string
	interfaces, _ := net.Interfaces() // With none, loopback is left.
	for _, each := range interfaces {
		if each.Flags&net.FlagRunning == 0 {
			continue
		}
		addresses, _ := each.Addrs()
		for _, address := range addresses {
			switch prefix, _ := netip.ParsePrefix(address.String()); {
			case !prefix.Addr().IsGlobalUnicast():
			case prefix.Addr().Is4():
				v4 = append(v4, prefix.Addr().String())
			default:
				v6 = append(v6, prefix.Addr().String())
			}
		}
	}
	hosts := slices.Concat(v4, v6)
	if len(hosts) == 0 {
		return []string{"127.0.0.1"}
	}
	return hosts[:min(len(hosts), join.MaxAddresses)]
}
