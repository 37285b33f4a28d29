package relay

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"siterelay/relay/event"
)

func TestS8RestoredDatabaseNeverReplaysAnotherHistory(t *testing.T) {
	g := start(t, Options{})
	g.addEvents(5)
	file := filepath.Join(t.TempDir(), "odd name?#%.db")
	errorIs(t, "backup while serving", Backup(g.options.Dir, file), nil)
	shared := g.Head()
	g.addEvents(5)
	lost := g.Head()
	_, err := Restore(g.options.Dir, file)
	errorIs(t, "restore while serving", err, ErrInUse)
	g.restart()
	lostEpoch := g.Head()
	errorIs(t, "after a restart", g.Resumable(lost), nil)
	errorIs(t, "beyond the head", g.Resumable(event.Cursor{Epoch: lostEpoch.Epoch, Seq: 11}), ErrUnknownCursor)

	g.Close()
	kept, err := Restore(g.options.Dir, file)
	errorIs(t, "restore", err, nil)
	g.restart()
	g.addEvents(10)
	errorIs(t, "shared history", g.Resumable(shared), nil)
	errorIs(t, "lost history", g.Resumable(lost), ErrUnknownCursor)
	errorIs(t, "lost epoch", g.Resumable(event.Cursor{Epoch: lostEpoch.Epoch, Seq: 2}), ErrUnknownCursor)

	g.Close()
	_, err = Restore(g.options.Dir, kept)
	errorIs(t, "undo the restore", err, nil)
	g.restart()
	equal(t, "head", g.Head().Seq, 10)
}

func TestBackupAndRestoreLoseNothingToAWrongFile(t *testing.T) {
	g := start(t, Options{})
	g.addEvents(1)
	letter := filepath.Join(t.TempDir(), "letter.txt")
	errorIs(t, "write", os.WriteFile(letter, []byte(strings.Repeat("Dear shop, ", 500)), 0o600), nil)
	empty := filepath.Join(t.TempDir(), "empty")
	errorIs(t, "write", os.WriteFile(empty, nil, 0o600), nil)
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
