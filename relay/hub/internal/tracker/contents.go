package tracker

import (
	"maps"
	"slices"
	"strings"

	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// maxSiteBytes bounds the memory that one site can take.
const maxSiteBytes = 16 << 20

// usage is what counts against a site's limits.
type usage struct{ devices, bytes int }

func (u usage) fits(options Options) bool {
	return u.devices <= options.MaxDevices && u.bytes <= maxSiteBytes
}

// resized gives the usage once an entity's data has changed in size. A size of 0 means that it does not exist.
func (u usage) resized(entity string, from, to int) usage {
	u.bytes += to - from
	if isDevice(entity) && from > 0 {
		u.devices--
	}
	if isDevice(entity) && to > 0 {
		u.devices++
	}
	return u
}

func isDevice(entity string) bool { return strings.HasPrefix(entity, event.DevicePrefix) }

// contents lists a site's devices and notes. Their data is in the Store.
type contents struct {
	// sizes has the bytes of each one's data, by entity.
	sizes map[string]int
	usage usage
	// toMask lists those that this commit has written while the site is not online.
	toMask      []string
	maintenance siteMaintenance
}

func (c *contents) has(entity string) bool { return c.sizes[entity] > 0 }

// usageWith gives what set would make of the usage.
func (c *contents) usageWith(entity string, size int) usage {
	return c.usage.resized(entity, c.sizes[entity], size)
}

// set notes an entity's size, which is 0 once it is gone.
func (c *contents) set(entity string, size int) {
	c.usage = c.usageWith(entity, size)
	if size == 0 {
		delete(c.sizes, entity)
	} else {
		c.sizes[entity] = size
	}
}

// entities gives their names in order.
func (c *contents) entities() []string { return slices.Sorted(maps.Keys(c.sizes)) }

// put writes a change of one of the site's devices or notes to the hub's log.
func (s *Site) put(tx Tx, change event.Event) {
	tx.Put(change)
	s.contents.maintenance.note(change)
	if event.Removes(change.Type) {
		s.contents.set(change.Entity, 0)
		return
	}
	s.contents.set(change.Entity, len(change.Data))
	if !s.isOnline() {
		s.contents.toMask = append(s.contents.toMask, change.Entity)
	}
}

// removeAllExcept removes every device and note that is not kept.
// If they may have gone earlier, unwatchedSince is the earliest such time, and otherwise 0.
func (s *Site) removeAllExcept(tx Tx, kept map[string]event.Event, unwatchedSince int64) {
	for _, entity := range s.contents.entities() {
		if _, stays := kept[entity]; !stays {
			s.put(tx, s.removalOf(entity, unwatchedSince))
		}
	}
}

func (s *Site) removalOf(entity string, unwatchedSince int64) event.Event {
	if room, isNote := strings.CutPrefix(entity, event.NotePrefix); isNote {
		return event.Event{Type: event.NoteRemoved, Entity: entity, Data: backhaul.Encode(event.Note{Room: room})}
	}
	id := strings.TrimPrefix(entity, event.DevicePrefix)
	return event.Event{
		Type:           event.DeviceRemoved,
		Entity:         entity,
		Data:           backhaul.Encode(event.Device{ID: id, Site: s.name}),
		UnwatchedSince: unwatchedSince,
	}
}
