package relay

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"

	"siterelay/relay/internal/store"
)

// load opens the store and fills memory from it. A damaged file is set aside for a new one.
func (r *Relay) load() error {
	err := r.loadOnce()
	if store.IsCorrupt(err) {
		if err = r.setAside(err); err == nil {
			err = r.loadOnce()
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.path(), err)
	}
	return nil
}

func (r *Relay) loadOnce() (err error) {
	if r.store, err = store.Open(r.path(), r.options.MaxSize); err != nil {
		return err
	}
	state, err := r.store.Load()
	if err == nil {
		err = r.adopt(state)
	}
	if err != nil {
		r.store.Close()
	}
	return err
}

func (r *Relay) adopt(state *store.State) error {
	r.clock = newClock(r.options.Now, state.Mark.Running)
	r.committed = committed{
		head:        state.Head,
		floor:       max(state.Mark.Floor, state.Head-r.options.KeepEvents),
		mark:        state.Mark,
		entities:    make(map[string]*entity, len(state.Entities)),
		epochs:      state.Epochs,
		spans:       state.Spans,
		checkpoints: state.Checkpoints,
		changed:     make(chan struct{}),
		unconfirmed: newUnconfirmedSet(),
	}
	r.writer = writerState{dedupe: newDedupe(r.options, state.Seen), unsaved: newUnsaved(), high: state.Mark.High, interrupted: true, senders: map[string]senders{}}
	if err := r.adoptEntities(state); err != nil {
		return err
	}
	r.adoptClockFloor()
	r.startEpoch()
	r.startSpan(r.clock.last.wall)
	return r.checkKind()
}

func (r *Relay) adoptEntities(state *store.State) error {
	for _, row := range state.Entities {
		name, e, err := loadEntity(row, r.clock.last)
		if err != nil {
			return err
		}
		r.entities[name] = e
	}
	for _, body := range state.Unsettled {
		name, e, err := loadEntity(store.Entity{Body: body}, r.clock.last)
		if err != nil {
			return err
		}
		if row := r.entities[name]; row != nil {
			e.private = row.private
		}
		r.entities[name] = e
		r.writer.unsettled.add(name, e)
	}
	for name, e := range r.entities {
		if e.record.Seq > r.head {
			return fmt.Errorf("%w: %s is ahead of the log", store.ErrCorrupt, name)
		}
		if e.device != nil {
			r.deviceCount++
		}
	}
	return nil
}

func (r *Relay) startEpoch() {
	var random [8]byte
	rand.Read(random[:])
	epoch := store.Epoch{N: 1, ID: hex.EncodeToString(random[:]), Start: r.head}
	if n := len(r.epochs); n > 0 {
		epoch.N = r.epochs[n-1].N + 1
	}
	r.epochs = append(r.epochs, epoch)
	r.writer.unsaved.epochs++
}
