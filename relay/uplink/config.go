package uplink

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"siterelay/relay/internal/backhaul"
)

const (
	// configPoll is how soon a change of the config makes a beat.
	configPoll = time.Second
	// transferIdle is how long an unfinished transfer is kept in memory.
	transferIdle = 2 * time.Minute
)

// ManagedConfigOptions sets up a ManagedConfig. Every field is required.
type ManagedConfigOptions struct {
	Store ConfigStore
	// Dir is the data folder.
	Dir, Site, Epoch string
	// Changed is called when there is a new report to send.
	Changed func()
	Log     *slog.Logger
}

// ManagedConfig is the gateway's end of config from the hub. An Uplink has one if the site has opted in, and a
// simulation may run one alone. It is safe for concurrent use.
type ManagedConfig struct {
	options ManagedConfigOptions
	// changes holds the one encoded change that waits for Run. A later one is dropped, and the hub sends it again.
	changes chan []byte

	mu sync.Mutex
	// state is zero until it is on disk, and stateError says why.
	state      configState
	stateError string
	// report is nil when it has to be made anew.
	report                       *backhaul.ConfigReport
	filesFailure, restoreFailure failure
	// incoming and outgoing are the transfers under way, whose last piece passed at pieceAt.
	incoming backhaul.Assembly
	outgoing struct {
		text   []byte
		digest string
	}
	pieceAt time.Time
}

// failure holds for one generation of the config: after any change, the hub is to try again.
type failure struct {
	backhaul.ConfigFailure
	generation int64
}

func (f failure) at(generation int64) backhaul.ConfigFailure {
	if f.generation != generation {
		return backhaul.ConfigFailure{}
	}
	return f.ConfigFailure
}

// NewManagedConfig reads the gateway's state, but leaves the store alone until it is asked for a report.
func NewManagedConfig(options ManagedConfigOptions) *ManagedConfig {
	m := &ManagedConfig{options: options, changes: make(chan []byte, 1)}
	m.ensureState()
	return m
}

// ensureState needs mu.
func (m *ManagedConfig) ensureState() {
	if m.state.Gateway != "" {
		return
	}
	state, err := m.loadState()
	switch {
	case err == nil:
		m.state = state
		m.report = nil
	case m.stateError == "":
		m.stateError = err.Error()
		m.options.Log.Warn("config from the hub has to wait", "error", err)
	}
}

// Report gives what the next beat says.
func (m *ManagedConfig) Report() *backhaul.ConfigReport {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ensureState()
	store := m.options.Store
	// The generation is read first. If the config changes meanwhile, the next call sees that.
	generation := store.Generation()
	if m.report != nil && m.report.Generation == generation {
		return m.report
	}
	own, files := store.Own(), store.Files()
	m.report = &backhaul.ConfigReport{
		Gateway:        m.state.Gateway,
		Replaced:       m.state.Replaced,
		Generation:     generation,
		Stamp:          m.state.Stamp,
		Files:          digestsOf(files),
		InConflict:     namesInConflict(files),
		Conflict:       clipReason(store.Conflict()),
		Own:            backhaul.Digest(own),
		OwnBytes:       len(own),
		FilesFailure:   m.filesFailure.at(generation),
		RestoreFailure: m.restoreFailure.at(generation),
	}
	return m.report
}

func digestsOf(files []ConfigFile) backhaul.FileDigests {
	digests := backhaul.FileDigests{}
	for _, file := range files {
		digests[file.Name] = backhaul.Digest(file.Text)
	}
	return digests
}

func namesInConflict(files []ConfigFile) (names []string) {
	for _, file := range files {
		if file.InConflict {
			names = append(names, file.Name)
		}
	}
	return names
}

func clipReason(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), backhaul.MaxConfigErrorBytes)], "")
}

// Handle takes an order without waiting for the config to change. It gives no answer to one for another gateway.
func (m *ManagedConfig) Handle(order *backhaul.ConfigOrder) *backhaul.Piece {
	m.mu.Lock()
	defer m.mu.Unlock()
	if order == nil || order.Epoch != m.options.Epoch || m.state.Gateway == "" {
		return nil
	}
	m.pieceAt = time.Now()
	if order.Fetch {
		return m.pieceOfOwn(order.Digest, order.Offset)
	}
	next, whole, done := m.incoming.Add(order.Piece, backhaul.MaxChangeBytes)
	if done {
		select {
		case m.changes <- whole:
		default:
		}
	}
	return &backhaul.Piece{Digest: order.Digest, Size: order.Size, Offset: next}
}

// pieceOfOwn needs mu. If the config is no longer the one that was asked for, the hub sees another digest.
func (m *ManagedConfig) pieceOfOwn(digest string, offset int) *backhaul.Piece {
	if m.outgoing.digest != digest {
		m.outgoing.text = []byte(m.options.Store.Own())
		m.outgoing.digest = backhaul.Digest(m.outgoing.text)
	}
	return new(backhaul.PieceAt(m.outgoing.text, m.outgoing.digest, offset))
}

// Run makes the changes that arrive, one at a time, until ctx ends.
func (m *ManagedConfig) Run(ctx context.Context) {
	ticks := time.Tick(configPoll)
	for {
		select {
		case encoded := <-m.changes:
			m.change(ctx, encoded)
			m.options.Changed()
		case <-ticks:
			m.dropIdleTransfers()
			if m.reportIsOld() {
				m.options.Changed()
			}
		case <-ctx.Done():
			return
		}
	}
}

func (m *ManagedConfig) reportIsOld() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.report != nil && m.report.Generation != m.options.Store.Generation()
}

func (m *ManagedConfig) dropIdleTransfers() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.pieceAt) > transferIdle {
		m.incoming = backhaul.Assembly{}
		m.outgoing.text = nil
		m.outgoing.digest = ""
	}
}

// change drops one that is malformed, late or repeated.
func (m *ManagedConfig) change(ctx context.Context, encoded []byte) {
	var change backhaul.ConfigChange
	if json.Unmarshal(encoded, &change) != nil {
		return
	}
	m.mu.Lock()
	state := m.state
	m.mu.Unlock()
	generation := m.options.Store.Generation()

	switch {
	case change.Replaced == "" && change.Stamp >= state.Stamp:
		files := changedFiles(m.options.Store.Files(), change)
		err := m.applyFiles(ctx, state, change.Stamp, files)
		m.noteOutcome(&m.filesFailure, digestsOf(files).Sum(), generation, err)
	case change.Replaced != "" && !slices.Contains(state.Replaced, change.Replaced):
		err := m.restore(ctx, state, change)
		m.noteOutcome(&m.restoreFailure, change.Replaced, generation, err)
	}
}

// changedFiles gives the files after a change, by name.
func changedFiles(present []ConfigFile, change backhaul.ConfigChange) (files []ConfigFile) {
	texts := map[string]string{}
	for _, file := range present {
		texts[file.Name] = file.Text
	}
	for _, name := range change.Drop {
		delete(texts, name)
	}
	for name, text := range change.Put {
		texts[name] = string(text)
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		files = append(files, ConfigFile{Name: name, Text: texts[name]})
	}
	return files
}

// applyFiles stores the stamp first. After a kill between the two, the same hub sends the same change again.
func (m *ManagedConfig) applyFiles(ctx context.Context, state configState, stamp int64, files []ConfigFile) error {
	if len(files) > backhaul.MaxSiteFiles {
		return fmt.Errorf("a site takes at most %d files from the hub", backhaul.MaxSiteFiles)
	}
	if stamp > state.Stamp {
		state.Stamp = stamp
		if err := m.saveState(state); err != nil {
			return err
		}
	}
	if err := m.options.Store.Apply(ctx, files); err != nil {
		return err
	}
	if conflict := m.options.Store.Conflict(); conflict != "" {
		return errors.New(conflict)
	}
	return nil
}

// restore stores the config first. Only when the state says that it is back does the hub overwrite its copy.
// The gateway then takes a new id. One that replaced it earlier, and does so again, must not think that it has this config.
func (m *ManagedConfig) restore(ctx context.Context, state configState, change backhaul.ConfigChange) error {
	if err := m.options.Store.Restore(ctx, string(change.Kept)); err != nil {
		return err
	}
	earlier := state.Replaced[:min(len(state.Replaced), backhaul.MaxReplaced-2)]
	state.Replaced = append([]string{change.Replaced, state.Gateway}, earlier...)
	state.Gateway = rand.Text()
	return m.saveState(state)
}

func (m *ManagedConfig) saveState(state configState) error {
	if err := m.writeState(state); err != nil {
		m.options.Log.Warn("config from the hub has to wait", "error", err)
		return fmt.Errorf("%w: the gateway cannot write to its data folder", ErrTryLater)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.state = state
	m.report = nil // It must never pair the new state with the config from before.
	return nil
}

func (m *ManagedConfig) noteOutcome(last *failure, of string, generation int64, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	*last = failure{generation: generation}
	if err != nil {
		last.ConfigFailure = backhaul.ConfigFailure{Of: of, Error: clipReason(err.Error()), Passing: errors.Is(err, ErrTryLater)}
	}
	m.report = nil
}
