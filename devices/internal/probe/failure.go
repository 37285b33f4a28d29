package probe

import (
	"context"
	"errors"
	"net"
	"syscall"

	"siterelay/devices"
)

// One is a reading with a single reason.
func One(state devices.State, reason, detail string) devices.Reading {
	return devices.Reading{State: state, Reasons: []string{reason}, Detail: detail}
}

// Unreachable is the reading for a connection that could not be made. Its detail is the same for every
// network error, since an absent device alternates between "timed out" and "no route".
func Unreachable(ctx context.Context, err error) devices.Reading {
	if reading, ours := OwnFailure(ctx, err); ours {
		return reading
	}
	devices.Tracef(ctx, "no connection: %v", err)
	var lookup *net.DNSError
	switch {
	case errors.As(err, &lookup):
		return One(devices.Offline, devices.ReasonUnreachable, "The host name cannot be looked up.")
	case errors.Is(err, syscall.ECONNREFUSED):
		return One(devices.Offline, devices.ReasonUnreachable, "The connection is refused.")
	}
	return One(devices.Offline, devices.ReasonUnreachable, "No answer on the network.")
}

// NoReply is the reading for a connection that gave no valid reply. err, which may be nil, ended the wait.
func NoReply(ctx context.Context, err error, bytesCame bool) devices.Reading {
	if reading, ours := OwnFailure(ctx, err); ours {
		return reading
	}
	if bytesCame {
		return BadReply()
	}
	return One(devices.Unknown, devices.ReasonNoStatusReply, "Connected, but no answer to the status query.")
}

// BadReply is the reading for bytes that are no valid reply.
func BadReply() devices.Reading {
	return One(devices.Unknown, devices.ReasonBadReply, "The reply is unreadable, or in another protocol.")
}

// OwnFailure gives unknown/gateway_error when err is this machine's fault, or the probe was cancelled.
func OwnFailure(ctx context.Context, err error) (reading devices.Reading, ours bool) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return GatewayError("the probe was cancelled"), true
	}
	for _, errno := range []syscall.Errno{
		syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.ENOBUFS, syscall.EADDRNOTAVAIL, syscall.EADDRINUSE,
		syscall.EACCES, syscall.EPERM, syscall.EAFNOSUPPORT, syscall.ENETDOWN,
	} {
		if errors.Is(err, errno) {
			devices.Tracef(ctx, "our own failure: %v", err)
			return GatewayError(errno.Error()), true
		}
	}
	if (errors.Is(err, syscall.ENETUNREACH) || errors.Is(err, syscall.EHOSTUNREACH)) && ownLinkIsDown() {
		return GatewayError("this machine's own network link is down"), true
	}
	return devices.Reading{}, false
}

// ownLinkIsDown reports whether this machine has network cards, and none with both a carrier and an address.
func ownLinkIsDown() bool {
	cards, _ := net.Interfaces()
	down := false
	for _, card := range cards {
		if len(card.HardwareAddr) != 6 {
			continue
		}
		addresses, _ := card.Addrs()
		for _, address := range addresses {
			if ip, ok := address.(*net.IPNet); ok && ip.IP.IsGlobalUnicast() && card.Flags&net.FlagRunning != 0 {
				return false
			}
		}
		down = true
	}
	return down
}

// GatewayError is the reading for our own failure, which says nothing about the device.
func GatewayError(cause string) devices.Reading {
	return One(devices.Unknown, devices.ReasonGatewayError, "Cannot ask the device: "+cause+".")
}
