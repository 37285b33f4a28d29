package relay

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/setup"
)

func TestS1RepeatedReportMakesNoSecondEvent(t *testing.T) {
	g := start(t, Options{})
	first := g.report("applied duplicate", `[{"device":"a","state":"offline","id":"1"},{"device":"a","state":"offline","id":"1"}]`)
	equal(t, "outcome", fmt.Sprint(first), fmt.Sprint(Outcome{Result: Duplicate, Version: 1, Seq: 1}))
	g.report("applied unchanged", `[{"device":"a","state":"online"},{"device":"a","state":"online","id":"2"}]`)
	g.restart()
	g.report("duplicate duplicate", `[{"device":"a","state":"offline","id":"1"},{"device":"a","state":"offline","id":"2"}]`)
	g.report("applied", `{"device":"b","state":"offline","id":"1"}`)
	g.stateIs("a", "online")
	equal(t, "events", len(g.events()), 3)
}

func TestS2RepeatsAreKnownByIDNotContent(t *testing.T) {
	g := start(t, Options{})
	last := g.report("applied applied applied",
		`[{"device":"a","state":"online"},{"device":"a","state":"degraded"},{"device":"a","state":"online"}]`)
	equal(t, "outcome", fmt.Sprint(last), fmt.Sprint(Outcome{Result: Applied, Version: 3, Seq: 3}))
}

func TestS3OlderVersionNeverOverwritesNewer(t *testing.T) {
	g := start(t, Options{})
	const report = `{"device":"a","state":%q,"boot":"%d","version":%d}`
	g.report("applied", report, "online", 1, 5)
	g.report("stale", report, "offline", 1, 5)
	g.report("unchanged", report, "online", 1, 7)
	g.restart()
	g.report("stale", report, "offline", 1, 6)
	g.report("stale", `{"device":"a","state":"offline","version":7}`)
	g.report("stale unchanged", `[{"device":"a","state":"offline","repeats":5},{"device":"a","state":"online","repeats":7}]`)
	g.stateIs("a", "online")
	for boot := 2; boot <= 8; boot++ {
		g.report("unchanged", report, "online", boot, 0)
	}
	g.restart()
	g.report("stale", report, "offline", 1, 100)
	g.report("unchanged", report, "online", 9, 1)
	g.report("stale", report, "offline", 2, 100)
	g.report("applied", report, "offline", 1, 1) // nine boots ago, so forgotten
}

func TestS4DedupeMemoryIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{DedupeWindow: time.Minute, MaxSize: 16 << 20})
		g.report("applied", `{"device":"a","state":"online","id":"x"}`)
		advance(59 * time.Second)
		g.restart()
		g.report("duplicate", `{"device":"a","state":"offline","id":"x"}`)
		advance(2 * time.Second)
		g.report("applied", `{"device":"a","state":"offline","id":"x"}`)

		g.command("ok", "ana", "c1", "note.save", `{"room":"site","text":"once"}`)
		reports := make([]Report, MaxReports)
		for batch := range 70 {
			for i := range reports {
				reports[i] = Report{Device: "a", State: "offline", ID: fmt.Sprint(batch, "-", i)}
			}
			if _, err := g.Report(t.Context(), reports); err != nil {
				t.Fatal(err)
			}
		}
		g.restart()
		g.report("unchanged duplicate", `[{"device":"a","state":"offline","id":"0-0"},{"device":"a","state":"offline","id":"69-0"}]`)
		g.command("ok", "ana", "c1", "note.save", `{"room":"site","text":"once"}`)
		equal(t, "events", len(g.events()), 3)
	})
}

func TestBadReportIsRejectedAlone(t *testing.T) {
	g := start(t, Options{MaxDevices: 2, Setup: setup.Shop{Devices: []setup.Device{{ID: "polled", Polled: true}}}})
	g.report("applied", `{"device":"good","state":"online"}`)
	equal(t, "seq of a rejected report's device", g.report("rejected", `{"device":"good"}`).Seq, 2)
	for bad, want := range map[string]string{
		`7`: "JSON object", `null`: "device must be", `{"state":"online"}`: "device must be",
		`{"device":"site","state":"online"}`:                                       "device must be",
		`{"device":"good"}`:                                                        "state must be",
		`{"device":"good","state":"asleep"}`:                                       "state must be",
		`{"device":"good","state":"online","kind":"till"}`:                         "kind must be",
		`{"device":"good","state":"online","reasons":["Paper Low"]}`:               "reason",
		`{"device":"good","state":"online","reasons":"jam"}`:                       "reasons: found string where a list belongs",
		`{"device":"good","state":"online","levels":{"ink":101}}`:                  "0 to 100",
		`{"device":"good","state":"online","info":{"port":1}}`:                     "a string belongs",
		`{"device":"good","state":"online","version":1.5}`:                         "a whole number",
		`{"device":"good","state":"online","version":-1}`:                          "negative",
		`{"device":"good","state":"online","silence_ms":-1}`:                       "silence_ms",
		`{"device":"polled","state":"online"}`:                                     "polls",
		`{"device":"third","state":"online"}`:                                      "max_devices",
		`{"device":"good","detail":"` + strings.Repeat("x", maxReportBytes) + `"}`: "8 KiB",

		`{"device":"good","state":"online","reasons":["` + strings.Join(strings.Split("abcdefghijklmnopq", ""), `","`) + `"]}`: "16",
	} {
		g.report("applied rejected applied", `[{"device":"good","state":"offline"},%s,{"device":"good","state":"online"}]`, bad)
		if got := g.report("rejected", "%s", bad).Error; !strings.Contains(got, want) {
			t.Errorf("%.80s: error %q lacks %q", bad, got, want)
		}
	}
}

func TestFieldsLeftOutAreKeptOrCleared(t *testing.T) {
	g := start(t, Options{Setup: setup.Shop{Devices: []setup.Device{{ID: "named", Name: "From config"}}}})
	g.report("applied", `{"device":"a","state":"degraded","reasons":["z","b","z"],"detail":"d","kind":"printer",
		"name":"A","info":{"model":"M"},"levels":{"ink":50,"unread":null}}`)
	g.stateIs("a", "degraded b z")
	g.report("applied", `{"device":"a","state":"degraded"}`)
	d := g.stateIs("a", "degraded")
	equal(t, "kept", fmt.Sprint(d.Kind, d.Name, d.Info, d.Levels, d.Detail), "printerAmap[model:M] map[ink:50]")
	g.report("applied", `{"device":"named","state":"online","name":"From report"}`)
	equal(t, "name", g.stateIs("named", "online").Name, "From config")
}

func TestLevelMakesAnEventAfterFivePoints(t *testing.T) {
	g := start(t, Options{})
	for _, step := range []struct {
		level int
		want  string
	}{{50, Applied}, {48, Unchanged}, {46, Unchanged}, {45, Applied}, {49, Unchanged}, {50, Applied}} {
		g.report(step.want, `{"device":"a","state":"online","levels":{"battery":%d}}`, step.level)
	}
}

func TestConcurrentReportsLeaveNoHoles(t *testing.T) {
	g := start(t, Options{})
	var senders sync.WaitGroup
	for sender := range 20 {
		senders.Go(func() {
			for i := range 20 {
				report := Report{Device: fmt.Sprint("d", sender%3), State: "online", Detail: fmt.Sprint(sender, i)}
				if _, err := g.Report(t.Context(), []Report{report}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	senders.Wait()
	g.restart()
	versions := map[string]int64{}
	for _, e := range g.events() {
		versions[e.Entity]++
		equal(t, "version", e.Version, versions[e.Entity])
	}
	equal(t, "head", g.Head().Seq, 400)
}

func FuzzParseReports(f *testing.F) {
	f.Add(`[{"device":"a","state":"online","reasons":["x"],"levels":{"a":1.5},"version":1,"boot":""},3]`)
	f.Add("\uFEFF{\"device\":\"a\",\"state\":\"offline\",\"detail\":\"\xff\"}")
	for _, broken := range []string{`[{},]`, `[{}{}]`, `[{}}`, `[{}]]`, `[,{}]`, `[{}] x`, `[`, `[{"device":1},{]`} {
		f.Add(broken)
	}
	f.Fuzz(func(t *testing.T, body string) {
		reports, err := ParseReports([]byte(body))
		trimmed := []byte(strings.TrimSpace(strings.TrimPrefix(body, "\uFEFF")))
		valid := json.Valid(trimmed) && utf8.ValidString(body)
		mayBeTooMany := len(body) >= 2*MaxReports
		if (err == nil) != valid && !mayBeTooMany {
			t.Fatalf("valid JSON %v, error %v", valid, err)
		}
		if err != nil {
			return
		}
		sameAsUnmarshal(t, trimmed, reports)
		for _, report := range reports {
			checked, outcome := report.check()
			if outcome.Result == Rejected {
				continue
			}
			if _, err := event.Marshal(checked.Reading); err != nil || !devices.ValidID(checked.Device) {
				t.Fatalf("accepted %+v", report)
			}
		}
	})
}

// sameAsUnmarshal checks that reports have the values that package json finds in a body by itself.
func sameAsUnmarshal(t *testing.T, body []byte, reports []Report) {
	t.Helper()
	if IsLoneReport(body) {
		body = fmt.Appendf(nil, "[%s]", body)
	}
	var want []Report
	_ = json.Unmarshal(body, &want) // It skips a value of the wrong type, and reads the rest.
	gotJSON, _ := json.Marshal(reports)
	wantJSON, _ := json.Marshal(want)
	equal(t, "reports", string(gotJSON), string(wantJSON))
}
