// Package state is the relay's memory, and the only thing that the log and the rules share.
// A State is what has been committed. The rules stage changes over it in a Txn, and the log stores the Txn and then applies it.
// The package has no database and no shop rule: an entity is a name and its latest event, whatever that is about.
package state

import (
	"iter"
	"maps"
	"strings"

	"siterelay/relay/event"
	"siterelay/relay/internal/dedupe"
)

// Entity is one thing, such as a device or a note, as of its latest event.
// It is replaced and never changed, so a reader may keep one.
type Entity struct {
	Record  event.Record
	Version int64
	// Removed entities stay on record, so that their versions go on if they return.
	Removed bool
	// SiteAt is the latest event's.
	SiteAt int64
	// Private is what the rules store about it and do not publish, or nil.
	Private []byte
	// Value is the rules' decoded form of the event and of Private, or nil. It is not stored.
	Value any
}

// Exists reports whether there is such an entity, and it is not removed.
func (e *Entity) Exists() bool { return e != nil && !e.Removed }

// State is not safe for concurrent use. The log guards it.
type State struct {
	head     event.Cursor
	entities map[string]*Entity
	// counts gives how many entities exist, by the prefix of their names.
	counts      map[string]int
	checkpoints map[string][]byte
	// checkpointVersions counts the calls of Txn.PublishCheckpoint since the start.
	checkpointVersions map[string]int64
	// publishCount is their sum.
	publishCount int64
	unconfirmed  unconfirmedSet
	ids          *dedupe.Windows
	// lastEventCount sizes the next Txn, since a busy writer's commits are much alike.
	lastEventCount int
}

// New takes over what was loaded from disk. Neither map may be nil.
func New(head event.Cursor, entities map[string]*Entity, checkpoints map[string][]byte, ids *dedupe.Windows) *State {
	s := &State{
		head:               head,
		entities:           entities,
		counts:             map[string]int{},
		checkpoints:        checkpoints,
		checkpointVersions: map[string]int64{},
		unconfirmed:        newUnconfirmedSet(),
		ids:                ids,
	}
	for name, e := range entities {
		if e.Exists() {
			s.counts[prefixOf(name)]++
		}
	}
	return s
}

// prefixOf gives a name's first part with its slash, such as event.NotePrefix.
func prefixOf(name string) string { return name[:strings.IndexByte(name, '/')+1] }

// Head is the position of the last event.
func (s *State) Head() event.Cursor { return s.head }

// Entity gives one that may be removed, or nil if there never was one.
func (s *State) Entity(name string) *Entity { return s.entities[name] }

// Entities yields all of them by name, removed ones too, in no order.
func (s *State) Entities() iter.Seq2[string, *Entity] { return maps.All(s.entities) }

// Size is how many Entities yields.
func (s *State) Size() int { return len(s.entities) }

// Count gives how many entities exist whose names have a prefix, such as event.NotePrefix.
func (s *State) Count(prefix string) int { return s.counts[prefix] }

// Checkpoint gives a value that is stored beside the log, or nil. The caller must not change it.
func (s *State) Checkpoint(name string) []byte { return s.checkpoints[name] }

// Checkpoints yields all of them by name, in no order.
func (s *State) Checkpoints() iter.Seq2[string, []byte] { return maps.All(s.checkpoints) }

// CheckpointBytes is the size of all their values.
func (s *State) CheckpointBytes() (total int64) {
	for _, value := range s.checkpoints {
		total += int64(len(value))
	}
	return total
}

// CheckpointVersion changes whenever a Txn publishes that checkpoint.
func (s *State) CheckpointVersion(name string) int64 { return s.checkpointVersions[name] }

// PublishCount changes whenever any CheckpointVersion does.
func (s *State) PublishCount() int64 { return s.publishCount }

// Apply makes a Txn that is on disk the committed state, and reports whether followers have anything new to read.
func (s *State) Apply(tx *Txn) (news bool) {
	for _, change := range tx.changes {
		s.entities[change.Name] = change.New
	}
	for prefix, added := range tx.counts {
		s.counts[prefix] += added
	}
	for name, value := range tx.checkpoints {
		if len(value) == 0 {
			delete(s.checkpoints, name)
		} else {
			s.checkpoints[name] = value
		}
	}
	for _, name := range tx.published {
		s.checkpointVersions[name]++
	}
	s.publishCount += int64(len(tx.published))
	s.head.Seq += int64(len(tx.events))
	s.lastEventCount = len(tx.events)
	listChanged := s.unconfirmed.apply(tx.unconfirmed, s.head.Seq)
	return len(tx.events) > 0 || len(tx.published) > 0 || listChanged
}
