package lease

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

// A reader that takes changes at any moments must agree with a plain list of who holds what.
func TestT3ReaderAgreesWithTheHolders(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			table   Table
			now     int64
			version uint64
			held    = map[string]map[uint64]int64{"a": {}, "b": {}}
			shown   = map[string]int64{}
		)
		pick := func(t *rapid.T) (string, uint64) {
			return rapid.SampledFrom([]string{"a", "b"}).Draw(t, "room"), rapid.Uint64Range(1, 3).Draw(t, "tab")
		}
		t.Repeat(map[string]func(*rapid.T){
			"wait": func(t *rapid.T) { now += rapid.Int64Range(1, 2500).Draw(t, "ms") },
			"hold": func(t *rapid.T) {
				room, tab := pick(t)
				table.Hold(room, "ana", tab, now, now+3000)
				held[room][tab] = now + 3000
			},
			"release": func(t *rapid.T) {
				room, tab := pick(t)
				table.Release(room, "ana", tab, now)
				delete(held[room], tab)
			},
			"read": func(t *rapid.T) {
				var changes []Lease
				changes, version = table.Changes(version, now)
				if len(changes) > len(held) {
					t.Fatalf("more than one state for a room: %v", changes)
				}
				for _, change := range changes {
					shown[change.Room] = change.Expires
				}
				for room, tabs := range held {
					want := now
					for _, until := range tabs {
						want = max(want, until)
					}
					if max(shown[room], now) != want {
						t.Fatalf("room %s shown until %d, held until %d", room, shown[room], want)
					}
				}
			},
		})
	})
}

func TestT4TableIsBounded(t *testing.T) {
	var table Table
	for actor := range 100 {
		for room := range 100 {
			got := table.Hold(fmt.Sprint(room), fmt.Sprint(actor), 1, 0, 3000)
			if want := room < maxRoomsPerActor && actor < maxLeases/maxRoomsPerActor; got != want {
				t.Fatalf("actor %d in room %d: admitted %v", actor, room, got)
			}
		}
	}
	if !table.Hold("0", "0", 1, 1000, 4000) || !table.Hold("new", "new", 1, 3000, 6000) {
		t.Fatal("a renewal, or a lease after the others expired, was refused")
	}
}
