package relay

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	"siterelay/devices"
	"siterelay/relay/commands"
	"siterelay/relay/event"
	"siterelay/relay/internal/log"
	"siterelay/relay/internal/state"
	"siterelay/relay/setup"
	"siterelay/relay/tokens"
)

// crash starts again from the files as they are now, without the last commit that Close would add.
func (g *gateway) crash() {
	g.flush()
	dir := g.t.TempDir()
	for _, suffix := range []string{"", "-wal"} {
		data, err := os.ReadFile(g.path() + suffix)
		errorIs(g.t, "read", err, nil)
		errorIs(g.t, "write", os.WriteFile(log.DatabasePath(dir)+suffix, data, 0o600), nil)
	}
	g.options.Dir = dir
	g.restart()
}

// describeState gives all of the state that must outlast a crash.
func (g *gateway) describeState() string {
	all := map[string]string{"counts": fmt.Sprint(g.Head().Seq, g.Floor(), len(g.Devices()))}
	g.log.View(func(s *state.State) {
		all["devices"] = fmt.Sprint(s.Count(event.DevicePrefix))
		for name, e := range s.Entities() {
			all[name] = fmt.Sprint(string(e.Record.JSON), string(e.Private), e.Version, e.Removed)
		}
	})
	return fmt.Sprint(all)
}

func TestS11StateAfterACrashIsTheStateBefore(t *testing.T) {
	t.Parallel()
	g := start(t, Options{KeepEvents: 12})
	n := 0
	rapid.Check(t, func(t *rapid.T) {
		for range rapid.IntRange(1, 8).Draw(t, "steps") {
			n++
			id := rapid.SampledFrom([]string{"a", "b", "c", "d"}).Draw(t, "device")
			command := commands.Command{Actor: "ana", Scope: tokens.Scope{Role: tokens.Admin}, ID: fmt.Sprint(n), Args: fmt.Appendf(nil, `{"device":%q}`, id)}
			switch step := rapid.SampledFrom([]string{"plain", "counted", "addEvents", "device.remove", "maintenance.start"}).Draw(t, "step"); step {
			case "plain":
				g.report("applied", `{"device":%q,"state":"online","detail":"%d"}`, id, n)
			case "counted":
				_, _ = g.send(`{"device":%q,"state":"offline","version":%d,"boot":"%d"}`, id, n, n/50)
			case "addEvents":
				g.addEvents(rapid.IntRange(1, 30).Draw(t, "events"))
			default:
				command.Name = step
				_, _ = g.Command(t.Context(), command)
			}
		}
		before := g.describeState()
		g.crash()
		if after := g.describeState(); after != before {
			t.Fatalf("before: %s\nafter:  %s", before, after)
		}
	})
}

func TestO3DelayedWriteHoldsUpNoProbeAndIsNotSeenEarly(t *testing.T) {
	g := start(t, Options{Setup: setup.Shop{Devices: []setup.Device{{ID: "p", Polled: true}}}})
	db, err := sql.Open("sqlite", g.path())
	errorIs(t, "open", err, nil)
	defer db.Close()
	db.SetMaxOpenConns(1)
	_, err = db.Exec(`BEGIN IMMEDIATE`)
	errorIs(t, "take the write lock", err, nil)

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	report := []Report{{Device: "a", State: "offline", ID: "1"}}
	_, err = g.Report(ctx, report)
	errorIs(t, "a sender that gives up", err, ErrUnavailable)
	g.Observe("p", devices.Reading{State: devices.Degraded})
	equal(t, "seen before it is on disk", fmt.Sprint(g.Head().Seq, len(g.Snapshot().Events)), "1 1")

	_, err = db.Exec(`COMMIT`)
	errorIs(t, "free the write lock", err, nil)
	g.waitFor(func() bool {
		p, _ := g.device("p")
		return p.State == devices.Degraded && g.Health() == nil
	})
	// The sender cannot know whether its report was stored, so it sends it again.
	_, err = g.Report(t.Context(), report)
	errorIs(t, "the sender's second try", err, nil)
	g.report("duplicate", `{"device":"a","state":"offline","id":"1"}`)
	g.stateIs("p", "degraded")
	equal(t, "events", len(g.events()), 3)
}

// waitFor checks a condition at each change of the relay, until it holds.
func (g *gateway) waitFor(condition func() bool) {
	g.t.Helper()
	timeout := time.After(time.Minute)
	for changed := g.Changed(); !condition(); changed = g.Changed() {
		select {
		case <-changed:
		case <-timeout:
			g.t.Fatal("the condition did not come to hold")
		}
	}
}
