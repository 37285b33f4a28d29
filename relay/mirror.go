package relay

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"siterelay/devices"
	"siterelay/relay/commands"
	"siterelay/relay/event"
	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/log"
	"siterelay/relay/internal/rules"
	"siterelay/relay/internal/state"
	"siterelay/relay/setup"
)

// Mirror is a hub's copy of its sites. It is read like any Relay, and only Commit changes its entities.
type Mirror struct{ *Relay }

// OpenMirror takes a hub's data folder, loads its state and starts a new epoch. Of options.Setup only the hours count.
func OpenMirror(options Options) (*Mirror, error) {
	options = options.withDefaults()
	r := &Relay{options: options}
	mirror := rules.NewMirror(options.KeepFor, options.Setup)
	if err := r.openLog(mirror); err != nil {
		return nil, err
	}
	r.Inputs = &mirrorInputs{rules: mirror, log: r.log}
	return &Mirror{r}, nil
}

// Commit stores what stage puts, whole or not at all. stage runs on the log's writer, so it must not wait.
// Commit cannot be cancelled, so that stage may change the caller's own state, and is sure to have ended when Commit returns.
func (m *Mirror) Commit(stage func(Stage)) error {
	return m.log.Do(context.Background(), log.LargeJob, func(tx *state.Txn) { stage(Stage{tx}) })
}

// Stage is one commit in the making, and reads see what it has put. It is valid only inside the function given to Commit.
type Stage struct{ tx *state.Txn }

// Data gives the data of an entity that exists, or nil.
func (s Stage) Data(name string) json.RawMessage {
	e := s.tx.Entity(name)
	if !e.Exists() {
		return nil
	}
	latest, _ := e.Record.Decode() // the relay encoded it
	return latest.Data
}

// Put appends an event. The relay numbers it, and stamps it if it has no time of its own.
func (s Stage) Put(e event.Event) { rules.Copy(s.tx, e) }

// SetUnconfirmed gives when a device became unconfirmed, in Unix milliseconds, or 0 to confirm it.
func (s Stage) SetUnconfirmed(id string, since int64) { s.tx.SetUnconfirmed(id, clock.Wall(since)) }

// ReadCheckpoint gives a checkpoint's value, which is empty if there is none.
func (s Stage) ReadCheckpoint(name string) []byte { return s.tx.Checkpoint(name) }

// SaveCheckpoint stores a value in the same commit as the events. An empty one deletes it.
func (s Stage) SaveCheckpoint(name string, value []byte) { s.tx.SetCheckpoint(name, value) }

// PublishCheckpoint is SaveCheckpoint that also closes Changed, and moves the checkpoint's CheckpointVersion.
func (s Stage) PublishCheckpoint(name string, value []byte) { s.tx.PublishCheckpoint(name, value) }

// CheckpointVersion counts how often a checkpoint has been published since the start.
func (m *Mirror) CheckpointVersion(name string) int64 { return m.checkpointVersion(name) }

// Sites gives the latest event of each site that is listed, in no order.
func (m *Mirror) Sites() (records []event.Record) {
	m.log.View(func(s *state.State) {
		for name, e := range s.Entities() {
			if strings.HasPrefix(name, event.SitePrefix) && e.Exists() {
				records = append(records, e.Record)
			}
		}
	})
	return records
}

var errReadOnly = errors.New("a hub holds a read-only copy: send this to the site itself")

// mirrorInputs refuses whatever is meant for a site.
type mirrorInputs struct {
	rules *rules.Mirror
	log   *log.Log
}

func (in *mirrorInputs) Report(_ context.Context, reports []Report) ([]Outcome, error) {
	outcomes := make([]Outcome, len(reports))
	for i, report := range reports {
		outcomes[i].Ignored = report.ignored
		outcomes[i].reject(errReadOnly)
	}
	return outcomes, nil
}

func (in *mirrorInputs) Command(context.Context, commands.Command) (int64, error) {
	return 0, &commands.Refusal{Code: commands.Forbidden, Message: errReadOnly.Error()}
}

// Observe drops the reading, since a hub polls nothing.
func (in *mirrorInputs) Observe(string, devices.Reading) {}

func (in *mirrorInputs) Configure(ctx context.Context, shop setup.Shop) error {
	in.rules.SetConfig(shop)
	// The rules take the config at the end of a cycle, so an empty job waits for that.
	return in.log.Do(ctx, 1, func(*state.Txn) {})
}
