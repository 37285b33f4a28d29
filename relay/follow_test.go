package relay

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/relay/event"
)

const year = 365 * 24 * time.Hour

func TestS9LogIsBoundedByCountAndSurvivesARestart(t *testing.T) {
	g := start(t, Options{KeepEvents: 1500})
	g.report("applied", `{"device":"quiet","state":"online"}`)
	epoch := g.Head().Epoch
	g.churn(4999)
	for range 2 {
		events := g.log()
		equal(t, "held", fmt.Sprint(len(events), events[0].Seq), "1500 3501")
		fails(t, "at the floor", g.Resumable(event.Cursor{Epoch: epoch, Seq: 3500}), nil)
		fails(t, "below it", g.Resumable(event.Cursor{Epoch: epoch, Seq: 3499}), ErrTrimmed)
		_, err := g.After(3499, 1, 1)
		fails(t, "reading below it", err, ErrTrimmed)
		equal(t, "state outlives the log", len(g.Snapshot().Events), 2)
		g.restart()
	}
	if _, err := g.store.Event(3500); err == nil {
		t.Fatal("trimmed events are still on disk")
	}
}

func TestS9LogAgesByRunningTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{KeepFor: time.Hour})
		g.churn(3)
		time.Sleep(40 * time.Minute)
		g.churn(2)
		g.Close()
		time.Sleep(48 * time.Hour)
		g.restart()
		time.Sleep(19 * time.Minute)
		equal(t, "floor before an hour of running", g.Floor(), 0)
		time.Sleep(2 * time.Minute)
		equal(t, "floor after", g.Floor(), 3)
		time.Sleep(time.Hour)
		g.restart()
		equal(t, "an empty log keeps its head", fmt.Sprint(g.Floor(), g.Head().Seq), "5 5")
	})
}

func TestS5ClockStepsReorderAndTrimNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		setClock()
		g := start(t, Options{KeepFor: time.Hour, Site: Site{Devices: []Device{{ID: "a", Silence: time.Minute}}}})
		g.report("applied", `{"device":"a","state":"online","id":"1","at":1}`)
		for _, offset := range []time.Duration{56 * year, -30 * year, 0} {
			g.offset.Store(int64(offset))
			time.Sleep(5 * time.Second)
			g.churn(1)
			_, last := g.device("busy")
			equal(t, "at", last.At, g.Now().UnixMilli())
			g.report("duplicate", `{"device":"a","state":"offline","id":"1"}`)
			g.is("a", "online")
			g.restart()
		}
		equal(t, "events, with one that keeps the age of a through the first step", len(g.log()), 6)
		var watched int64
		for _, span := range g.Watched().Spans {
			watched += span.To - span.From
		}
		if watched < 4000 || watched > 6000 { // A step is noticed within a second.
			t.Fatalf("watched for %d ms of the 5 s in which the clock was right", watched)
		}
	})
}

func TestS15ReplayByTimeMissesNothingAfterTheBookmark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{KeepEvents: 10})
		since := func(at, want int64, wantErr error) {
			t.Helper()
			seq, err := g.Since(at)
			if fails(t, "since", err, wantErr); err == nil {
				equal(t, "position", seq, want)
			}
		}
		since(0, 0, nil)
		g.churn(3)
		time.Sleep(time.Minute)
		exact := g.Now().UnixMilli()
		g.churn(2)
		time.Sleep(time.Minute + 300*time.Millisecond)
		bookmark := g.Now().UnixMilli()
		g.offset.Store(int64(-year))
		g.churn(2)
		since(exact, 3, nil)
		since(exact+1, 5, nil)
		since(bookmark, 5, nil)
		since(bookmark+time.Hour.Milliseconds(), 7, nil)
		g.churn(6)
		for range 2 {
			since(exact, 3, nil)
			since(exact-time.Minute.Milliseconds(), 0, ErrTrimmed)
			g.restart()
		}
	})
}

func TestS5MomentOfAWrongClockSpoilsNoLaterReplay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{KeepEvents: 5})
		for _, offset := range []time.Duration{5 * year, 0} {
			g.offset.Store(int64(offset))
			time.Sleep(2 * time.Second)
		}
		g.churn(10)
		time.Sleep(time.Second)
		g.churn(1)
		g.restart()
		seq, err := g.Since(g.Now().UnixMilli())
		equal(t, "position", fmt.Sprint(seq, err), "10 <nil>")
	})
}

func TestS8RestoredDatabaseNeverReplaysAnotherHistory(t *testing.T) {
	g := start(t, Options{})
	g.churn(5)
	file := filepath.Join(t.TempDir(), "odd name?#%.db")
	fails(t, "backup while serving", Backup(g.options.Dir, file), nil)
	shared := g.Head()
	g.churn(5)
	lost := g.Head()
	_, err := Restore(g.options.Dir, file)
	fails(t, "restore while serving", err, ErrInUse)
	g.restart()
	lostEpoch := g.Head()
	fails(t, "after a restart", g.Resumable(lost), nil)
	fails(t, "beyond the head", g.Resumable(event.Cursor{Epoch: lostEpoch.Epoch, Seq: 11}), ErrUnknownCursor)

	g.Close()
	kept, err := Restore(g.options.Dir, file)
	fails(t, "restore", err, nil)
	g.restart()
	g.churn(10)
	fails(t, "shared history", g.Resumable(shared), nil)
	fails(t, "lost history", g.Resumable(lost), ErrUnknownCursor)
	fails(t, "lost epoch", g.Resumable(event.Cursor{Epoch: lostEpoch.Epoch, Seq: 2}), ErrUnknownCursor)

	g.Close()
	_, err = Restore(g.options.Dir, kept)
	fails(t, "undo the restore", err, nil)
	g.restart()
	equal(t, "head", g.Head().Seq, 10)
}

func TestBackupAndRestoreLoseNothingToAWrongFile(t *testing.T) {
	g := start(t, Options{})
	g.churn(1)
	letter := filepath.Join(t.TempDir(), "letter.txt")
	fails(t, "write", os.WriteFile(letter, []byte(strings.Repeat("Dear shop, ", 500)), 0o600), nil)
	empty := filepath.Join(t.TempDir(), "empty")
	fails(t, "write", os.WriteFile(empty, nil, 0o600), nil)
	for _, file := range []string{letter, g.path(), g.options.Dir} {
		if Backup(g.options.Dir, file) == nil {
			t.Fatalf("backup overwrote %s", file)
		}
	}
	g.Close()
	for _, file := range []string{letter, empty, empty + ".missing"} {
		if _, err := Restore(g.options.Dir, file); err == nil {
			t.Fatalf("restored from %s", file)
		}
	}
	g.restart()
	equal(t, "head", g.Head().Seq, 1)
}

func TestHistoryPagesThroughOneDeviceAndItsNote(t *testing.T) {
	g := start(t, Options{KeepEvents: 20})
	g.report("applied", `{"device":"old","state":"online"}`)
	for i := range 4 {
		g.churn(5)
		g.report("applied", `{"device":"a","state":"online","detail":"%d"}`, i)
	}
	g.command("ok", "ana", "1", "note.save", `{"room":"a","text":"x"}`)
	pages := func(q Query) (seqs [][]int64) {
		for more := true; more; {
			var records []event.Record
			var err error
			records, more, err = g.History(q)
			fails(t, "history", err, nil)
			var page []int64
			for _, record := range records {
				page, q.Before = append(page, record.Seq), record.Seq
			}
			seqs = append(seqs, page)
		}
		return seqs
	}
	equal(t, "device", fmt.Sprint(pages(Query{Entities: []string{"device/a", "note/a"}, Limit: 2})), "[[26 25] [19 13] [7]]")
	equal(t, "trimmed device", fmt.Sprint(pages(Query{Entities: []string{"device/old"}, Limit: 2})), "[[1]]")
	equal(t, "whole log", fmt.Sprint(pages(Query{Before: 13, Limit: 3})), "[[12 11 10] [9 8 7]]")
	equal(t, "the future", fmt.Sprint(pages(Query{Since: 1 << 60, Limit: 3})), "[[]]")
	previous, _, err := g.Previous(19)
	equal(t, "previous", fmt.Sprint(previous.Seq, err), "13 <nil>")
}
