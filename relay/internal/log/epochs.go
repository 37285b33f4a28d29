package log

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"slices"

	"siterelay/relay/event"
	"siterelay/relay/internal/store"
)

// Each start begins an epoch with a random id, and a cursor names its epoch. So a restored or cloned database,
// in which the same seq means another event, can tell that a cursor is not its own.

// ErrUnknownCursor means that a follower must start again from a Snapshot.
var ErrUnknownCursor = errors.New("the cursor is from another history")

func nextEpoch(earlier []store.Epoch, head int64) store.Epoch {
	var random [8]byte
	rand.Read(random[:])
	epoch := store.Epoch{N: 1, ID: hex.EncodeToString(random[:]), Start: head}
	if n := len(earlier); n > 0 {
		epoch.N = earlier[n-1].N + 1
	}
	return epoch
}

// Resumable is nil if the events after cursor are all held, and continue the history that it was taken from.
func (r *Reader) Resumable(cursor event.Cursor) error {
	r.mu.RLock()
	defer r.mu.RUnlock()
	end, known := r.endOfEpoch(cursor.Epoch)
	switch {
	case !known || cursor.Seq < 0 || cursor.Seq > end:
		return ErrUnknownCursor
	case cursor.Seq < r.floor:
		return ErrTrimmed
	}
	return nil
}

// endOfEpoch gives an epoch's last event in this database. The caller holds mu.
func (r *Reader) endOfEpoch(id string) (end int64, known bool) {
	end = r.headSeq()
	for _, epoch := range slices.Backward(r.epochs) {
		if epoch.ID == id {
			return end, true
		}
		end = epoch.Start
	}
	return 0, false
}

// EpochEnds gives where the epochs before the present one ended in this database, newest first, and at most limit of them.
func (r *Reader) EpochEnds(limit int) (ends []event.Cursor) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for i := len(r.epochs) - 2; i >= 0 && len(ends) < limit; i-- {
		ends = append(ends, event.Cursor{Epoch: r.epochs[i].ID, Seq: r.epochs[i+1].Start})
	}
	return ends
}
