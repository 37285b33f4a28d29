package devices

import "slices"

// damper holds back unanswered probes until enough come in a row. An answer, good or bad, passes at once.
type damper struct {
	threshold int
	// Only probes that did not reach the device help to call it offline: neither our own failures do, nor its silence
	// on a connection.
	unanswered, unreached, ownFailures int
}

func (d *damper) passes(reading Reading) bool {
	switch {
	case hasOnly(reading, ReasonGatewayError):
		return d.count(&d.ownFailures)
	case hasOnly(reading, ReasonUnreachable):
		d.count(&d.unanswered)
		return d.count(&d.unreached)
	case hasOnly(reading, ReasonNoStatusReply, ReasonBadReply, ReasonNameNotFound, "cloud_unreachable"):
		d.unreached = 0
		return d.count(&d.unanswered)
	}
	*d = damper{threshold: d.threshold}
	return true
}

func (d *damper) count(failures *int) (enough bool) {
	*failures = min(*failures+1, d.threshold)
	return *failures == d.threshold
}

// failing reports whether the device has not answered since a probe failed, and failed whether that was delivered.
func (d *damper) failing() bool { return d.unanswered+d.ownFailures > 0 }
func (d *damper) failed() bool  { return max(d.unanswered, d.ownFailures) == d.threshold }

func showsLife(reading Reading) bool {
	return reading.State != Unknown && !hasOnly(reading, ReasonUnreachable, "not_present", "cloud_reports_offline")
}

func hasOnly(reading Reading, oneOf ...string) bool {
	return len(reading.Reasons) == 1 && slices.Contains(oneOf, reading.Reasons[0])
}
