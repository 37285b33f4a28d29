package relay

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/relay/internal/jsoncheck"
	"siterelay/relay/setup"
)

func TestNoCardNumberIsStoredAndTheStatusIsKept(t *testing.T) {
	const number = "4242 4242 4242 4242"
	g := start(t, Options{Setup: setup.Shop{Devices: []setup.Device{{ID: "p", Polled: true, Name: number}}}})
	outcome := g.report("applied", `{"device":"a","state":"offline","reasons":["paper_out","4242424242424242"],"detail":"Declined %s",
		"name":"%[1]s","group":"%[1]s","info":{"last":"%[1]s","%[1]s":"x","model":"M"},"levels":{"%[1]s":5}}`, number)
	equal(t, "altered", fmt.Sprint(outcome.Altered), "[detail group info levels name reasons]")
	d := g.stateIs("a", "offline paper_out")
	equal(t, "the rest", d.Detail+d.Info["model"], "Declined [card number]M")
	g.report("rejected", `{"device":"4242424242424242","state":"online"}`)
	// The cut falls inside the number.
	g.Observe("p", devices.Reading{State: devices.Degraded, Detail: strings.Repeat("x", 2030) + number, Info: map[string]string{"display": number}})
	g.flush()
	g.stateIs("p", "degraded")
	files, _ := filepath.Glob(g.path() + "*")
	for _, file := range files {
		if stored, err := os.ReadFile(file); err != nil || strings.Contains(strings.ReplaceAll(string(stored), " ", ""), "424242424242") {
			t.Errorf("%s holds the number (%v)", file, err)
		}
	}
}

func TestAPushedNameIsOneBoundedLine(t *testing.T) {
	g := start(t, Options{})
	outcome := g.report("applied", `{"device":"a","state":"online","name":%q,"group":"Bar\u001b[2J\u009b\n"}`, strings.Repeat("é", 3000))
	d := g.stateIs("a", "online")
	equal(t, "stored", d.Name+d.Group, strings.Repeat("é", 200)+"Bar [2J  ")
	equal(t, "altered", fmt.Sprint(outcome.Altered), "[group name]")
}

func TestNothingInAReportIsIgnoredUnsaid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{})
		for _, form := range []string{`%s`, `[%s]`} {
			outcome := g.report("rejected", form, `{"status":"online","device":"a","reasons":"x","State":"online","-":1}`)
			equal(t, "ignored", fmt.Sprint(outcome.Ignored), "[- status]")
		}
		g.report("rejected rejected rejected", `[{"device":"a","state":"online","silence":"2"},{"device":"a","state":"online","silence":2},
			{"device":"a","state":"online","silence":"2s","silence_ms":5}]`)
		outcome := g.report("applied", `[{"device":"a","reason":"x","state":"online","silence":"2s"}]`)
		equal(t, "ignored", fmt.Sprint(outcome.Ignored), "[reason]")
		advance(2100 * time.Millisecond)
		g.stateIs("a", "offline silent")

		_, err := ParseReports([]byte("{\"device\":\"a\",\"state\":\"online\",\"name\":\"Caf\xe9\"}"))
		errorIs(t, "Latin-1", err, jsoncheck.ErrNotUTF8)
		g.command("invalid", "ana", "1", "note.save", "{\"room\":\"a\",\"text\":\"Caf\xe9\"}")
		g.command("invalid", "ana", "2", "maintenance.start", `{"device":"a","duration":"1h"}`)
	})
}

func TestTwoSendersOfOneIDAreNamed(t *testing.T) {
	for senders, want := range map[string]string{
		"a1 b1 a1": `"a" and "b"`, "a1 a2 a1": `the token "a"`, "a1 a1 a2 a2 a3 b3 b3": "",
	} {
		g := start(t, Options{})
		for sender := range strings.FieldsSeq(senders) {
			_, err := g.Report(t.Context(), []Report{{Device: "usb-1-2", State: devices.Online, Sender: sender[:1], Boot: &sender}})
			errorIs(t, "report", err, nil)
		}
		if got := g.notice("device_clash"); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: the notice is %q", senders, got)
		}
	}
}

// Each new wording of a site's notice is an event on its hub.
func TestTheNoticeOfAClashHoldsStillWhileItLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{})
		// clash gives each wording that the notice had while two senders took turns.
		clash := func(ids ...string) []string {
			wordings := map[string]bool{}
			for sender := range strings.FieldsSeq("a b a b a") {
				for _, id := range ids {
					_, err := g.Report(t.Context(), []Report{{Device: id, State: devices.Online, Sender: sender}})
					errorIs(t, "report", err, nil)
					message := g.notice("device_clash")
					if message != "" {
						wordings[message] = true
					} else if len(wordings) > 0 {
						t.Fatal("the notice went while the clash lasted")
					}
				}
			}
			return slices.Collect(maps.Keys(wordings))
		}
		equal(t, "wordings", len(clash("one", "two")), 1)
		advance(11 * time.Minute)
		equal(t, "once that is mended, it names the next", strings.Contains(strings.Join(clash("two"), ""), "device two"), true)
	})
}
