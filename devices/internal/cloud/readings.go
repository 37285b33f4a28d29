package cloud

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/web"
)

const (
	outageDetail = "The vendor's cloud does not answer. The terminal may well be working."
	pauseDetail  = "The vendor's cloud asks for fewer requests. The terminal may well be working."
)

func outage(detail string) devices.Reading {
	return probe.Fault(devices.Unknown, devices.ReasonCloudUnreachable, detail)
}

func noReply(ctx context.Context, failure *web.Failure) devices.Reading {
	if reading, ours := probe.OwnFailure(ctx, failure.Err); ours {
		return reading
	}
	var untrusted *tls.CertificateVerificationError
	var invalid x509.CertificateInvalidError
	switch {
	case errors.As(failure.Err, &invalid) && invalid.Reason == x509.Expired:
		return devices.GatewayError("by this machine's clock the cloud's certificate is not valid, so check the clock")
	case errors.As(failure.Err, &untrusted):
		return outage("The cloud's certificate is not trusted. Check for a sign-in page on the network.")
	case failure.Answered && ctx.Err() == nil:
		return probe.BadReply()
	}
	return outage(outageDetail)
}

func notListed() devices.Reading {
	return probe.Fault(devices.Unknown, devices.ReasonStatusUnavailable, "The account has no terminal with this id.")
}

// ReportedOffline is the reading for a terminal that the cloud has lost. Whatever else the cloud says of it is old.
func ReportedOffline() devices.Reading {
	return probe.Fault(devices.Offline, devices.ReasonCloudReportsOffline, "")
}

// Unrecognised is the reading for a status that is absent, or a word that the driver does not know.
func Unrecognised(status string) devices.Reading {
	if status == "" {
		return probe.Fault(devices.Unknown, devices.ReasonStatusUnavailable, "The vendor's cloud gives no status for this terminal.")
	}
	return probe.BadReply()
}
