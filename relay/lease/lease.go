// Package lease keeps who is typing where. It is memory alone: nothing here is stored, replayed or acknowledged.
package lease

import (
	"cmp"
	"slices"
	"sync"
)

// The table is the only queue that typing has. When it is full, a new lease is dropped.
const (
	maxRoomsPerActor = 32
	maxLeases        = 2048
)

// Lease says that Actor types in Room until Expires, in milliseconds on the caller's clock.
type Lease struct {
	Room, Actor string
	Expires     int64
	// Version rises with every change in the table. A reader's queue is the last version that it took.
	Version uint64
}

type key struct{ room, actor string }

// slot is the one pending state of an actor in a room, however many tabs they have.
type slot struct {
	Lease
	// holders gives each connection's own expiry.
	holders map[uint64]int64
	// keep is the latest expiry ever announced. Until then a reader may still need to hear of a stop.
	keep int64
}

// Table is safe for concurrent use. The zero Table is empty.
type Table struct {
	mu      sync.Mutex
	slots   map[key]*slot
	rooms   map[string]int
	version uint64
}

// Hold starts or renews one connection's hold on a lease. It reports false if the table has no room for it.
func (t *Table) Hold(room, actor string, connection uint64, now, expires int64) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.slots[key{room, actor}]
	if s == nil {
		if t.slots == nil {
			t.slots, t.rooms = map[key]*slot{}, map[string]int{}
		}
		if t.full(actor) {
			t.expire(now)
		}
		if t.full(actor) {
			return false
		}
		s = &slot{Lease: Lease{Room: room, Actor: actor}, holders: map[uint64]int64{}}
		t.slots[key{room, actor}] = s
		t.rooms[actor]++
	}
	s.holders[connection] = expires
	t.settle(s, now)
	return true
}

func (t *Table) full(actor string) bool {
	return len(t.slots) >= maxLeases || t.rooms[actor] >= maxRoomsPerActor
}

// Release ends one connection's hold. The lease stops when no other connection holds it.
func (t *Table) Release(room, actor string, connection uint64, now int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.slots[key{room, actor}]; s != nil {
		delete(s.holders, connection)
		t.settle(s, now)
	}
}

// StopAll ends every lease.
func (t *Table) StopAll(now int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.slots {
		clear(s.holders)
		t.settle(s, now)
	}
}

func (t *Table) settle(s *slot, now int64) {
	expires := now
	for connection, until := range s.holders {
		if until <= now {
			delete(s.holders, connection)
		}
		expires = max(expires, until)
	}
	if expires == s.Expires || expires == now && s.Expires <= now {
		return
	}
	t.version++
	s.Expires, s.Version, s.keep = expires, t.version, max(s.keep, expires)
}

func (t *Table) expire(now int64) {
	for k, s := range t.slots {
		if s.keep <= now {
			delete(t.slots, k)
			if t.rooms[k.actor]--; t.rooms[k.actor] == 0 {
				delete(t.rooms, k.actor)
			}
		}
	}
}

// Version is that of the last change.
func (t *Table) Version() uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.version
}

// Changes gives the leases and stops that still matter and came after a version, oldest first, and the table's version.
func (t *Table) Changes(after uint64, now int64) (leases []Lease, version uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.expire(now)
	for _, s := range t.slots {
		if s.Version > after {
			leases = append(leases, s.Lease)
		}
	}
	slices.SortFunc(leases, func(a, b Lease) int { return cmp.Compare(a.Version, b.Version) })
	return leases, t.version
}
