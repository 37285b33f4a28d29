package calendar

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	loaded, err := LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestADayRunsFromItsFirstMomentToTheNextDays(t *testing.T) {
	for _, c := range []struct{ zone, day, start, end string }{
		{"Asia/Tokyo", "2030-03-04", "2030-03-03T15:00:00Z", "2030-03-04T15:00:00Z"},
		{"UTC-03:30", "2030-03-04", "2030-03-04T03:30:00Z", "2030-03-05T03:30:00Z"},
		{"Europe/London", "2030-03-31", "2030-03-31T00:00:00Z", "2030-03-31T23:00:00Z"},
		{"America/Havana", "2024-03-10", "2024-03-10T05:00:00Z", "2024-03-11T04:00:00Z"}, // It has no midnight.
		{"America/Havana", "2024-11-03", "2024-11-03T04:00:00Z", "2024-11-04T05:00:00Z"}, // It has two.
	} {
		start, _ := ParseStart(c.day, zone(t, c.zone))
		end, _ := ParseEnd(c.day, zone(t, c.zone))
		if got := [2]string{start.UTC().Format(time.RFC3339), end.UTC().Format(time.RFC3339)}; got != [2]string{c.start, c.end} {
			t.Errorf("%s in %s is %v, want %s to %s", c.day, c.zone, got, c.start, c.end)
		}
	}
}

func TestAZoneKeepsItsName(t *testing.T) {
	for _, name := range []string{"Europe/London", "UTC", "UTC+05:45", "UTC+00:00"} {
		if got := ZoneName(zone(t, name)); got != name {
			t.Errorf("%s is named %s", name, got)
		}
	}
	if got := ZoneName(time.FixedZone("/opt/own-zone", -3600)); got != "UTC-01:00" {
		t.Errorf("a zone from a file of its own is named %s", got)
	}
	now := time.Now()
	if got, want := now.In(zone(t, ZoneName(time.Local))).Format(time.RFC3339), now.Format(time.RFC3339); got != want {
		t.Errorf("the machine's zone, by its name, shows %s and not %s", got, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"2030-03-31", "2030-03-31 01:30", "2030-03-04T09:00:00+02:00", "2030-03", "last"} {
		f.Add(text)
	}
	london := zone(f, "Europe/London")
	f.Fuzz(func(t *testing.T, text string) {
		start, startErr := ParseStart(text, london)
		end, endErr := ParseEnd(text, london)
		if (startErr == nil) != (endErr == nil) || end.Before(start) {
			t.Errorf("%q starts at %v (%v) and ends at %v (%v)", text, start, startErr, end, endErr)
		}
		if start, end, err := ParseMonth(text, time.Now().In(london)); err == nil && !start.Before(end) {
			t.Errorf("the month %q is empty", text)
		}
	})
}
