package edit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"siterelay/config"
	"siterelay/relay/platform"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeConfig puts a device in the main file and one in conf.d, and gives those files and a third that does not exist.
func writeConfig(t *testing.T) (paths []string) {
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

// withDeviceNames gives the files with one device each, of that name.
func withDeviceNames(t *testing.T, paths []string, name string) (files []*File) {
	for i, path := range paths {
		file, err := Read(path)
		must(t, err)
		file.Remove(fmt.Sprint("d", i))
		file.Add(Device{"id": fmt.Sprint("d", i), "url": "push:", "name": name})
		files = append(files, file)
	}
	return files
}

func namesInForce(main string) string {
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
	sample := writeConfig(t)
	stepCount := len(saveSteps(sample[0], withDeviceNames(t, sample, "new")))
	want := "old old"
	for done := range stepCount + 1 {
		paths := writeConfig(t)
		steps := saveSteps(paths[0], withDeviceNames(t, paths, "new"))
		for _, step := range steps[:done] {
			must(t, step())
		}
		inForce := namesInForce(paths[0])
		if inForce == "new new new" || done == stepCount {
			want = "new new new" // The old config never comes back.
		}
		if inForce != want {
			t.Errorf("after %d steps, the config is %q", done, inForce)
		}

		unlock, err := Lock(paths[0])
		must(t, err)
		if got := namesInForce(paths[0]); got != inForce {
			t.Errorf("after %d steps, the next command turns %q into %q", done, inForce, got)
		}
		must(t, Save(paths[0], withDeviceNames(t, paths, "next")))
		unlock()
		left, _ := filepath.Glob(filepath.Join(filepath.Dir(paths[0]), ".*"))
		beside, _ := filepath.Glob(filepath.Join(filepath.Dir(paths[1]), ".*"))
		if got := namesInForce(paths[0]); got != "next next next" || len(left)+len(beside) > 0 {
			t.Errorf("after %d steps, the next save gives %q, and leaves %v %v", done, got, left, beside)
		}
	}
}

func TestAnEditByHandOutlastsAStoppedSave(t *testing.T) {
	paths := writeConfig(t)
	for _, step := range saveSteps(paths[0], withDeviceNames(t, paths, "new")) {
		if namesInForce(paths[0]) == "old old" {
			must(t, step())
		}
	}
	must(t, os.WriteFile(paths[1], []byte("[[device]]\nid='d1'\nurl='push:'\nname='mine'\n"), 0o600))
	before := namesInForce(paths[0])
	unlock, err := Lock(paths[0])
	must(t, err)
	unlock()
	if after := namesInForce(paths[0]); before != "new mine new" || after != before {
		t.Errorf("%q, then %q", before, after)
	}
}

func TestAReaderNeverSeesHalfASave(t *testing.T) {
	paths := writeConfig(t)[:2]
	done := make(chan struct{})
	var reader sync.WaitGroup
	defer reader.Wait()
	defer close(done)
	reader.Go(func() {
		for {
			got := namesInForce(paths[0])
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
		must(t, Save(paths[0], withDeviceNames(t, paths, fmt.Sprint("v", i))))
	}
}

func TestSaveKeepsAccess(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	dir := t.TempDir()
	main, target, extra := filepath.Join(dir, "main.toml"), filepath.Join(dir, "target"), filepath.Join(dir, "conf.d", "new.toml")
	const utf16 = "\xff\xfe#\x00\n\x00"
	gid := os.Getegid()
	if os.Geteuid() == 0 {
		gid = 54321
	}
	must(t, os.WriteFile(target, []byte(utf16), 0o600))
	must(t, os.Chmod(target, 0o640))
	must(t, os.Chown(target, -1, gid))
	must(t, os.Symlink(target, main))
	var files []*File
	for _, path := range []string{main, extra} {
		file, err := Read(path)
		if err != nil {
			t.Fatal(err)
		}
		file.Set("site", "x")
		files = append(files, file)
	}
	err := Save(main, files)
	if text, _ := os.ReadFile(target); err != nil || string(text) != "site = \"x\"\n#\n" {
		t.Fatalf("%v, %q", err, text)
	}
	for path, mode := range map[string]os.FileMode{target: 0o640, extra: 0o640, filepath.Dir(extra): 0o755} {
		info, err := os.Stat(path)
		if err != nil || info.Mode().Perm() != mode || !info.IsDir() && platform.OwnerOf(info).GID != gid {
			t.Errorf("%s: %v, %+v", path, err, info)
		}
	}
}
