// Package ping tells whether a host answers ICMP echo.
package ping

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/netip"
	"os"
	"time"

	"golang.org/x/net/icmp"
	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/network"
)

// Protocol is the ping:// driver.
func Protocol() devices.Protocol {
	return devices.Protocol{
		Scheme:   "ping",
		Usage:    "ping://HOST",
		Summary:  "Anything that answers ping: reachable only",
		Kind:     devices.Other,
		Interval: 15 * time.Second,
		Open: func(target devices.Target) (devices.Driver, error) {
			name, err := probe.Host(target.Address)
			return host(name), err
		},
	}
}

// echoes share the time-out, since one packet is easily lost on Wi-Fi.
const echoes = 3

type host string

func (h host) Probe(ctx context.Context) devices.Reading {
	reading := h.ask(ctx)
	reading.ReachableOnly = true
	return reading
}

func (h host) ask(ctx context.Context) devices.Reading {
	address, err := probe.Resolve(ctx, string(h))
	if err != nil {
		return probe.Unreachable(ctx, err)
	}
	if cancelled, ours := probe.OwnFailure(ctx, nil); ours {
		return cancelled
	}
	s, err := listen(address)
	if errors.Is(err, os.ErrPermission) {
		return devices.GatewayError("this user may not ping; add its group to the sysctl net.ipv4.ping_group_range")
	}
	if err != nil {
		return devices.GatewayError(cmp.Or(network.OwnCause(err), err.Error()))
	}
	defer s.Close()
	defer context.AfterFunc(ctx, func() { _ = s.Close() })()
	wait := devices.DefaultTimeout / echoes
	if deadline, ok := ctx.Deadline(); ok {
		wait = time.Until(deadline) / echoes
	}
	token := rand.Text()
	for seq := range echoes {
		devices.Tracef(ctx, "sent echo request %d to %s", seq+1, address)
		err = s.echo(seq, token, wait)
		if err == nil {
			devices.Tracef(ctx, "received echo reply")
			return devices.Reading{State: devices.Online, Detail: "Reachable only: it answers ping."}
		}
	}
	return probe.Unreachable(ctx, network.Classify(address, err))
}

type socket struct {
	*icmp.PacketConn
	peer           net.Addr
	request, reply icmp.Type
}

// listen prefers the kind of socket that needs no privilege.
func listen(address netip.Addr) (s socket, err error) {
	unprivileged, raw := "udp4", "ip4:icmp"
	s.request, s.reply = ipv4.ICMPTypeEcho, ipv4.ICMPTypeEchoReply
	if address.Is6() {
		unprivileged, raw = "udp6", "ip6:ipv6-icmp"
		s.request, s.reply = ipv6.ICMPTypeEchoRequest, ipv6.ICMPTypeEchoReply
	}
	s.peer = &net.UDPAddr{IP: address.AsSlice(), Zone: address.Zone()}
	s.PacketConn, err = icmp.ListenPacket(unprivileged, "")
	if err != nil {
		s.peer = &net.IPAddr{IP: address.AsSlice(), Zone: address.Zone()}
		s.PacketConn, err = icmp.ListenPacket(raw, "")
	}
	return s, err
}

// echo knows its reply by the token, since a raw socket receives every other probe's too.
func (s socket) echo(seq int, token string, wait time.Duration) error {
	packet, err := (&icmp.Message{Type: s.request, Body: &icmp.Echo{ID: 1, Seq: seq, Data: []byte(token)}}).Marshal(nil)
	if err != nil {
		return err
	}
	_ = s.SetDeadline(time.Now().Add(wait))
	if _, err := s.WriteTo(packet, s.peer); err != nil {
		return err
	}
	for buffer := make([]byte, 256); ; {
		n, _, err := s.ReadFrom(buffer)
		if err != nil {
			return err
		}
		if message, err := icmp.ParseMessage(s.reply.Protocol(), buffer[:n]); err == nil && message.Type == s.reply {
			if echo, ok := message.Body.(*icmp.Echo); ok && string(echo.Data) == token {
				return nil
			}
		}
	}
}
