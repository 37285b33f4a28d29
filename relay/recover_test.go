package relay

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
)

func (g *gateway) hasNotice(code string) bool {
	return slices.ContainsFunc(g.Notices(), func(n Notice) bool { return n.Code == code })
}

// sql changes the file behind the relay's back.
func (g *gateway) sql(script string) {
	g.t.Helper()
	db, err := sql.Open("sqlite", g.path()+"?_pragma=busy_timeout(5000)")
	fails(g.t, "open", err, nil)
	defer db.Close()
	_, err = db.Exec(script)
	fails(g.t, script, err, nil)
}

func TestSecondGatewayAndNewerDatabaseAreRefused(t *testing.T) {
	g := start(t, Options{})
	_, err := Open(g.options)
	fails(t, "second gateway", err, ErrInUse)
	g.Close()
	g.sql(`PRAGMA user_version = 99`)
	before, _ := os.ReadFile(g.path())
	if _, err = Open(g.options); err == nil || !strings.Contains(err.Error(), "newer siterelay") {
		t.Fatalf("newer database: %v", err)
	}
	after, _ := os.ReadFile(g.path())
	equal(t, "left alone", bytes.Equal(before, after), true)
}

func TestS11FailedCommitIsNeitherAcknowledgedNorSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{Site: Site{Devices: []Device{{ID: "p", Polled: true}, {ID: "a", Silence: time.Minute}}}})
		g.report("applied", `{"device":"a","state":"online"}`)
		g.sql(`CREATE TRIGGER refuse BEFORE INSERT ON watched BEGIN SELECT RAISE(FAIL, 'disk'); END;
			CREATE TRIGGER refuse2 BEFORE INSERT ON seen BEGIN SELECT RAISE(FAIL, 'disk'); END`)
		head, changed := g.Head(), g.Changed()
		const report = `{"device":"b","state":"offline","id":"1","version":1}`
		_, err := g.send(report)
		fails(t, "report", err, ErrUnavailable)
		<-changed
		g.Observe("p", devices.Reading{State: devices.Degraded})
		time.Sleep(5 * time.Minute)
		_, err = g.send(`{"device":"a","state":"online"}`)
		fails(t, "even an unchanged report", err, ErrUnavailable)
		fails(t, "health", g.Health(), ErrUnavailable)
		equal(t, "stale", g.Notices()[0].Stale, true)
		equal(t, "head", g.Head(), head)

		g.sql(`DROP TRIGGER refuse; DROP TRIGGER refuse2`)
		time.Sleep(2 * time.Second)
		fails(t, "health", g.Health(), nil)
		g.is("p", "degraded")
		g.is("a", "online") // our failure is not its silence
		g.report("applied", report)
		equal(t, "spans", len(g.Watched().Spans), 1)
		g.restart()
		equal(t, "events", len(g.log()), 5)
	})
}

func TestCorruptDatabaseIsSetAsideAtStart(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"not a database": func([]byte) []byte { return bytes.Repeat([]byte("junk"), 5000) },
		"pages zeroed":   func(b []byte) []byte { clear(b[4096:]); return b },
		"emptied":        func([]byte) []byte { return nil },
		"cut short":      func(b []byte) []byte { return b[:len(b)/2] },
		"bad JSON":       func(b []byte) []byte { return bytes.ReplaceAll(b, []byte(`"state"`), []byte(`#state#`)) },
	} {
		t.Run(name, func(t *testing.T) {
			g := start(t, Options{Site: Site{Devices: []Device{{ID: "a"}}}})
			g.churn(100)
			cursor := g.Head()
			g.Close()
			file, _ := os.ReadFile(g.path())
			file = damage(file)
			fails(t, "damage", os.WriteFile(g.path(), file, 0o600), nil)
			g.restart()
			g.is("a", "unknown")
			g.churn(200)
			fails(t, "old cursor", g.Resumable(cursor), ErrUnknownCursor)
			g.restart()
			equal(t, "notice", g.hasNotice(noticeDamaged), true)
			aside := filepath.Join(g.options.Dir, g.setAsideFile())
			kept, _ := os.ReadFile(aside)
			equal(t, "kept whole", bytes.Equal(kept, file), true)
			fails(t, "remove", os.Remove(aside), nil)
			equal(t, "notice once it is dealt with", g.hasNotice(noticeDamaged), false)
		})
	}
}

func TestCorruptionFoundWhileServingKeepsCurrentState(t *testing.T) {
	g := start(t, Options{})
	g.report("applied", `{"device":"a","state":"offline","id":"1","version":4}`)
	fails(t, "checkpoint", g.SaveCheckpoint(t.Context(), "hook", []byte("1")), nil)
	g.churn(10)
	g.restart()
	g.sql(`UPDATE events SET body = 'junk' WHERE seq = 5`)
	_, err := g.After(0, 100, 1<<20)
	fails(t, "reading", err, ErrTrimmed)
	g.settle()
	g.churn(1)
	g.restart()
	equal(t, "notice", g.hasNotice(noticeDamaged), true)
	g.report("duplicate stale", `[{"device":"a","state":"online","id":"1"},{"device":"a","state":"online","version":4}]`)
	equal(t, "after", fmt.Sprint(g.Floor(), len(g.log()), len(g.Snapshot().Events), string(g.Checkpoint("hook"))), "11 1 21")
}

func TestS11DatabaseDeletedWhileServingIsWrittenAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{})
		g.report("applied", `{"device":"a","state":"offline"}`)
		for _, suffix := range []string{"", "-wal", "-shm"} {
			fails(t, "remove", os.Remove(g.path()+suffix), nil)
		}
		time.Sleep(2 * time.Second)
		g.restart()
		g.is("a", "offline")
	})
}

func TestDatabaseAndWALStayUnderTheSizeLimit(t *testing.T) {
	g := start(t, Options{MaxSize: 32 << 20})
	fill := func(batches int) {
		reports := make([]Report, 100)
		for batch := range batches {
			for i := range reports {
				reports[i] = Report{Device: fmt.Sprint("d", i), State: "online", Detail: fmt.Sprint(batch, strings.Repeat("x", 7000))}
			}
			_, err := g.Report(t.Context(), reports)
			fails(t, "report", err, nil)
			var size int64
			for _, suffix := range []string{"", "-wal"} {
				info, _ := os.Stat(g.path() + suffix)
				size += info.Size()
			}
			if size > g.options.MaxSize {
				t.Fatalf("%d bytes after batch %d", size, batch)
			}
		}
		equal(t, "trimmed, but not all", g.Floor() > 0 && g.Floor() < g.Head().Seq-300, true)
	}
	fill(60)
	g.options.MaxSize = 16 << 20
	g.restart()
	fill(20)
}
