package supply

import (
	"maps"
	"testing"

	"pgregory.net/rapid"

	"siterelay/devices"
)

func TestLevels(t *testing.T) {
	got := Levels([]Supply{
		{Name: "Black Toner, PN 006R01509;SN 12", Level: 17208, Capacity: 25000},
		{Name: "Drum", Level: 1, Capacity: 2},
		{Name: "Drum", Level: 3, Capacity: 2},
		{Name: "黒", Level: 0, Capacity: 100},
		{Name: "Unknown capacity", Level: 0, Capacity: -2},
		{Name: "Some left", Level: -3, Capacity: 100},
		{Name: "BK", Level: 11, Capacity: 100},
		{Name: "Box", Level: 0, Capacity: 100, Waste: true},
		{Name: "Waste Toner Box", Level: 0, Capacity: 100},
	})
	if want := map[string]int{"black": 11, "black_toner": 69, "drum": 50, "drum_3": 100, "supply_4": 0}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLevelsAreAlwaysPercentagesByKeyword(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for key, level := range Levels(rapid.SliceOf(rapid.Make[Supply]()).Draw(t, "supplies")) {
			if !devices.ValidReason(key) || level < 0 || level > 100 {
				t.Fatalf("%q = %d", key, level)
			}
		}
	})
}
