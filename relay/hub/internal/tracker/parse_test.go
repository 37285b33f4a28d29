package tracker

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"siterelay/devices"
	"siterelay/relay/event"
)

// sample claims to be of the site "other" wherever it can.
const sample = `{"type":"events","epoch":"e","seq":4,"events":[` +
	`{"seq":5,"type":"device.status","entity":"device/till","actor":"sam","data":{"id":"till","site":"other","kind":"printer",` +
	`"state":"offline","reasons":["unreachable"],"cause":"switch","since":7,"last_known":{"state":"online"}}},` +
	`{"seq":6,"type":"note.saved","entity":"note/site","data":{"room":"site","text":"<b>","by":"sam"}},` +
	`{"seq":7,"type":"site.status","entity":"site/other","data":{}}]}`

func TestS14AnEntryNamesNothingOutsideItsSite(t *testing.T) {
	e, err := ParseEntry("shop", 1, []byte(sample))
	var got string
	for _, change := range e.changes {
		got += fmt.Sprintf("%q %s\n", change.Entity, change.Data)
	}
	want := `"device/shop:till" {"id":"shop:till","kind":"printer","state":"offline","reasons":["unreachable"],` +
		`"since":7,"cause":"shop:switch","site":"shop"}` + "\n" +
		`"note/shop:site" {"room":"shop:site","text":"<b>","by":"sam"}` + "\n" +
		`"" ` + "\n"
	if err != nil || got != want {
		t.Errorf("got %v\n%swant\n%s", err, got, want)
	}

	for _, edit := range []struct{ good, bad string }{
		{"till", "other:till"},
		{"device/till", "note/till"},
		{`"id":"till"`, `"id":"other"`},
		{"offline", "asleep"},
		{"printer", "toaster"},
		{"unreachable", "Not A Word"},
		{"switch", "other:switch"},
		{`"seq":6`, `"seq":8`},
		{`"seq":4`, `"seq":-1`},
		{`"epoch":"e"`, `"epoch":""`},
		{`"room":"site"`, `"room":"till"`},
		{"<b>", strings.Repeat("x", maxData)},
		{"<b>", strings.Repeat("\u2028", maxData/5)}, // three bytes each, and six once encoded
		{`"actor":"sam"`, `"actor":"` + strings.Repeat("x", 300) + `"`},
		{`"since":7`, `"since":"7"`},
		{"}]}", "}]"},
	} {
		if _, err := ParseEntry("shop", 1, []byte(strings.ReplaceAll(sample, edit.good, edit.bad))); err == nil {
			t.Errorf("%.40q in place of %q was taken", edit.bad, edit.good)
		}
	}
}

func FuzzParseEntry(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		e, _ := ParseEntry("shop", 1, data) // a malformed one has no changes
		for _, change := range e.changes {
			if isUnknownType(change) {
				continue
			}
			if change.Type == event.DeviceStatus {
				hidden := masked(change.Data, event.Site{State: devices.Offline}, 0)
				if !bytes.Equal(unmasked(hidden), change.Data) {
					t.Errorf("%s came back as %s", change.Data, unmasked(hidden))
				}
				change.Data = hidden
			}
			record := event.Encode(change)
			if record.Site() != "shop" || len(record.JSON) > 63<<10 {
				t.Errorf("it became %.500s", record.JSON)
			}
		}
	})
}

func FuzzParseBeat(f *testing.F) {
	long := strings.Repeat("é", 400)
	f.Add([]byte(`{"head":{"epoch":"e","seq":1},"time":5,"run":1,"unconfirmed":{"4":["a"]},"notices":[]}`))
	f.Add(fmt.Appendf(nil, `{"head":{"epoch":"e"},"version":%q,"max_role":%[1]q,"trouble":%[1]q,"notices":[{"code":%[1]q,"message":%[1]q}]}`, long))
	f.Fuzz(func(t *testing.T, data []byte) {
		beat, err := ParseBeat("shop", data)
		if err != nil {
			return
		}
		hub := newFixture(t, 10)
		hub.beat(beat.Beat)
		if status := hub.store.Data("site/shop"); len(status) == 0 || len(status) > maxData {
			t.Errorf("the site's status is %.500q", status)
		}
		if len(beat.Version) > maxName || len(beat.MaxRole) > maxRole || len(beat.StaleReason) > maxStaleReason {
			t.Errorf("a text was not cut: %+v", beat)
		}
	})
}
