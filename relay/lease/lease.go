// Package lease keeps who is typing where. It is memory alone: nothing here is stored, replayed or acknowledged.
//
// A connection holds a lease with Table.Hold, and it ends by itself unless it is renewed. Each reader asks
// Table.Changes for what came after the version that it last saw. All times are milliseconds on the caller's clock.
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

// Lease says that Actor types in Room until Expires. One that has expired tells a reader of a stop.
type Lease struct {
	Room, Actor string
	Expires     int64
	// Version rises with every change in the table. A reader needs no queue, only the last version that it saw.
	Version uint64
}

type key struct{ room, actor string }

// slot is the one pending state of an actor in a room, however many tabs they have.
type slot struct {
	Lease
	// holders gives each connection's own expiry.
	holders map[uint64]int64
	// keepUntil is the latest expiry that a reader may have seen. Until then that reader may still need to hear of a stop.
	keepUntil int64
}

// Table is safe for concurrent use. The zero Table is empty.
type Table struct {
	mu    sync.Mutex
	slots map[key]*slot
	// roomCounts has the number of slots of each actor.
	roomCounts map[string]int
	version    uint64
}

// Hold starts or renews one connection's hold on a lease. It reports false if the table has no room for it.
func (t *Table) Hold(room, actor string, connection uint64, now, expires int64) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.slots[key{room, actor}]
	if s == nil {
		if t.isFullFor(actor) {
			t.dropExpired(now)
		}
		if t.isFullFor(actor) {
			return false
		}
		s = t.addSlot(room, actor)
	}
	s.holders[connection] = expires
	t.updateExpiry(s, now)
	return true
}

// Release ends one connection's hold. The lease stops when no other connection holds it.
func (t *Table) Release(room, actor string, connection uint64, now int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.slots[key{room, actor}]; s != nil {
		delete(s.holders, connection)
		t.updateExpiry(s, now)
	}
}

// StopAll ends every lease.
func (t *Table) StopAll(now int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.slots {
		clear(s.holders)
		t.updateExpiry(s, now)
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
	t.dropExpired(now)
	for _, s := range t.slots {
		if s.Version > after {
			leases = append(leases, s.Lease)
		}
	}
	slices.SortFunc(leases, func(a, b Lease) int { return cmp.Compare(a.Version, b.Version) })
	return leases, t.version
}

func (t *Table) isFullFor(actor string) bool {
	return len(t.slots) >= maxLeases || t.roomCounts[actor] >= maxRoomsPerActor
}

func (t *Table) addSlot(room, actor string) *slot {
	if t.slots == nil {
		t.slots = map[key]*slot{}
		t.roomCounts = map[string]int{}
	}
	s := &slot{Lease: Lease{Room: room, Actor: actor}, holders: map[uint64]int64{}}
	t.slots[key{room, actor}] = s
	t.roomCounts[actor]++
	return s
}

// updateExpiry makes the lease last as long as its longest hold. With no hold left, it ends now.
func (t *Table) updateExpiry(s *slot, now int64) {
	expires := now
	for connection, until := range s.holders {
		if until <= now {
			delete(s.holders, connection)
		}
		expires = max(expires, until)
	}
	alreadyOver := expires == now && s.Expires <= now
	if expires == s.Expires || alreadyOver {
		return
	}
	t.version++
	s.Version = t.version
	s.Expires = expires
	s.keepUntil = max(s.keepUntil, expires)
}

func (t *Table) dropExpired(now int64) {
	for k, s := range t.slots {
		if s.keepUntil > now {
			continue
		}
		delete(t.slots, k)
		t.roomCounts[k.actor]--
		if t.roomCounts[k.actor] == 0 {
			delete(t.roomCounts, k.actor)
		}
	}
}
