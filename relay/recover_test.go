package relay

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/relay/setup"
)

func TestSecondGatewayAndNewerDatabaseAreRefused(t *testing.T) {
	g := start(t, Options{})
	_, err := Open(g.options)
	errorIs(t, "second gateway", err, ErrInUse)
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
		g := start(t, Options{Setup: setup.Shop{Devices: []setup.Device{{ID: "p", Polled: true}, {ID: "a", Silence: time.Minute}}}})
		g.report("applied", `{"device":"a","state":"online"}`)
		g.sql(`CREATE TRIGGER refuse BEFORE INSERT ON watched BEGIN SELECT RAISE(FAIL, 'disk'); END;
			CREATE TRIGGER refuse2 BEFORE INSERT ON seen BEGIN SELECT RAISE(FAIL, 'disk'); END`)
		head, changed := g.Head(), g.Changed()
		const report = `{"device":"b","state":"offline","id":"1","version":1}`
		_, err := g.send(report)
		errorIs(t, "report", err, ErrUnavailable)
		<-changed
		g.Observe("p", devices.Reading{State: devices.Degraded})
		advance(5 * time.Minute)
		_, err = g.send(`{"device":"a","state":"online"}`)
		errorIs(t, "even an unchanged report", err, ErrUnavailable)
		errorIs(t, "health", g.Health(), ErrUnavailable)
		equal(t, "stale", g.Notices()[0].Stale, true)
		equal(t, "head", g.Head(), head)

		g.sql(`DROP TRIGGER refuse; DROP TRIGGER refuse2`)
		advance(2 * time.Second)
		errorIs(t, "health", g.Health(), nil)
		g.stateIs("p", "degraded")
		g.stateIs("a", "online") // our failure is not its silence
		g.report("applied", report)
		equal(t, "spans", len(g.WatchedTime().Spans), 1)
		g.restart()
		equal(t, "events", len(g.events()), 5)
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
			g := start(t, Options{Setup: setup.Shop{Devices: []setup.Device{{ID: "a"}}}})
			g.addEvents(100)
			cursor := g.Head()
			g.Close()
			file, _ := os.ReadFile(g.path())
			file = damage(file)
			errorIs(t, "damage", os.WriteFile(g.path(), file, 0o600), nil)
			g.restart()
			g.stateIs("a", "unknown")
			g.addEvents(200)
			errorIs(t, "old cursor", g.Resumable(cursor), ErrUnknownCursor)
			g.restart()
			equal(t, "notice", g.notice(noticeDamaged) != "", true)
			aside := filepath.Join(g.options.Dir, g.log.DamagedFile())
			kept, _ := os.ReadFile(aside)
			equal(t, "kept whole", bytes.Equal(kept, file), true)
			errorIs(t, "remove", os.Remove(aside), nil)
			equal(t, "notice once it is dealt with", g.notice(noticeDamaged) != "", false)
		})
	}
}

func TestCorruptionFoundWhileServingKeepsCurrentState(t *testing.T) {
	g := start(t, Options{})
	g.report("applied", `{"device":"a","state":"offline","id":"1","version":4}`)
	errorIs(t, "checkpoint", g.SaveCheckpoint(t.Context(), "hook", []byte("1")), nil)
	g.addEvents(10)
	g.restart()
	g.sql(`UPDATE events SET body = 'junk' WHERE seq = 5`)
	_, err := g.After(0, 100, 1<<20)
	errorIs(t, "reading", err, ErrTrimmed)
	g.flush()
	g.addEvents(1)
	g.restart()
	equal(t, "notice", g.notice(noticeDamaged) != "", true)
	g.report("duplicate stale", `[{"device":"a","state":"online","id":"1"},{"device":"a","state":"online","version":4}]`)
	equal(t, "after", fmt.Sprint(g.Floor(), len(g.events()), len(g.Snapshot().Events), string(g.Checkpoint("hook"))), "11 1 21")
}

func (g *gateway) deleteDatabase() {
	g.t.Helper()
	for _, suffix := range []string{"", "-wal", "-shm"} {
		errorIs(g.t, "remove", os.Remove(g.path()+suffix), nil)
	}
}

func TestS11DatabaseDeletedWhileServingIsWrittenAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{})
		g.report("applied", `{"device":"a","state":"offline"}`)
		g.deleteDatabase()
		advance(2 * time.Second)
		g.restart()
		g.stateIs("a", "offline")
	})
}

func TestS11DatabaseDeletedJustBeforeAStopIsWrittenAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logged strings.Builder
		g := start(t, Options{Log: slog.New(slog.NewTextHandler(&logged, nil))})
		advance(100 * time.Millisecond) // The next look at the file is most of a second away.
		g.deleteDatabase()
		g.report("applied", `{"device":"a","state":"offline"}`)
		g.restart()
		g.stateIs("a", "offline")
		if said := logged.String(); !strings.Contains(said, "was deleted") || strings.Contains(said, ".corrupt-") {
			t.Errorf("the log says: %s", said)
		}
	})
}

func TestS11CloseUnderLoadStoresExactlyWhatItAcknowledged(t *testing.T) {
	g := start(t, Options{})
	acknowledged := make([]int64, 16)
	var senders, underWay sync.WaitGroup
	for i := range acknowledged {
		underWay.Add(1)
		senders.Go(func() {
			hasSent := sync.OnceFunc(underWay.Done)
			for {
				report := Report{Device: fmt.Sprint("d", i), State: devices.Online, Detail: fmt.Sprint(acknowledged[i])}
				outcomes, err := g.Report(t.Context(), []Report{report})
				hasSent()
				if err != nil {
					return
				}
				acknowledged[i] = outcomes[0].Version
			}
		})
	}
	underWay.Wait()
	g.Close()
	senders.Wait()
	g.restart()
	for i, version := range acknowledged {
		_, latest := g.device(fmt.Sprint("d", i))
		equal(t, "version", latest.Version, version)
	}
}

func TestDatabaseAndWALStayUnderTheSizeLimit(t *testing.T) {
	t.Parallel()
	g := start(t, Options{MaxSize: 32 << 20})
	fill := func(batches int) {
		reports := make([]Report, 100)
		for batch := range batches {
			for i := range reports {
				reports[i] = Report{Device: fmt.Sprint("d", i), State: "online", Detail: fmt.Sprint(batch, strings.Repeat("x", 7000))}
			}
			_, err := g.Report(t.Context(), reports)
			errorIs(t, "report", err, nil)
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

func TestAFullSizeLimitIsNamed(t *testing.T) {
	var site setup.Shop
	for i := range 2000 {
		site.Devices = append(site.Devices, setup.Device{ID: fmt.Sprint("printer-", i)})
	}
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{Setup: site, MaxSize: 1_000_000})
		// Each attempt to recover succeeds, until the config has to be stored again.
		seen := make(chan string, 100)
		go func() {
			for changed := g.Changed(); len(seen) < cap(seen); changed = g.Changed() {
				seen <- g.notice(noticeStore)
				select {
				case <-changed:
				case <-t.Context().Done():
					return
				}
			}
		}()
		advance(2 * time.Second)
		for range len(seen) {
			if message := <-seen; !strings.Contains(message, "status.max_size") {
				t.Fatalf("the notice is %q", message)
			}
		}
	})
}
