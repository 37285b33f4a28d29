package relay

import (
	"time"

	"siterelay/relay/commands"
	"siterelay/relay/event"
	"siterelay/relay/internal/log"
	"siterelay/relay/setup"
)

// These names stand until their users have moved.
type (
	Site        = setup.Shop
	Device      = setup.Device
	Command     = commands.Command
	Refusal     = commands.Refusal
	Query       = event.Query
	Snapshot    = event.Snapshot
	Unconfirmed = event.Unconfirmed
	Summary     = event.Summary
)

// These too.
const (
	Forbidden    = commands.Forbidden
	Invalid      = commands.Invalid
	NotFound     = commands.NotFound
	Conflict     = commands.Conflict
	MaxCommandID = commands.MaxIDBytes
)

func (r *Relay) Mirror(stage func(Stage)) error      { return (&Mirror{r}).Commit(stage) }
func (s Stage) Stored(name string) []byte            { return s.ReadCheckpoint(name) }
func (s Stage) Checkpoint(name string, value []byte) { s.SaveCheckpoint(name, value) }
func (r *Relay) Run() (number, from int64)           { return r.CurrentSpan() }
func (r *Relay) Lineage(limit int) []event.Cursor    { return r.EpochEnds(limit) }
func (r *Relay) Before(seq int64) (Summary, error)   { return r.PreviousSummary(seq) }
func (r *Relay) Watched() log.WatchedTime            { return r.WatchedTime() }
func (r *Relay) Since(at int64) (int64, error)       { return r.SeqBefore(at) }
func (r *Relay) Seen(id string)                      { r.MarkSeen(id) }

func movedMirror(options Options) (*Relay, error) {
	m, err := OpenMirror(options)
	if err != nil {
		return nil, err
	}
	return m.Relay, nil
}

func movedSetup(o Options) setup.Shop {
	if o.Setup.Devices != nil || o.Setup.Hours != nil {
		return o.Setup
	}
	return movedShop(o.Site)
}

func movedShop(shop setup.Shop) setup.Shop {
	if shop.Hours == nil && (shop.Closed != nil || shop.ClosedSpans != nil) {
		shop.Hours = movedHours{shop}
	}
	return shop
}

type movedHours struct{ shop setup.Shop }

func (h movedHours) Groups() []string { return h.shop.GroupsWithHours }
func (h movedHours) ClosedSpans(group string, from, to time.Time) [][2]time.Time {
	if h.shop.ClosedSpans != nil {
		return h.shop.ClosedSpans(group, from, to)
	}
	if to.Sub(from) == 1 && h.shop.Closed(group, from) {
		return [][2]time.Time{{from, to}}
	}
	return nil
}
