package tracker

import (
	"time"

	"siterelay/relay/internal/backhaul"
	"siterelay/relay/retry"
)

const (
	// stalledAfter is how long a beat may stay unverified, with no entry applied, before a snapshot is asked for.
	stalledAfter  = 2 * time.Second
	maxResyncWait = time.Minute
)

// orderTimers keeps the hub from repeating an order too soon.
type orderTimers struct {
	// resyncs counts the snapshots that were asked for since the last verified beat.
	resyncs      int
	nextResyncAt time.Duration
	nextPingAt   time.Duration
}

// DueOrder gives the type of order that the site should be sent now, or "". It stays due until MarkOrderSent.
func (s *Site) DueOrder() string {
	switch {
	case s.now() >= s.orders.nextResyncAt && s.needsSnapshot():
		return backhaul.OrderResync
	case s.now() < s.orders.nextPingAt:
		return ""
	case s.isDuplicate():
		return backhaul.OrderDuplicate
	case s.needsBeat():
		return backhaul.OrderPing
	default:
		return ""
	}
}

// MarkOrderSent starts the wait before the next order of its kind.
func (s *Site) MarkOrderSent(order string) {
	switch order {
	case backhaul.OrderResync:
		s.orders.resyncs++
		backoff := retry.Backoff{First: stalledAfter, Max: maxResyncWait}
		s.orders.nextResyncAt = s.now() + backoff.Wait(s.orders.resyncs)
	case backhaul.OrderDuplicate:
		s.orders.nextPingAt = s.now() + s.silence()/3
	case backhaul.OrderPing:
		s.orders.nextPingAt = s.now() + s.silence()/6
	}
}

// needsSnapshot reports whether the stream alone will not bring the copy up to date, and one gateway is there to ask.
func (s *Site) needsSnapshot() bool {
	speaking := s.isAlive() && s.identity.beatEpoch != ""
	disputed := s.isDuplicate() || s.identity.takeover != nil
	if !speaking || disputed {
		return false
	}
	unmendedGap := s.input.gap && s.input.snapshot == nil
	return unmendedGap || s.isStalled()
}

func (s *Site) isStalled() bool {
	pending := s.verification.pending
	return pending != nil && s.now()-max(pending.heardAt, s.input.appliedAt) >= s.patience()
}

// patience is longer for a gateway of the first release, which sends a snapshot in place of the events that it has waiting.
// Those may only be waiting for a cluster to elect a leader.
func (s *Site) patience() time.Duration {
	isFirstRelease := s.gateway.maxRole != "" && !s.gateway.sendsRecord
	if isFirstRelease && s.gateway.epoch == s.progress.Epoch {
		return max(stalledAfter, s.silence()*2/3)
	}
	return stalledAfter
}

// needsBeat reports whether a site is getting quiet, or has caught up and lacks only a fresh beat to show it.
func (s *Site) needsBeat() bool {
	if !s.isAlive() {
		return false
	}
	if s.silentFor() >= s.silence()/3 {
		return true
	}
	unverified := s.verification.outdated || !s.isCopyCurrent()
	return unverified && s.verification.pending == nil
}
