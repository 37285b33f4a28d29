package discover

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/net/ipv4"

	"siterelay/devices/internal/probe"
	"siterelay/relay/lazy"
)

const (
	// listenFor is well over the half second for which a responder may hold back its answer.
	listenFor = 1500 * time.Millisecond
	// maxAdverts bounds what one host can make us keep and try.
	maxAdverts = 8
)

// safePath keeps an advertised path from adding options to a URL.
var safePath = lazy.Regexp(`^[A-Za-z0-9._~/-]{0,128}$`)

func services() []string { return []string{"_ipp", "_ipps", "_uscan", "_uscans", "_pdl-datastream"} }

// advert is a service that a host announces.
type advert struct {
	service, name, path string
	port                uint16
}

// endpoint has no scheme where the service must not be asked.
func (a advert) endpoint() endpoint {
	switch a.service {
	case "_ipp", "_ipps":
		return endpoint{scheme: a.service[1:], port: a.port, path: a.path}
	case "_uscan", "_uscans":
		return endpoint{scheme: "escl", port: a.port, tls: a.service == "_uscans"}
	}
	return endpoint{}
}

// collectAdverts asks once on each link that holds some of the addresses. An answer counts for the address that sent it,
// so no answer can send a probe to another host.
func (s scanner) collectAdverts(ctx context.Context, addresses []netip.Addr) (map[netip.Addr][]advert, error) {
	links, err := linksTo(addresses)
	if len(links) == 0 {
		return nil, err
	}
	// A query from a port other than 5353 is answered to that port alone.
	socket, err := net.ListenUDP("udp4", nil)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	for _, link := range links {
		err = errors.Join(err, s.query(ctx, socket, link))
	}
	_ = socket.SetReadDeadline(time.Now().Add(listenFor))
	adverts := map[netip.Addr][]advert{}
	for buffer := make([]byte, 9000); ; {
		n, from, readErr := socket.ReadFromUDPAddrPort(buffer)
		if readErr != nil { // the time is up, or ctx has ended
			return adverts, err
		}
		if sender := from.Addr().Unmap(); slices.Contains(addresses, sender) {
			adverts[sender] = mergeAdverts(adverts[sender], parseAdverts(buffer[:n]))
		}
	}
}

// mergeAdverts keeps the order of services, so that the same network gives the same config.
func mergeAdverts(known, more []advert) []advert {
	all := slices.SortedFunc(slices.Values(append(known, more...)), func(a, b advert) int {
		return cmp.Or(slices.Index(services(), a.service)-slices.Index(services(), b.service),
			cmp.Compare(a.port, b.port), cmp.Compare(a.path, b.path), cmp.Compare(a.name, b.name))
	})
	all = slices.Compact(all)
	return all[:min(len(all), maxAdverts)]
}

func linksTo(addresses []netip.Addr) (links []net.Interface, err error) {
	holdsSome := func(own net.Addr) bool {
		subnet, _ := netip.ParsePrefix(own.String())
		return subnet.Addr().Is4() && slices.ContainsFunc(addresses, subnet.Contains)
	}
	all, err := net.Interfaces()
	for _, link := range all {
		if link.Flags&(net.FlagUp|net.FlagMulticast) != net.FlagUp|net.FlagMulticast {
			continue
		}
		own, _ := link.Addrs()
		if slices.ContainsFunc(own, holdsSome) {
			links = append(links, link)
		}
	}
	return links, err
}

// query asks for each service separately, since an answer of this kind is cut at 512 bytes.
func (s scanner) query(ctx context.Context, socket *net.UDPConn, link net.Interface) error {
	if err := ipv4.NewPacketConn(socket).SetMulticastInterface(&link); err != nil {
		return err
	}
	for _, service := range services() {
		question := dnsmessage.Question{Name: dnsmessage.MustNewName(service + "._tcp.local."), Type: dnsmessage.TypePTR, Class: dnsmessage.ClassINET}
		packet, err := (&dnsmessage.Message{Questions: []dnsmessage.Question{question}}).Pack()
		if err != nil {
			return err
		}
		if err := s.limiter.Wait(ctx); err != nil {
			return err
		}
		if _, err := socket.WriteToUDPAddrPort(packet, netip.MustParseAddrPort("224.0.0.251:5353")); err != nil {
			return err
		}
	}
	return nil
}

func parseAdverts(packet []byte) (adverts []advert) {
	var message dnsmessage.Message
	if message.Unpack(packet) != nil || !message.Response {
		return nil
	}
	records := slices.Concat(message.Answers, message.Additionals)
	for _, record := range records {
		server, ok := record.Body.(*dnsmessage.SRVResource)
		instance, kind, _ := strings.Cut(record.Header.Name.String(), ".")
		service, local := strings.CutSuffix(strings.ToLower(kind), "._tcp.local.")
		if !ok || !local || !slices.Contains(services(), service) {
			continue
		}
		a := advert{service: service, name: probe.Text(instance), port: server.Port, path: "/ipp/print"}
		if path, given := attribute(records, record.Header.Name, "rp"); given && safePath.MatchString(path) {
			a.path = "/" + strings.TrimPrefix(path, "/")
		}
		adverts = append(adverts, a)
	}
	return adverts
}

// attribute finds key in an instance's TXT record.
func attribute(records []dnsmessage.Resource, instance dnsmessage.Name, key string) (string, bool) {
	for _, record := range records {
		text, ok := record.Body.(*dnsmessage.TXTResource)
		if !ok || record.Header.Name != instance {
			continue
		}
		for _, pair := range text.TXT {
			if name, value, _ := strings.Cut(pair, "="); strings.EqualFold(name, key) {
				return value, true
			}
		}
	}
	return "", false
}
