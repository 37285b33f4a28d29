package state

import (
	"slices"

	"siterelay/relay/event"
	"siterelay/relay/internal/clock"
)

// unconfirmedSet holds the ids whose stored state may no longer be true. The rules decide which those are.
// It changes together with the log, but lives in memory alone, so a start writes nothing for each id.
type unconfirmedSet struct {
	since map[string]clock.Wall
	// list is replaced at each change.
	list *event.Unconfirmed
}

func newUnconfirmedSet() unconfirmedSet {
	return unconfirmedSet{since: map[string]clock.Wall{}, list: &event.Unconfirmed{}}
}

// Unconfirmed gives the same pointer until the list changes.
func (s *State) Unconfirmed() *event.Unconfirmed { return s.unconfirmed.list }

// UnconfirmedSince gives when an id became unconfirmed, or 0 if it is confirmed.
func (s *State) UnconfirmedSince(id string) clock.Wall { return s.unconfirmed.since[id] }

// ShiftUnconfirmed moves those times along with a step of the clock.
func (s *State) ShiftUnconfirmed(step clock.Step) {
	for id, since := range s.unconfirmed.since {
		s.unconfirmed.since[id] = step.Apply(since)
	}
}

// UnconfirmedSince gives when an id became unconfirmed, or 0 if it is confirmed.
func (tx *Txn) UnconfirmedSince(id string) clock.Wall {
	if since, staged := tx.unconfirmed[id]; staged {
		return since
	}
	return tx.base.UnconfirmedSince(id)
}

// SetUnconfirmed stages when an id became unconfirmed. Zero confirms it.
func (tx *Txn) SetUnconfirmed(id string, since clock.Wall) {
	if since == tx.UnconfirmedSince(id) {
		return
	}
	if tx.unconfirmed == nil {
		tx.unconfirmed = map[string]clock.Wall{}
	}
	tx.unconfirmed[id] = since
}

// apply takes the changes of the commit that ends at head, and reports whether any id came or went.
func (u *unconfirmedSet) apply(changes map[string]clock.Wall, head int64) (listChanged bool) {
	var added, removed []string
	for id, since := range changes {
		_, listed := u.since[id]
		switch {
		case since != 0 && !listed:
			added = append(added, id)
		case since == 0 && listed:
			removed = append(removed, id)
		}
		if since == 0 {
			delete(u.since, id)
		} else {
			u.since[id] = since
		}
	}
	if len(added)+len(removed) == 0 {
		return false
	}
	u.list = &event.Unconfirmed{Seq: head, IDs: editSorted(u.list.IDs, added, removed)}
	return true
}

// editSorted gives a sorted copy of ids with some added and some removed.
// After a start thousands are removed a few at a time, so removing takes a copy and no sort of the whole.
func editSorted(ids, added, removed []string) []string {
	edited := make([]string, 0, len(ids)+len(added)-len(removed))
	slices.Sort(removed)
	for _, id := range removed {
		i, _ := slices.BinarySearch(ids, id)
		edited = append(edited, ids[:i]...)
		ids = ids[i+1:]
	}
	edited = append(edited, ids...)
	if len(added) > 0 {
		edited = append(edited, added...)
		slices.Sort(edited)
	}
	return edited
}
