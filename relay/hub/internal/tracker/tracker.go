package tracker

import (
	"bytes"
	"fmt"
	"log/slog"
	"time"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// MaxSites is the most sites that one hub takes.
const MaxSites = 5000

var errFull = fmt.Errorf("the hub already has %d sites", MaxSites)

// Options sets up a Tracker. Every field but ConfigStatus is required.
type Options struct {
	// Silence is how long a beat keeps its site alive, and a verified one keeps it online.
	Silence time.Duration
	// MaxDevices is for each site.
	MaxDevices int
	// ConfigStatus judges a site by its last report on config, which may be nil. It must be quick.
	ConfigStatus func(site string, report *backhaul.ConfigReport, duplicate bool) event.SiteConfig
	Log          *slog.Logger
}

// Tracker is the hub's copy of all its sites.
type Tracker struct {
	store    Store
	options  Options
	position Position
	sites    map[string]*Site
	// now is the listening clock.
	now              time.Duration
	progressStoredAt time.Duration
	commitFailed     bool
}

// Load rebuilds a Tracker from what was last committed.
func Load(store Store, options Options) *Tracker {
	t := &Tracker{
		store:    store,
		options:  options,
		position: decodeStored[Position](store.Checkpoint(positionCheckpoint)),
		sites:    map[string]*Site{},
	}
	for _, record := range store.Entities() {
		t.loadEntity(record)
	}
	// After a failed commit, the store still lists what the Tracker before this one put there.
	for id, since := range store.UnconfirmedDevices() {
		if s := t.sites[event.SiteOfID(id)]; s != nil {
			s.unconfirmed.published[id] = since
		}
	}
	return t
}

func (t *Tracker) loadEntity(record event.Record) {
	e, err := record.Decode()
	if err != nil {
		return
	}
	s, err := t.ensureSite(record.Site())
	if err != nil {
		return
	}
	if e.Type == event.SiteStatus {
		s.restore(decodeStored[event.Site](e.Data))
	} else {
		s.contents.set(e.Entity, len(e.Data))
		s.contents.maintenance.note(e)
	}
}

// NeedsReload reports whether a commit has failed. The Tracker is then ahead of its Store, and must give way to a new one.
func (t *Tracker) NeedsReload() bool { return t.commitFailed }

// Advance moves the listening clock on.
func (t *Tracker) Advance(elapsed time.Duration) { t.now += elapsed }

func (t *Tracker) wallTime() int64 { return t.store.Now().UnixMilli() }

// ensureSite gives the site of that name, and adds it if it is new.
func (t *Tracker) ensureSite(name string) (*Site, error) {
	if s, found := t.sites[name]; found {
		return s, nil
	}
	if len(t.sites) >= MaxSites {
		return nil, errFull
	}
	s := newSite(t, name)
	t.sites[name] = s
	return s, nil
}

// commit stores a change together with the position in the stream, so that a restart neither repeats nor misses an entry.
func (t *Tracker) commit(change func(Tx)) error {
	err := t.store.Commit(func(tx Tx) {
		change(tx)
		t.position.Held = t.firstHeldMessages()
		position := backhaul.Encode(t.position)
		if !bytes.Equal(position, tx.ReadCheckpoint(positionCheckpoint)) {
			tx.SaveCheckpoint(positionCheckpoint, position)
		}
	})
	if err != nil {
		t.commitFailed = true
	}
	return err
}

// MarkUnverified is for a hub that was away: anything may have happened since each site's last beat.
func (t *Tracker) MarkUnverified() {
	for _, s := range t.sites {
		s.verification.pending = nil
		s.verification.outdated = true
	}
}

// AnyUnverified reports whether a site is shown as online only on what it said before MarkUnverified.
func (t *Tracker) AnyUnverified() bool {
	for _, s := range t.sites {
		if s.verification.outdated && s.isOnline() {
			return true
		}
	}
	return false
}

// AnyRefused reports whether a site that is alive says that NATS will not store its events.
func (t *Tracker) AnyRefused() bool {
	for _, s := range t.sites {
		if s.gateway.refused && s.isAlive() {
			return true
		}
	}
	return false
}

// State gives the state that a site is shown in, if the hub knows the site.
func (t *Tracker) State(name string) (state devices.State, found bool) {
	s, found := t.sites[name]
	if !found {
		return "", false
	}
	return s.status.State, true
}

// Forget removes a site and all that it had.
func (t *Tracker) Forget(name string) error {
	s, found := t.sites[name]
	if !found {
		return nil
	}
	return t.commit(func(tx Tx) {
		s.removeAllExcept(tx, nil, 0)
		tx.Put(event.Event{
			Type:   event.SiteRemoved,
			Entity: event.SitePrefix + name,
			Data:   backhaul.Encode(map[string]string{"id": name, "site": name}),
		})
		tx.SaveCheckpoint(progressCheckpointPrefix+name, nil)
		tx.SaveCheckpoint(ConfigCheckpoint(name), nil)
		tx.PublishCheckpoint(coverageCheckpointPrefix+name, nil)
		delete(t.sites, name)
	})
}
