package probe

import (
	"context"
	"errors"

	"siterelay/devices"
	"siterelay/devices/network"
	"siterelay/relay/platform"
)

// Fault is a reading with a single reason.
func Fault(state devices.State, reason, detail string) devices.Reading {
	return devices.Reading{State: state, Reasons: []string{reason}, Detail: detail}
}

// Unreachable is the reading for a connection that could not be made. Its detail is the same for every
// network error, since an absent device alternates between "timed out" and "no route".
func Unreachable(ctx context.Context, err error) devices.Reading {
	if reading, ours := OwnFailure(ctx, err); ours {
		return reading
	}
	devices.Tracef(ctx, "no connection: %v", err)
	switch {
	case errors.Is(err, network.ErrNoSuchName):
		// A router forgets the name of a device that is off, but also every name when it restarts.
		return Fault(devices.Unknown, devices.ReasonNameNotFound, "DNS does not know its host name.")
	case errors.Is(err, network.ErrNoResponder):
		return Fault(devices.Offline, devices.ReasonUnreachable, "Nothing answers to its name by mDNS.")
	case platform.IsRefused(err):
		return Fault(devices.Offline, devices.ReasonUnreachable, "The connection is refused.")
	}
	return Fault(devices.Offline, devices.ReasonUnreachable, "No answer on the network.")
}

// NoReply is the reading for a connection that gave no valid reply. err, which may be nil, ended the wait.
func NoReply(ctx context.Context, err error, bytesCame bool) devices.Reading {
	if reading, ours := OwnFailure(ctx, err); ours {
		return reading
	}
	if bytesCame {
		return BadReply()
	}
	return Fault(devices.Unknown, devices.ReasonNoStatusReply, "Connected, but no answer to the status query.")
}

// BadReply is the reading for bytes that are no valid reply.
func BadReply() devices.Reading {
	return Fault(devices.Unknown, devices.ReasonBadReply, "The reply is unreadable, or in another protocol.")
}

// OwnFailure gives unknown/gateway_error when err is this machine's fault, or the probe was cancelled.
func OwnFailure(ctx context.Context, err error) (reading devices.Reading, ours bool) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return devices.GatewayError("the probe was cancelled"), true
	}
	if cause := network.OwnCause(err); cause != "" {
		devices.Tracef(ctx, "our own failure: %v", err)
		return devices.GatewayError(cause), true
	}
	return devices.Reading{}, false
}
