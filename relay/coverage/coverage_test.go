package coverage

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func drawSpans(t *rapid.T) (spans Spans) {
	for at := range int64(12) {
		if rapid.Bool().Draw(t, "in") {
			spans = spans.Add(Span{at, at + 1})
		}
	}
	return spans
}

func drawHours(t *rapid.T) Hours {
	return rapid.MapOf(rapid.SampledFrom([]string{"", "bar", "deli"}), rapid.Custom(drawSpans)).Draw(t, "hours")
}

func TestSplicedHoursAreTheOldOnesAndThenTheNew(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old, later, cut := drawHours(t), drawHours(t), rapid.Int64Range(0, 12).Draw(t, "cut")
		var spliced Hours
		stored, _ := json.Marshal(old.Splice(cut, later))
		if err := json.Unmarshal(stored, &spliced); err != nil {
			t.Fatal(err)
		}
		for _, group := range []string{"", "Bar", "deli", "other"} {
			for at := range int64(12) {
				held := later
				if at < cut {
					held = old
				}
				if got := spliced.Closed(group).Contains(at); got != held.Closed(group).Contains(at) {
					t.Fatalf("%q at %d: closed is %t in %s", group, at, got, stored)
				}
			}
		}
	})
}

func FuzzDecodedSpansAreInOrder(f *testing.F) {
	for _, seed := range []string{`[5,1,2,3]`, `[5,1,-2,3]`, `[1]`, `[9223372036854775807,1]`, `[-4,0,0,2]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var spans, again Spans
		if json.Unmarshal(data, &spans) != nil {
			return
		}
		for i, span := range spans {
			if span.To <= span.From || i > 0 && span.From <= spans[i-1].To {
				t.Fatalf("%s gives %v", data, spans)
			}
		}
		if encoded, _ := json.Marshal(spans); json.Unmarshal(encoded, &again) == nil && !slices.Equal(again, spans) {
			t.Fatalf("%v came back as %v", spans, again)
		}
	})
}

func TestASiteThatNamesNoKnownZoneGetsTheFallback(t *testing.T) {
	hubs := time.FixedZone("the hub's", 0)
	for name, want := range map[string]string{"UTC+09:00": "UTC+09:00", "": "the hub's", "Local": "the hub's", "../../etc/passwd": "the hub's"} {
		if got := (Record{Zone: name}).Location(hubs).String(); got != want {
			t.Errorf("%q gave %s, want %s", name, got, want)
		}
	}
}
