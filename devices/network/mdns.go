package network

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/net/ipv4"
)

const (
	// resendEvery is the wait for an answer. Wi-Fi loses multicast easily.
	resendEvery = 500 * time.Millisecond
	// waitForIPv4 is how long an IPv6 address waits for the IPv4 one, on which a device is surer to serve.
	waitForIPv4 = 100 * time.Millisecond
)

// lookupMulticast makes one-shot queries (RFC 6762, section 5.1), which need no share of port 5353.
// Pion's client hides a query that could not be sent, and that must not pass for the host's silence.
func lookupMulticast(ctx context.Context, name string) (netip.Addr, error) {
	ctx, cancel := context.WithCancel(ctx)
	answers := make(chan netip.Addr)
	var overIPv4, overIPv6 error
	var queries sync.WaitGroup
	queries.Go(func() { overIPv4 = queryUntilDone(ctx, "udp4", name, answers) })
	queries.Go(func() { overIPv6 = queryUntilDone(ctx, "udp6", name, answers) })
	go func() {
		queries.Wait()
		close(answers)
	}()
	defer queries.Wait()
	defer cancel()

	var lastIPv6 netip.Addr
	for address := range answers {
		if address.Is4() {
			return address, nil
		}
		lastIPv6 = address
		time.AfterFunc(waitForIPv4, cancel)
	}
	if lastIPv6.IsValid() {
		return lastIPv6, nil
	}
	return netip.Addr{}, noAnswerError(name, overIPv4, overIPv6)
}

var errNoLink = errors.New("no link carries multicast")

// noAnswerError blames the host only if the IPv4 query was sent, since many devices hear no other.
// On a machine with no IPv4 link, the IPv6 query is enough.
func noAnswerError(name string, overIPv4, overIPv6 error) error {
	err := overIPv4
	if errors.Is(err, errNoLink) {
		err = overIPv6
	}
	if err == nil {
		return fmt.Errorf("%s: %w", name, ErrNoResponder)
	}
	return &OwnError{Cause: cmp.Or(OwnCause(err), "this machine has no network on which to ask for its name by mDNS"), Err: err}
}

// queryUntilDone passes on answers until ctx ends. It fails if no query could be sent.
func queryUntilDone(ctx context.Context, protocol, name string, answers chan<- netip.Addr) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	socket, err := net.ListenUDP(protocol, nil)
	if err != nil {
		return err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	if err := sendQueries(socket, protocol == "udp4", name); err != nil {
		return err
	}
	_ = socket.SetReadDeadline(time.Now().Add(resendEvery))
	for buffer := make([]byte, 9000); ctx.Err() == nil; {
		n, from, err := socket.ReadFromUDPAddrPort(buffer)
		if err != nil {
			_ = socket.SetReadDeadline(time.Now().Add(resendEvery))
			_ = sendQueries(socket, protocol == "udp4", name) // the first ones were sent, which is all that the caller needs to know
			continue
		}
		for _, address := range parseAnswers(buffer[:n], name, from.Addr().Zone()) {
			select {
			case answers <- address:
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// sendQueries asks on every link, and fails only if it could on none.
func sendQueries(socket *net.UDPConn, overIPv4 bool, name string) error {
	links, err := net.Interfaces()
	if err != nil {
		return err
	}
	const needed = net.FlagUp | net.FlagRunning | net.FlagMulticast
	sameFamily := func(own *net.IPNet) bool { return (own.IP.To4() != nil) == overIPv4 }
	var outcomes []error
	for _, link := range links {
		if link.Flags&needed == needed && hasAddress(link, sameFamily) {
			outcomes = append(outcomes, sendOn(link, socket, overIPv4, name))
		}
	}
	if slices.Contains(outcomes, nil) {
		return nil
	}
	return cmp.Or(errors.Join(outcomes...), errNoLink)
}

func sendOn(link net.Interface, socket *net.UDPConn, overIPv4 bool, name string) error {
	group := netip.MustParseAddr("ff02::fb").WithZone(link.Name)
	if overIPv4 {
		group = netip.MustParseAddr("224.0.0.251")
		if err := ipv4.NewPacketConn(socket).SetMulticastInterface(&link); err != nil {
			return err
		}
	}
	asked, err := dnsmessage.NewName(name + ".")
	if err != nil {
		return err
	}
	for _, kind := range []dnsmessage.Type{dnsmessage.TypeA, dnsmessage.TypeAAAA} {
		packet, err := (&dnsmessage.Message{Questions: []dnsmessage.Question{{Name: asked, Type: kind, Class: dnsmessage.ClassINET}}}).Pack()
		if err != nil {
			return err
		}
		if _, err := socket.WriteToUDPAddrPort(packet, netip.AddrPortFrom(group, 5353)); err != nil {
			return err
		}
	}
	return nil
}

// parseAnswers gives name's addresses. A link-local IPv6 one is of use only with the zone that the packet came from.
func parseAnswers(packet []byte, name, zone string) (addresses []netip.Addr) {
	var message dnsmessage.Message
	if message.Unpack(packet) != nil || !message.Response {
		return nil
	}
	for _, record := range slices.Concat(message.Answers, message.Additionals) {
		var address netip.Addr
		switch body := record.Body.(type) {
		case *dnsmessage.AResource:
			address = netip.AddrFrom4(body.A)
		case *dnsmessage.AAAAResource:
			address = netip.AddrFrom16(body.AAAA).Unmap()
		}
		isHost := address.IsValid() && !address.IsUnspecified() && !address.IsMulticast()
		if !isHost || !strings.EqualFold(record.Header.Name.String(), name+".") {
			continue
		}
		if !NeedsZone(address) {
			addresses = append(addresses, address)
		} else if zone != "" {
			addresses = append(addresses, address.WithZone(zone))
		}
	}
	return addresses
}

// NeedsZone reports whether address is a link-local IPv6 one that does not name its link.
func NeedsZone(address netip.Addr) bool {
	return address.Unmap().Is6() && address.IsLinkLocalUnicast() && address.Zone() == ""
}
