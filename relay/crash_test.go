package relay

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pgregory.net/rapid"

	"siterelay/devices"
	"siterelay/relay/tokens"
)

// crash starts again from the files as they are now, without the last commit that Close would add.
func (g *gateway) crash() {
	g.settle()
	dir := g.t.TempDir()
	for _, name := range []string{databaseName, databaseName + "-wal"} {
		data, err := os.ReadFile(filepath.Join(g.options.Dir, name))
		fails(g.t, "read", err, nil)
		fails(g.t, "write", os.WriteFile(filepath.Join(dir, name), data, 0o600), nil)
	}
	g.options.Dir = dir
	g.restart()
}

func (g *gateway) everything() map[string]string {
	g.mu.RLock()
	defer g.mu.RUnlock()
	all := map[string]string{"counts": fmt.Sprint(g.head, g.floor, g.deviceCount)}
	for name, e := range g.entities {
		row := e.row(name)
		all[name] = fmt.Sprint(string(row.Body), string(row.Private), e.version, e.removed)
	}
	return all
}

func TestS11StateAfterACrashIsTheStateBefore(t *testing.T) {
	g := start(t, Options{KeepEvents: 12})
	n := 0
	rapid.Check(t, func(t *rapid.T) {
		for range rapid.IntRange(1, 8).Draw(t, "steps") {
			n++
			id := rapid.SampledFrom([]string{"a", "b", "c", "d"}).Draw(t, "device")
			command := Command{Actor: "ana", Role: tokens.Admin, ID: fmt.Sprint(n), Args: fmt.Appendf(nil, `{"device":%q}`, id)}
			switch step := rapid.SampledFrom([]string{"plain", "counted", "churn", "device.remove", "maintenance.start"}).Draw(t, "step"); step {
			case "plain":
				g.report("applied", `{"device":%q,"state":"online","detail":"%d"}`, id, n)
			case "counted":
				_, _ = g.send(`{"device":%q,"state":"offline","version":%d,"boot":"%d"}`, id, n, n/50)
			case "churn":
				g.churn(rapid.IntRange(1, 30).Draw(t, "events"))
			default:
				command.Name = step
				_, _ = g.Command(t.Context(), command)
			}
		}
		before := fmt.Sprint(g.everything())
		if g.crash(); fmt.Sprint(g.everything()) != before {
			t.Fatalf("before: %s\nafter:  %s", before, g.everything())
		}
	})
}

func TestO3DelayedWriteHoldsUpNoProbeAndIsNotSeenEarly(t *testing.T) {
	g := start(t, Options{Site: Site{Devices: []Device{{ID: "p", Polled: true}}}})
	db, err := sql.Open("sqlite", g.path())
	fails(t, "open", err, nil)
	defer db.Close()
	db.SetMaxOpenConns(1)
	_, err = db.Exec(`BEGIN IMMEDIATE`)
	fails(t, "take the write lock", err, nil)

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	report := []Report{{Device: "a", State: "offline", ID: "1"}}
	_, err = g.Report(ctx, report)
	fails(t, "a sender that gives up", err, ErrUnavailable)
	g.Observe("p", devices.Reading{State: devices.Degraded})
	equal(t, "seen before it is on disk", fmt.Sprint(g.Head().Seq, len(g.Snapshot().Events)), "1 1")

	_, err = db.Exec(`COMMIT`)
	fails(t, "free the write lock", err, nil)
	for deadline := time.Now().Add(time.Minute); g.Head().Seq < 3 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		_, _ = g.Report(t.Context(), report)
	}
	g.report("duplicate", `{"device":"a","state":"offline","id":"1"}`)
	g.is("p", "degraded")
	equal(t, "events", len(g.log()), 3)
}
