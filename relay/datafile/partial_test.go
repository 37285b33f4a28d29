package datafile

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAWriteSweepsOnlyWhatKilledProcessesOfOursLeft(t *testing.T) {
	dir := t.TempDir()
	running, err := CreatePartial(filepath.Join(dir, "shop.db"))
	must(t, err)
	defer running.Close()
	killed, err := CreatePartial(filepath.Join(dir, "monday.db"))
	must(t, err)
	must(t, killed.Close())
	want := []string{running.Name(), running.Name() + ".db", dir + "/film.partial-1", dir + "/shop.db.partial-notes", dir + "/shop.db"}
	for _, path := range append([]string{killed.Name() + ".db", dir + "/shop.db.partial-7", dir + "/shop.db.partial-7-journal"}, want...) {
		must(t, os.WriteFile(path, nil, 0o600))
	}
	must(t, Write(dir+"/shop.db", nil))
	slices.Sort(want)
	if got, _ := filepath.Glob(dir + "/*"); !slices.Equal(got, want) {
		t.Errorf("left %q, want %q", got, want)
	}
}

func TestWritersDoNotSweepEachOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	var all sync.WaitGroup
	for range 40 {
		all.Go(func() {
			if err := Write(path, []byte("text")); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestAScratchFolderGoesOnceNobodyHoldsIt(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	held, remove, err := Scratch("ours-")
	must(t, err)
	defer remove()
	killed, foreign := filepath.Join(os.TempDir(), "ours-1"), filepath.Join(os.TempDir(), "ours-too")
	must(t, os.Mkdir(killed, 0o700))
	must(t, os.Mkdir(foreign, 0o700))
	must(t, os.WriteFile(filepath.Join(killed, scratchLock), nil, 0o600))
	_, removeNext, err := Scratch("ours-")
	must(t, err)
	removeNext()
	if got, _ := filepath.Glob(os.TempDir() + "/*"); !slices.Equal(got, []string{held, foreign}) {
		t.Errorf("left %q", got)
	}
}
