package hub

import (
	"slices"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/relay/coverage"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

// progress is what the hub stores of a site besides its state. Its times are on the hub's wall clock.
type progress struct {
	event.Cursor
	// Host is that of the gateway whose epoch the cursor is in.
	Host string `json:"host,omitempty"`
	// Offset is added to the site's times, if its clock is wrong.
	Offset int64 `json:"offset,omitempty"`
	// Known is the time up to which the hub has every event.
	Known int64 `json:"known,omitempty"`
	// UnconfirmedFrom is the earliest time since which a device may be unconfirmed, or 0.
	UnconfirmedFrom int64 `json:"unconfirmed_from,omitempty"`
	// RunEpoch and Run name the last span of the site's coverage, and WatchedUntil is how far beats have taken it.
	RunEpoch     string `json:"run_epoch,omitempty"`
	Run          int64  `json:"run,omitempty"`
	WatchedUntil int64  `json:"watched_until,omitempty"`
}

// site is what the hub knows of one. Its durations are times on the mirror's clock.
type site struct {
	name  string
	shown Status
	progress
	// stored is the progress on disk, and inherited is set if that is of format 1.
	stored    progress
	inherited bool
	// sizes has the bytes of each of its devices and notes.
	sizes   map[string]int
	devices int
	bytes   int
	pages   *pages
	// touched holds the devices whose history was written in this commit, and that may have to be masked again.
	touched map[string]bool

	// claim is a beat whose head the cursor has yet to reach. Reaching it proves the copy current as of claimedAt.
	claim     *heard
	claimedAt time.Duration
	// provenAt is when the last beat that was reached had arrived, on the wall clock.
	provenAt int64
	// doubted is set from the hub's own return until the next such proof.
	doubted bool
	// The copy is current, the site alive, and a rival gateway at large until these times.
	currentUntil, aliveUntil, rivalUntil time.Duration
	// patientUntil gives a site that is back the time to catch up, without a further alert on the way.
	patientUntil time.Duration
	// ownerUntil is how long the gateway of the cursor's epoch may still be running.
	ownerUntil time.Duration
	newcomer   *newcomer

	// beatEpoch is the last beat's, and former those before it. One that comes back is a second gateway.
	beatEpoch string
	former    []string
	version   string
	maxRole   tokens.Role
	trouble   string
	notices   []backhaul.Notice
	refused   bool
	stopping  bool

	clock       siteClock
	unconfirmed unconfirmed
	// spanFrom is the start of a watched span that has yet to be stored.
	spanFrom int64
	// closed is worked out when the site falls silent.
	closed []coverage.Spans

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
func (m *mirror) hear(s *site, beat heard) (changed bool) {
	now, silence, epoch := m.now, m.options.SiteSilence, beat.Head.Epoch
	beat = s.markLate(beat)
	if now >= s.aliveUntil {
		s.patientUntil, s.claim, s.nextAsk, s.askBackoff = now+silence, nil, 0, 0
	}
	s.heardAt, s.aliveUntil = now, now+silence
	changed = epoch != s.beatEpoch && s.beatEpoch != ""
	// A newcomer is a clone for certain once the gateway that it would replace speaks.
	if changed && slices.Contains(s.former, epoch) || epoch == s.Epoch && s.newcomer != nil && s.newcomer.beat != nil {
		s.currentUntil, s.rivalUntil, s.patientUntil = 0, now+silence, now+2*silence
	}
	if changed {
		s.former = append(s.former[max(0, len(s.former)-maxFormer+1):], s.beatEpoch)
		s.claim, s.nextAsk, s.askBackoff = nil, 0, 0
	}
	s.beatEpoch = epoch
	if epoch == s.Epoch || now < s.rivalUntil {
		s.newcomer = nil
	}
	switch {
	case now < s.rivalUntil:
		return false
	case s.isNewcomer(epoch, beat.Host, now):
		waiting := m.waitingAt(s)
		waiting.beat, waiting.beatAt = &beat, now
	default:
		m.takeBeat(s, beat, now)
	}
	return changed
}

// takeBeat believes a beat that was heard at a time.
func (m *mirror) takeBeat(s *site, beat heard, at time.Duration) {
	s.version, s.maxRole, s.trouble, s.notices = beat.Version, beat.MaxRole, beat.Trouble, beat.Notices
	s.refused, s.stopping = beat.Refused, beat.Stopping
	s.measureClock(beat)
	s.unconfirmed.hear(s.listingIn(beat.Beat))
	if beat.Stopping || beat.Head.Epoch != s.Epoch {
		s.unconfirmed.lapse(beat.at)
	}
	if beat.Head.Epoch == s.Epoch {
		s.ownerUntil = at + m.options.ownerLease()
	}
	if beat.Stopping {
		s.ownerUntil = 0
	}
	// An older claim is kept, or a site that is always a little ahead would never be reached.
	if s.claim == nil || s.reachedBeat(beat) {
		s.claim, s.claimedAt = &beat, at
	}
}

func clip(text string, maxBytes int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxBytes)], ""))
}

func (s *site) reached(head event.Cursor) bool { return s.Epoch == head.Epoch && s.Seq >= head.Seq }

// reachedBeat also asks for the coverage that the beat names, so that a lost one is mended as lost events are.
func (s *site) reachedBeat(beat heard) bool {
	return s.reached(beat.Head) && (beat.Run == 0 || s.RunEpoch == beat.Head.Epoch && s.Run >= beat.Run)
}

// advance draws the conclusions from a claim that has been reached, and from the time that has passed.
func (m *mirror) advance(s *site) {
	now, silence := m.now, m.options.SiteSilence
	if beat := s.claim; beat != nil && s.reachedBeat(*beat) && s.newcomer == nil && !s.inherited {
		s.currentUntil, s.claim, s.doubted, s.lost, s.askBackoff = s.claimedAt+silence, nil, false, false, 0
		if !s.stopping {
			s.ownerUntil = max(s.ownerUntil, s.claimedAt+m.options.ownerLease())
		}
		s.provenAt = beat.at
		s.extendCoverage(*beat)
		s.unconfirmed.reach(s.listingIn(beat.Beat), !s.stopping)
		s.UnconfirmedFrom = s.unconfirmed.stated.earliest()
	}
	// While a newcomer waits, every device is unconfirmed, and a restart must not cost an alert.
	if s.newcomer != nil && s.newcomer.beat != nil && s.shown.State == devices.Online {
		s.currentUntil = max(s.currentUntil, s.newcomer.beatAt+silence)
	}
	// A site that died with a change unsent must not be one alert now, and another in a moment.
	if s.shown.State == devices.Online && now >= s.currentUntil && now-s.heardAt >= silence/2 {
		s.aliveUntil = min(s.aliveUntil, now)
	}
	if now >= s.aliveUntil && s.closed == nil {
		s.closed = m.closedTimes(s)
	}
}

// judge gives the site's state now.
func (s *site) judge(now time.Duration) (state devices.State, reason, detail string) {
	switch {
	case now < s.rivalUntil:
		return devices.Unknown, reasonDuplicate, "Two gateways use this site's name. Stop or rename one of them."
	case now >= s.aliveUntil:
		return devices.Offline, event.SiteUnreachable, "The site's gateway, or its line, is down."
	case s.trouble != "":
		return devices.Unknown, devices.ReasonGatewayError, s.trouble
	case s.refused:
		return devices.Unknown, reasonOutOfSync, "The site's gateway is running, but the NATS server refuses to store its changes."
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
	switch alive := now < s.aliveUntil && s.beatEpoch != ""; {
	case alive && s.newcomer == nil && now >= s.rivalUntil && now >= s.nextAsk && (stalled || s.lost && s.pages == nil):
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
