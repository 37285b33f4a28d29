package edit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"siterelay/config"
)

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

// shop has a device in the main file and one in conf.d, and gives those files and a third that does not exist.
func shop(t *testing.T) (paths []string) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "conf.d"), 0o700))
	for i, name := range []string{"main.toml", "conf.d/a.toml", "conf.d/devices.toml"} {
		paths = append(paths, filepath.Join(dir, name))
		if i < 2 {
			must(t, os.WriteFile(paths[i], fmt.Appendf(nil, "[[device]]\nid='d%d'\nurl='push:'\nname='old'\n", i), 0o600))
		}
	}
	return paths
}

// renamed gives the files with one device each, of that name.
func renamed(t *testing.T, paths []string, name string) (files []*File) {
	for i, path := range paths {
		file, err := Read(path)
		must(t, err)
		file.Remove(fmt.Sprint("d", i))
		file.Add(Device{"id": fmt.Sprint("d", i), "url": "push:", "name": name})
		files = append(files, file)
	}
	return files
}

func names(main string) string {
	cfg, err := config.Load(config.Sources{File: main})
	if err != nil {
		return err.Error()
	}
	var all []string
	for _, d := range cfg.Devices {
		all = append(all, d.Name)
	}
	return strings.Join(all, " ")
}

func TestC1ASaveStoppedAtAnyStepIsWholeOrNothing(t *testing.T) {
	var seen []string
	for done, more := 0, true; more; done++ {
		paths := shop(t)
		steps := saving(paths[0], renamed(t, paths, "new"))
		for _, step := range steps[:done] {
			must(t, step())
		}
		more = done < len(steps)
		inForce := names(paths[0])
		seen = append(seen, inForce)

		unlock, err := Lock(paths[0])
		must(t, err)
		if got := names(paths[0]); got != inForce {
			t.Errorf("after %d steps, the next command turns %q into %q", done, inForce, got)
		}
		must(t, Save(paths[0], renamed(t, paths, "next")))
		unlock()
		left, _ := filepath.Glob(filepath.Join(filepath.Dir(paths[0]), ".*"))
		beside, _ := filepath.Glob(filepath.Join(filepath.Dir(paths[1]), ".*"))
		if got := names(paths[0]); got != "next next next" || len(left)+len(beside) > 0 {
			t.Errorf("after %d steps, the next save gives %q, and leaves %v %v", done, got, left, beside)
		}
	}
	if !slices.Equal(slices.Compact(slices.Clone(seen)), []string{"old old", "new new new"}) {
		t.Errorf("step by step: %q", seen)
	}
}

func TestAnEditByHandOutlastsAStoppedSave(t *testing.T) {
	paths := shop(t)
	for _, step := range saving(paths[0], renamed(t, paths, "new")) {
		if names(paths[0]) == "old old" {
			must(t, step())
		}
	}
	must(t, os.WriteFile(paths[1], []byte("[[device]]\nid='d1'\nurl='push:'\nname='mine'\n"), 0o600))
	before := names(paths[0])
	unlock, err := Lock(paths[0])
	must(t, err)
	unlock()
	if after := names(paths[0]); before != "new mine new" || after != before {
		t.Errorf("%q, then %q", before, after)
	}
}

func TestAReaderNeverSeesHalfASave(t *testing.T) {
	paths := shop(t)[:2]
	done := make(chan struct{})
	var reader sync.WaitGroup
	defer reader.Wait()
	defer close(done)
	reader.Go(func() {
		for {
			got := names(paths[0])
			if first, second, _ := strings.Cut(got, " "); first != second && !strings.Contains(got, "keeps changing") {
				t.Errorf("read %q", got)
			}
			select {
			case <-done:
				return
			default:
			}
		}
	})
	for i := range 30 {
		must(t, Save(paths[0], renamed(t, paths, fmt.Sprint("v", i))))
	}
}
