package relay

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"siterelay/relay/internal/store"
)

// Notice is trouble at the gateway itself, worded for an operator.
type Notice struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Stale means that state is no longer kept current, and must not be shown as live.
	Stale bool `json:"stale,omitempty"`
}

const (
	noticeStore   = "store"
	noticeDamaged = "database_corrupt"
	noticeClock   = "clock"

	// stuckAfter is how long, in milliseconds, the writer may go without finishing a round.
	stuckAfter = 5000
)

var errStuck = errors.New("no write has finished for 5 s")

type notices struct {
	mu     sync.Mutex
	byCode map[string]expiringNotice
	// setAside is whether a damaged database may still lie in the data folder.
	setAside atomic.Bool
}

type expiringNotice struct {
	Notice
	until int64
}

func (n *notices) setUntil(notice Notice, until int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.byCode == nil {
		n.byCode = map[string]expiringNotice{}
	}
	n.byCode[notice.Code] = expiringNotice{notice, until}
}

// SetNotice shows a notice on every dashboard, in place of any with its code. An empty Message clears it.
func (r *Relay) SetNotice(notice Notice) {
	notice.Message = cut(notice.Message, 1000)
	r.notices.setUntil(notice, math.MaxInt64)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.announce()
}

// Health is nil while the gateway can store, and otherwise the cause.
func (r *Relay) Health() error {
	if err := r.Progress(); err != nil {
		return err
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.shownTrouble
}

// Progress is nil unless the writer is stuck. A full disk is trouble, but a restart would not mend it.
func (r *Relay) Progress() error {
	if r.clock.mono()-r.progress.Load() > stuckAfter {
		return fmt.Errorf("%w: %w", ErrUnavailable, errStuck)
	}
	return nil
}

// Notices lists the present trouble, stale ones first.
func (r *Relay) Notices() []Notice {
	var list []Notice
	if err := r.Health(); err != nil {
		cause, advice := "cannot write to its disk", "Tell whoever looks after it."
		switch {
		case store.IsFull(err) && hasFreeSpace(r.options.Dir):
			cause, advice = "has filled the size that its config allows its database", "Raise status.max_size, and restart it."
		case store.IsFull(err):
			cause = "has no disk space left"
		case errors.Is(err, errStuck):
			cause = "is held up"
		}
		list = append(list, Notice{Code: noticeStore, Stale: true, Message: "The gateway " + cause + ", so device states are not current. " + advice})
	}
	if r.notices.setAside.Load() {
		file := r.setAsideFile()
		if r.notices.setAside.Store(file != ""); file != "" {
			list = append(list, Notice{Code: noticeDamaged, Message: "The gateway's database was corrupt and was set aside, " +
				"so earlier history is missing. To clear this, move " + file + " out of its data folder."})
		}
	}
	if !r.clockTrusted(moment{mono: r.clock.mono(), wall: r.Now().UnixMilli()}) {
		list = append(list, Notice{Code: noticeClock + "_unset", Message: "The gateway's clock is not set, or has lost time. " +
			"Device states are current, but times are wrong, and the site counts as open."})
	}
	r.notices.mu.Lock()
	defer r.notices.mu.Unlock()
	for _, n := range r.notices.byCode {
		if n.Message != "" && r.clock.mono() < n.until {
			list = append(list, n.Notice)
		}
	}
	slices.SortFunc(list, func(a, b Notice) int {
		if a.Stale != b.Stale {
			return map[bool]int{true: -1, false: 1}[a.Stale]
		}
		return cmp.Compare(a.Code, b.Code)
	})
	return list
}

// hasFreeSpace tells the database's own limit from a full disk, which SQLite reports alike.
func hasFreeSpace(dir string) bool {
	var disk syscall.Statfs_t
	return syscall.Statfs(dir, &disk) == nil && disk.Bavail*uint64(disk.Bsize) > 1<<20
}
