package relay

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"siterelay/relay/datafile"
	"siterelay/relay/internal/store"
)

// unsaved lists what memory holds and the disk may not. The next commit writes it.
type unsaved struct {
	// epochs and spans count from the end of their lists.
	epochs, spans int
	seen          bool
	entities      map[string]bool
	checkpoints   map[string]bool
}

func newUnsaved() unsaved {
	return unsaved{entities: map[string]bool{}, checkpoints: map[string]bool{}}
}

// doubt notes a failed commit. It may still have reached the WAL, and would then appear when the file is next opened.
func (u *unsaved) doubt(batch *store.Batch) {
	for _, e := range batch.Entities {
		u.entities[e.Name] = true
	}
	for name := range batch.Checkpoints {
		u.checkpoints[name] = true
	}
}

func (u *unsaved) clear() {
	u.epochs, u.spans, u.seen = 0, 0, false
	clear(u.entities)
	clear(u.checkpoints)
}

// fail stops all writes until recover succeeds, and tells followers at once.
func (r *Relay) fail(cause error) {
	if store.IsCorrupt(cause) {
		r.pending.setDamage(cause)
	}
	// The config is reconciled again, in case the lost commit carried it.
	r.pending.putBack(waiting{site: new(r.writer.site.Site)})
	if r.shownTrouble == nil {
		r.options.Log.Error("cannot store changes; dashboards are told that state is not current", "error", cause)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trouble = fmt.Errorf("%w: %w", ErrUnavailable, cause)
	r.shownTrouble = r.trouble
	r.announce()
}

// endTrouble ends the trouble that people see, after a commit.
func (r *Relay) endTrouble() {
	if r.shownTrouble == nil {
		return
	}
	r.options.Log.Info("storing changes again")
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shownTrouble = nil
	r.announce()
}

// recover tries, once a second, to bring the disk back in line with memory.
func (r *Relay) recover(now moment) {
	w := &r.writer
	if r.trouble == nil && r.pending.damageFound() == nil || now.mono < w.nextRecovery {
		return
	}
	w.nextRecovery = now.mono + tickInterval/2
	if err := r.repair(now); err != nil {
		r.fail(err)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.trouble != nil {
		w.recovered, w.nextSweep, w.sizeUnchecked = now.mono, 0, true
		w.interrupted, w.nextTidy = true, 0
		r.startSpan(now.wall)
	}
	r.trouble = nil
	r.announce()
}

func (r *Relay) repair(now moment) error {
	between := func() error { return nil }
	if damage := r.pending.damageFound(); damage != nil {
		between = func() error { return r.replaceDamaged(damage) }
	} else if err := r.rewrite(now); err == nil || store.IsFull(err) {
		return err
	}
	if err := r.store.Reopen(between); err != nil {
		return err
	}
	return r.rewrite(now)
}

// rewrite undoes any trace of failed commits, and writes what is unsaved.
func (r *Relay) rewrite(now moment) error {
	if err := r.store.Fold(); err != nil {
		return err
	}
	w := &r.writer
	batch := &store.Batch{Rewind: &store.Rewind{Seq: r.head, Seen: w.dedupe.lastRow}, Checkpoints: map[string][]byte{}}
	for name := range w.unsaved.entities {
		batch.Entities = append(batch.Entities, r.entities[name].row(name))
	}
	for name := range w.unsaved.checkpoints {
		batch.Checkpoints[name] = r.checkpoints[name]
	}
	if w.unsaved.seen {
		for _, window := range w.dedupe.windows {
			batch.Seen = append(batch.Seen, window.rows...)
		}
	}
	w.nextMark = 0
	if err := r.save(batch, now); err != nil {
		return err
	}
	r.publish(&txn{}, batch.Mark)
	return nil
}

// replaceDamaged sets the closed file aside. Memory still holds all current state, so only the log is lost.
func (r *Relay) replaceDamaged(damage error) error {
	if err := r.setAside(damage); err != nil {
		return err
	}
	r.pending.setDamage(nil)
	r.mu.Lock()
	r.floor = r.head
	r.mark.Floor, r.mark.FloorHigh = r.head, r.writer.high
	r.mu.Unlock()
	u := &r.writer.unsaved
	u.epochs, u.spans, u.seen = len(r.epochs), len(r.spans), true
	for name := range r.entities {
		u.entities[name] = true
	}
	for name := range r.checkpoints {
		u.checkpoints[name] = true
	}
	return nil
}

const damagedSuffix = ".corrupt-"

func (r *Relay) setAside(damage error) error {
	aside := datafile.UnusedName(r.path()+damagedSuffix, r.Now())
	if err := store.Move(r.path(), aside); err != nil {
		return fmt.Errorf("set damaged database aside: %w", err)
	}
	r.notices.setAside.Store(true)
	r.options.Log.Warn("the database was corrupt, and was set aside for a new one", "file", aside, "error", damage)
	return nil
}

func (r *Relay) setAsideFile() string {
	entries, _ := os.ReadDir(r.options.Dir) // an unreadable folder shows as trouble elsewhere
	for _, entry := range entries {
		if match, _ := filepath.Match(databaseName+damagedSuffix+"*[0-9]", entry.Name()); match {
			return entry.Name()
		}
	}
	return ""
}

func missingIsDamage(err error) error {
	if errors.Is(err, store.ErrGone) {
		return fmt.Errorf("%w: its log has a hole", store.ErrCorrupt)
	}
	return err
}
