package hub

import (
	"slices"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

// site is what the hub knows of one. Its times are on the mirror's clock.
type site struct {
	name   string
	shown  Status
	cursor event.Cursor
	// sizes has the bytes of each of its devices and notes.
	sizes   map[string]int
	devices int
	bytes   int
	pages   *pages
	// touched holds the devices whose history was written in this commit, and that may have to be veiled again.
	touched map[string]bool

	// claim is a beat's head that the cursor has yet to reach. Reaching it proves the copy current as of claimedAt.
	claim     *event.Cursor
	claimedAt time.Duration
	// doubted is set from the hub's own return until the next such proof.
	doubted bool
	// The copy is current, the site alive, and a rival gateway at large until these times.
	currentUntil, aliveUntil, rivalUntil time.Duration
	// patientUntil gives a site that is back the time to catch up, without a further alert on the way.
	patientUntil time.Duration

	// epoch is the last beat's, and former those before it. One that comes back is a second gateway.
	epoch   string
	former  []string
	version string
	maxRole tokens.Role
	trouble string

	// lost is set when the stream holds something of the site that does not follow from the cursor.
	lost, tooLarge      bool
	movedAt, heardAt    time.Duration
	nextAsk, askBackoff time.Duration
	nextPing            time.Duration
	recalled            bool
	nextRecall          time.Duration
}

const (
	maxFormer = 8
	// stalledAfter is how long a claim may wait with nothing arriving before a snapshot is asked for.
	stalledAfter  = 2 * time.Second
	maxAskBackoff = time.Minute
)

// hear takes a beat, and reports whether it is from another gateway than the last one.
func (s *site) hear(beat backhaul.Beat, now, silence time.Duration) (changed bool) {
	if now >= s.aliveUntil {
		s.patientUntil, s.claim, s.nextAsk, s.askBackoff = now+silence, nil, 0, 0
	}
	s.heardAt, s.aliveUntil = now, now+silence
	if changed = beat.Head.Epoch != s.epoch && s.epoch != ""; changed {
		if slices.Contains(s.former, beat.Head.Epoch) {
			s.currentUntil, s.rivalUntil, s.patientUntil = 0, now+silence, now+2*silence
		}
		s.former = append(s.former[max(0, len(s.former)-maxFormer+1):], s.epoch)
		s.claim, s.nextAsk, s.askBackoff = nil, 0, 0
	}
	if s.epoch = beat.Head.Epoch; now < s.rivalUntil {
		return false
	}
	s.version, s.maxRole, s.trouble = beat.Version, beat.MaxRole, beat.Trouble
	// An older claim is kept, or a site that is always a little ahead would never be reached.
	if s.claim == nil || s.reached(beat.Head) {
		s.claim, s.claimedAt = &beat.Head, now
	}
	return changed
}

func clip(text string, maxBytes int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxBytes)], ""))
}

func (s *site) reached(head event.Cursor) bool {
	return s.cursor.Epoch == head.Epoch && s.cursor.Seq >= head.Seq
}

// judge gives the site's state now.
func (s *site) judge(now, silence time.Duration) (state devices.State, reason, detail string) {
	if s.claim != nil && s.reached(*s.claim) {
		s.currentUntil, s.claim, s.doubted, s.lost, s.askBackoff = s.claimedAt+silence, nil, false, false, 0
	}
	// A site that died with a change unsent must not be one alert now, and another in a moment.
	if s.shown.State == devices.Online && now >= s.currentUntil && now-s.heardAt >= silence/2 {
		s.aliveUntil = min(s.aliveUntil, now)
	}
	switch {
	case now < s.rivalUntil:
		return devices.Unknown, reasonDuplicate, "Two gateways use this site's name. Stop or rename one of them."
	case now >= s.aliveUntil:
		return devices.Offline, reasonUnreachable, "The site's gateway, or its line, is down."
	case s.trouble != "":
		return devices.Unknown, devices.ReasonGatewayError, s.trouble
	case now < s.currentUntil:
		return devices.Online, "", ""
	case s.tooLarge:
		return devices.Unknown, reasonTooLarge, "The site has more devices or text than the hub takes from one site."
	case s.shown.State == "":
		return devices.Unknown, "", ""
	case now < s.patientUntil && s.shown.State != devices.Online:
		return s.shown.State, strings.Join(s.shown.Reasons, ""), s.shown.Detail
	}
	return devices.Unknown, reasonOutOfSync, "The site's gateway is running, but its changes have not all reached the hub."
}

// order gives what is to be said to the site now, or "".
func (s *site) order(now, silence time.Duration) string {
	stalled := s.claim != nil && now-max(s.claimedAt, s.movedAt) >= stalledAfter
	switch alive := now < s.aliveUntil && s.epoch != ""; {
	case alive && now >= s.rivalUntil && now >= s.nextAsk && (stalled || s.lost && s.pages == nil):
		s.askBackoff = min(max(2*s.askBackoff, stalledAfter), maxAskBackoff)
		s.nextAsk = now + s.askBackoff
		return backhaul.Resync
	case now < s.nextPing:
	case now < s.rivalUntil:
		s.nextPing = now + silence/3
		return backhaul.Rival
	// A site that took long to catch up needs a new beat to be known current.
	case now < s.aliveUntil && (now-s.heardAt >= silence/3 || s.claim == nil && (s.doubted || now >= s.currentUntil)):
		s.nextPing = now + silence/6
		return backhaul.Ping
	}
	return ""
}
