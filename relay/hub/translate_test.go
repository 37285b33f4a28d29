package hub

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"siterelay/devices"
	"siterelay/relay/event"
)

const sample = `{"type":"events","epoch":"e","seq":4,"events":[{"seq":5,"type":"device.status","entity":"device/till","actor":"sam",` +
	`"data":{"id":"till","site":"other","kind":"printer","state":"offline","reasons":["unreachable"],"cause":"switch","since":7,` +
	`"last_known":{"state":"online"}}},{"seq":6,"type":"note.saved","entity":"note/site","data":{"room":"site","text":"<b>","by":"sam"}},` +
	`{"seq":7,"type":"site.status","entity":"site/other","data":{}}]}`

func TestS14AnEntryNamesNothingOutsideItsSite(t *testing.T) {
	e, err := parseEntry("shop", []byte(sample))
	var got string
	for _, change := range e.changes {
		got += fmt.Sprintf("%s %s\n", change.Entity, change.Data)
	}
	want := `device/shop:till {"id":"shop:till","kind":"printer","state":"offline","reasons":["unreachable"],"since":7,"cause":"shop:switch","site":"shop"}
note/shop:site {"room":"shop:site","text":"<b>","by":"sam"}
 
`
	if err != nil || got != want {
		t.Errorf("got %v\n%swant\n%s", err, got, want)
	}
	for _, change := range [][2]string{
		{"till", "other:till"}, {"device/till", "note/till"}, {`"id":"till"`, `"id":"other"`}, {"offline", "asleep"}, {"printer", "toaster"},
		{"unreachable", "Not A Word"}, {"switch", "other:switch"}, {`"seq":6`, `"seq":8`}, {`"seq":4`, `"seq":-1`}, {`"epoch":"e"`, `"epoch":""`},
		{`"room":"site"`, `"room":"till"`}, {"<b>", strings.Repeat("x", maxData)}, {"<b>", strings.Repeat("\u2028", maxData/5)},
		{`"actor":"sam"`, `"actor":"` + strings.Repeat("x", 300) + `"`}, {`"since":7`, `"since":"7"`}, {"}]}", "}]"},
	} {
		if _, err := parseEntry("shop", []byte(strings.ReplaceAll(sample, change[0], change[1]))); err == nil {
			t.Errorf("%.40q in place of %q was taken", change[1], change[0])
		}
	}
}

func FuzzParseEntry(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := parseEntry("shop", data)
		for _, change := range e.changes {
			if err != nil || change.Entity == "" {
				continue
			}
			if change.Type == event.DeviceStatus {
				hidden := present(change.Data, Status{State: devices.Offline})
				if !bytes.Equal(unmask(hidden), change.Data) {
					t.Errorf("%s came back as %s", change.Data, unmask(hidden))
				}
				change.Data = hidden
			}
			if record := event.Encode(change); SiteOf(record) != "shop" || len(record.JSON) > 63<<10 {
				t.Errorf("it became %.500s", record.JSON)
			}
		}
	})
}
