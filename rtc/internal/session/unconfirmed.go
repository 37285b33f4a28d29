package session

import (
	"slices"
	"sync"

	"siterelay/relay/event"
	"siterelay/rtc/wire"
)

// idPageBytes is the most bytes of ids in a page. Were every byte escaped, it would still fit a message.
const idPageBytes = 10 << 10

// toldUnconfirmed is what a connection has been told of the unconfirmed set.
type toldUnconfirmed struct {
	// set is nil before the first request.
	set *unconfirmedSet
	// version is that of the last change sent. It falls behind the set's when a change holds nothing for this client.
	version int64
	// pages is the rest of that change.
	pages []packed
}

// packed is a message that is ready to send.
type packed struct {
	data   []byte
	binary bool
}

func (s *Session) owesUnconfirmed() bool { return len(s.told.pages) > 0 }

// restartUnconfirmed queues the whole set.
func (s *Session) restartUnconfirmed() {
	s.queueChange(nil, s.group.refreshUnconfirmed())
}

// sendUnconfirmed sends what the pipe has room for, and reports whether the client has been sent all of the set.
// The window does not apply: a client that lags must still learn that its state is not confirmed.
func (s *Session) sendUnconfirmed() (complete bool) {
	told := &s.told
	for s.closed == "" && told.set != nil {
		if !s.owesUnconfirmed() {
			released := s.group.unconfirmed.released.Load()
			if released.version <= told.set.version {
				return true
			}
			s.queueChange(told.set, released)
			continue
		}
		if s.status.Buffered() >= highWater {
			return false
		}
		page := told.pages[0]
		told.pages = told.pages[1:]
		s.send(page.data, page.binary)
		// A large set on a slow link is progress, as a snapshot is.
		if s.owesUnconfirmed() {
			s.snapshotEnd = s.counts.Status.Bytes
		}
	}
	return false
}

// queueChange moves the client from one set to another. With no first set, it replaces what the client holds.
func (s *Session) queueChange(from, to *unconfirmedSet) {
	key := changeKey{to: to.version, scope: s.client.Scope, compress: s.compress}
	var held []string
	if from != nil {
		key.from, key.after, held = from.version, s.told.version, from.IDs
	}
	// An empty change is sent only to replace a set that the client may hold.
	key.evenIfEmpty = from == nil && s.told.version != 0
	s.told.set = to
	s.told.pages = s.group.unconfirmed.changes.pages(key, func() []packed {
		change := wire.Unconfirmed{
			Type: wire.TypeUnconfirmed, After: key.after, Version: to.version, Seq: to.Seq,
			Add: s.visibleIDs(missingFrom(held, to.IDs)), Remove: s.visibleIDs(missingFrom(to.IDs, held)),
		}
		if len(change.Add)+len(change.Remove) == 0 && !key.evenIfEmpty {
			return nil
		}
		return paginate(change, s.compress)
	})
	if s.owesUnconfirmed() {
		s.told.version = to.version
	}
}

// visibleIDs keeps the devices whose events this client may have.
func (s *Session) visibleIDs(ids []string) []string {
	if s.client.Sees == nil {
		return ids
	}
	return slices.DeleteFunc(ids, func(id string) bool {
		return !s.client.Sees(event.Encode(event.Event{Type: event.DeviceStatus, Entity: event.DevicePrefix + id, Data: []byte("{}")}))
	})
}

// paginate fills each page with additions, and what room is left with removals.
func paginate(change wire.Unconfirmed, compress bool) (pages []packed) {
	ids, adds := slices.Concat(change.Add, change.Remove), len(change.Add)
	page := change
	for ; !page.Done; page.Page++ {
		n := idsInPage(ids)
		split := min(n, adds)
		page.Add, page.Remove, page.Done = ids[:split], ids[split:n], n == len(ids)
		data, binary := pack(encode(page), compress)
		pages = append(pages, packed{data, binary})
		ids, adds = ids[n:], adds-split
	}
	return pages
}

// idsInPage counts as many ids as fill a page, and at least one if there is any.
func idsInPage(ids []string) int {
	size := 0
	for i, id := range ids {
		size += len(id) + len(`"",`)
		if size > idPageBytes && i > 0 {
			return i
		}
	}
	return len(ids)
}

// changeKey is all that the pages of a change depend on.
type changeKey struct {
	from, to, after       int64
	scope                 string
	compress, evenIfEmpty bool
}

// changeCache holds the last changes, so that each is worked out and encoded once for all who are in step.
type changeCache struct {
	mu      sync.Mutex
	entries [32]*cachedChange
	next    int
}

type cachedChange struct {
	key changeKey
	// pages builds them at the first call, outside the cache's lock.
	pages func() []packed
}

func (c *changeCache) pages(key changeKey, build func() []packed) []packed {
	c.mu.Lock()
	i := slices.IndexFunc(c.entries[:], func(e *cachedChange) bool { return e != nil && e.key == key })
	if i < 0 {
		i = c.next
		c.next = (c.next + 1) % len(c.entries)
		c.entries[i] = &cachedChange{key: key, pages: sync.OnceValue(build)}
	}
	entry := c.entries[i]
	c.mu.Unlock()
	return entry.pages()
}
