package relay

import (
	"cmp"
	"log/slog"
	"time"

	"siterelay/relay/internal/log"
	"siterelay/relay/setup"
)

// Options sets up a Relay. Only Dir is required; a zero limit takes its default.
type Options struct {
	// Dir is the data folder. One Relay at a time may have it.
	Dir   string
	Setup setup.Shop
	// KeepEvents and KeepFor bound the log. KeepFor and DedupeWindow count running time.
	KeepEvents   int64
	KeepFor      time.Duration
	DedupeWindow time.Duration
	MaxDevices   int
	// MaxSize bounds the database and its WAL together, in bytes.
	MaxSize int64
	// Gather is how long a busy writer may wait for more requests to share a commit. Zero is never.
	Gather time.Duration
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
	if o.CheckNow == nil {
		o.CheckNow = func(string) bool { return false }
	}
	if o.CheckAll == nil {
		o.CheckAll = func() {}
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	return o
}

func (o Options) forLog() log.Options {
	return log.Options{
		Dir:          o.Dir,
		KeepEvents:   o.KeepEvents,
		KeepFor:      o.KeepFor,
		DedupeWindow: o.DedupeWindow,
		MaxSize:      o.MaxSize,
		Gather:       o.Gather,
		Now:          o.Now,
		Logger:       o.Log,
	}
}
