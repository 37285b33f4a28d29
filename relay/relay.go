// Package relay is the gateway's truth: it dedupes and versions every change, commits it, and lets any
// number of followers read the resulting log. Nothing is visible or acknowledged before it is on disk.
package relay

import (
	"cmp"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"siterelay/relay/event"
	"siterelay/relay/internal/store"
)

// Options sets up a Relay. Only Dir is required; a zero limit takes its default.
type Options struct {
	// Dir is the data folder. One Relay at a time may have it.
	Dir   string
	Site  Site
	Setup Site
	// KeepEvents and KeepFor bound the log. KeepFor and DedupeWindow count running time.
	KeepEvents   int64
	KeepFor      time.Duration
	DedupeWindow time.Duration
	MaxDevices   int
	// MaxSize bounds the database and its WAL together, in bytes.
	MaxSize int64
	// Gather is how long a busy writer may wait for more requests to share a commit. Zero is never.
	Gather time.Duration
	// Mirror makes a hub's copy, which only the Mirror method changes.
	Mirror bool
	// CheckNow asks for a probe without waiting for it, and reports whether the device is polled.
	CheckNow func(device string) bool
	// CheckAll does so for every polled device. It is called when their state has become unconfirmed while the relay runs.
	CheckAll func()
	// Now is the wall clock.
	Now func() time.Time
	Log *slog.Logger
}

func (o Options) withDefaults() Options {
	o.KeepEvents = cmp.Or(o.KeepEvents, 500_000)
	o.KeepFor = cmp.Or(o.KeepFor, 90*24*time.Hour)
	o.DedupeWindow = cmp.Or(o.DedupeWindow, 10*time.Minute)
	o.MaxDevices = cmp.Or(o.MaxDevices, 10_000)
	o.MaxSize = cmp.Or(o.MaxSize, 1_000_000_000)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if o.Setup.Devices != nil || o.Setup.Hours != nil {
		o.Site = o.Setup
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	return o
}

// Relay is safe for concurrent use.
type Relay struct {
	options Options
	lock    io.Closer
	store   *store.Store
	clock   *clock
	// clockFloor is set at the start.
	clockFloor clockFloor

	jobs    chan *job
	wake    chan struct{}
	quit    chan struct{}
	stopped chan struct{}
	stop    sync.Once
	// progress is the monotonic time at which the writer began the last round that it finished.
	progress     atomic.Int64
	hoursVersion atomic.Int64

	pending  pending
	contacts contacts
	notices  notices
	snapshot snapshotCache

	// mu guards committed. The writer alone changes it, so the writer reads it unlocked.
	mu sync.RWMutex
	committed
	writer writerState
}

// committed is what is on disk, as readers see it.
type committed struct {
	head int64
	// floor is the last event that is no longer served. Rows are deleted in chunks, so mark.Floor may trail it.
	floor       int64
	mark        store.Mark
	entities    map[string]*entity
	deviceCount int
	unconfirmed unconfirmedSet
	recent      []event.Record
	recentBytes int
	epochs      []store.Epoch
	spans       []store.Span
	checkpoints map[string][]byte
	changed     chan struct{}
	// trouble is why the store cannot be written.
	trouble error
	// shownTrouble is the last trouble, until a round has committed after it. A repair may fit where the config does not.
	shownTrouble error
}

const databaseName = "siterelay.db"

// Open takes the data folder, loads its state and starts a new epoch.
func Open(options Options) (*Relay, error) {
	options = options.withDefaults()
	lock, err := lockDir(options.Dir)
	if err != nil {
		return nil, err
	}
	r := &Relay{
		options: options,
		lock:    lock,
		jobs:    make(chan *job, maxWaitingJobs),
		wake:    make(chan struct{}, 1),
		quit:    make(chan struct{}),
		stopped: make(chan struct{}),
	}
	if err := r.load(); err != nil {
		lock.Close()
		return nil, err
	}
	r.pending.setSite(options.Site)
	r.writer.sizeUnchecked = true
	r.round(nil)
	if r.trouble == nil {
		if err := r.store.Shrink(); err != nil {
			options.Log.Warn("could not shrink the database to its size limit", "error", err)
		}
	}
	r.notices.setAside.Store(r.setAsideFile() != "")
	go r.write()
	return r, nil
}

// Dir is the data folder.
func (r *Relay) Dir() string { return r.options.Dir }

func (r *Relay) path() string { return filepath.Join(r.options.Dir, databaseName) }

// Close finishes what was accepted, and frees the data folder.
func (r *Relay) Close() {
	r.stop.Do(func() {
		close(r.quit)
		<-r.stopped
		r.store.Close()
		r.lock.Close()
	})
}

// Now is the wall clock that stamps events.
func (r *Relay) Now() time.Time { return r.options.Now() }
