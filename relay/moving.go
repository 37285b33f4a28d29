package relay

import (
	"siterelay/relay/commands"
	"siterelay/relay/event"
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

// Mirror is a hub's relay.
type Mirror struct{ *Relay }

// OpenMirror is Open for a hub.
func OpenMirror(options Options) (*Mirror, error) {
	options.Mirror = true
	r, err := Open(options)
	if err != nil {
		return nil, err
	}
	return &Mirror{r}, nil
}

func (m *Mirror) Commit(stage func(Stage)) error            { return m.Relay.Mirror(stage) }
func (s Stage) ReadCheckpoint(name string) []byte           { return s.Stored(name) }
func (s Stage) SaveCheckpoint(name string, value []byte)    { s.Checkpoint(name, value) }
func (r *Relay) CurrentSpan() (number, from int64)          { return r.Run() }
func (r *Relay) EpochEnds(limit int) []event.Cursor         { return r.Lineage(limit) }
func (r *Relay) PreviousSummary(seq int64) (Summary, error) { return r.Before(seq) }
func (r *Relay) WatchedTime() WatchedTime                   { return r.Watched() }
func (r *Relay) SeqBefore(at int64) (int64, error)          { return r.Since(at) }
func (r *Relay) MarkSeen(id string)                         { r.Seen(id) }
func (w WatchedTime) EffectiveTime(seq, at int64) int64     { return w.Place(seq, at) }
