package rules

import (
	"slices"

	"siterelay/relay/internal/dedupe"
)

// rememberedBoots is how many of a sender's runs are known. A report from one before those is taken for a new run's.
const rememberedBoots = 8

// senderState is what a device's sender has said about itself, by which a late report is told from a new one.
type senderState struct {
	// Counter is the highest version that the sender has given in its current boot, or nil.
	Counter *int64 `json:"counter,omitempty"`
	// Boots holds the sender's last boots, the current one last.
	Boots []dedupe.Key `json:"boots,omitempty"`
	// SilenceMS is the sender's own limit on silence, for a device that is not configured with one.
	SilenceMS int64 `json:"silence,omitempty"`
}

// afterReport gives what is known of the sender once a report is taken, unless that report is stale.
func (s senderState) afterReport(report *Report) (next senderState, fresh bool) {
	next = s
	if report.Boot != 0 {
		i := slices.Index(s.Boots, report.Boot)
		if i < 0 {
			kept := s.Boots[max(0, len(s.Boots)-rememberedBoots+1):]
			next.Boots = append(slices.Clone(kept), report.Boot)
			next.Counter = nil
		} else if i < len(s.Boots)-1 {
			return s, false
		}
	}
	if next.isAheadOf(report) {
		return s, false
	}
	if report.Version != nil {
		next.Counter = new(*report.Version)
	}
	if report.SilenceMS != nil {
		next.SilenceMS = *report.SilenceMS
	}
	return next, true
}

// isAheadOf reports whether the counter has passed a report. A heartbeat may repeat the present version, and a change may not.
func (s senderState) isAheadOf(report *Report) bool {
	if s.Counter == nil {
		return false
	}
	lateHeartbeat := report.Repeats != nil && *report.Repeats < *s.Counter
	lateChange := report.Version != nil && *report.Version <= *s.Counter
	return lateHeartbeat || lateChange
}

// equal compares Counter by identity, since afterReport makes a new one for each new version.
func (s senderState) equal(other senderState) bool {
	return s.Counter == other.Counter && s.SilenceMS == other.SilenceMS && slices.Equal(s.Boots, other.Boots)
}
