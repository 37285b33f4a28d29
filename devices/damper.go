package devices

import "slices"

// damper holds back unanswered probes until enough come in a row. An answer, good or bad, passes at once.
type damper struct {
	threshold int
	// Our own failures are counted apart, so that they never help to call a device offline.
	unanswered, ownFailures int
}

func (d *damper) passes(reading Reading) bool {
	switch {
	case hasOnly(reading, ReasonGatewayError):
		d.ownFailures = min(d.ownFailures+1, d.threshold)
		return d.ownFailures == d.threshold
	case hasOnly(reading, ReasonUnreachable, ReasonNoStatusReply, ReasonBadReply, "cloud_unreachable"):
		d.unanswered = min(d.unanswered+1, d.threshold)
		return d.unanswered == d.threshold
	}
	d.unanswered, d.ownFailures = 0, 0
	return true
}

func (d *damper) failing() bool { return d.unanswered+d.ownFailures > 0 }

func showsLife(reading Reading) bool {
	return reading.State != Unknown && !hasOnly(reading, ReasonUnreachable, "not_present", "cloud_reports_offline")
}

func hasOnly(reading Reading, oneOf ...string) bool {
	return len(reading.Reasons) == 1 && slices.Contains(oneOf, reading.Reasons[0])
}
