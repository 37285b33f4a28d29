package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"siterelay/config"
	"siterelay/config/edit"
)

const oneDevice = "[[device]]\nid = 'old'\nurl = 'push:'\n"

// addPair is a change of two files: it adds NAME-1 to the main file, and NAME-2 with the given URL to one in conf.d.
func addPair(sources config.Sources, name, url string) Change {
	dropIn := filepath.Join(filepath.Dir(sources.File), "conf.d", "devices.toml")
	return Change{
		Sources: sources,
		Layer:   sources.File,
		Reload:  func(context.Context) error { return nil },
		Edit: func() ([]*edit.File, error) {
			first, firstErr := edit.Read(sources.File)
			second, secondErr := edit.Read(dropIn)
			if err := errors.Join(firstErr, secondErr); err != nil {
				return nil, err
			}
			first.Add(edit.Device{"id": name + "-1", "url": "push:"})
			second.Add(edit.Device{"id": name + "-2", "url": url})
			return []*edit.File{first, second}, nil
		},
	}
}

func reloadOf(a *App) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := a.Reload(ctx, "test")
		return err
	}
}

// contentsOf gives everything below a folder, by path.
func contentsOf(t *testing.T, dir string) map[string]string {
	contents := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path) // A folder has none.
		contents[path] = string(text)
		return err
	}))
	return contents
}

func TestC1ARefusedChangeWritesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		url   string
		check func(*config.Config) error
		want  string
	}{
		"no such driver":        {url: "tpc://127.0.0.1:1", want: "unknown driver"},
		"the driver refuses":    {url: "tcp://127.0.0.1", want: "device.url"},
		"the caller's own rule": {url: "push:", check: CheckHubTables, want: "a hub has no [[device]]"},
	} {
		t.Run(name, func(t *testing.T) {
			sources := sourcesFor(t, oneDevice)
			before := contentsOf(t, filepath.Dir(sources.File))
			change := addPair(sources, "new", c.url)
			change.Check = c.check
			change.Reload = func(context.Context) error {
				t.Error("it was applied")
				return nil
			}
			if _, err := ChangeConfig(t.Context(), change); !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %v", err)
			}
			if after := contentsOf(t, filepath.Dir(sources.File)); !maps.Equal(before, after) {
				t.Errorf("it left %q", after)
			}
		})
	}
}

func TestAPreviewWritesNothing(t *testing.T) {
	sources := sourcesFor(t, oneDevice)
	before := contentsOf(t, filepath.Dir(sources.File))
	cfg, err := PreviewConfig(addPair(sources, "new", "tcp://127.0.0.1:1"))
	must(t, err)
	if after := contentsOf(t, filepath.Dir(sources.File)); deviceIDs(cfg) != "old new-1 new-2" || !maps.Equal(before, after) {
		t.Errorf("it shows %q, and leaves %q", deviceIDs(cfg), after)
	}
}

// This kills a real process between the steps of a change. config/edit's tests stop the store at each of its own steps.
func TestC1AChangeKilledAtAnyStepIsWholeOrNothing(t *testing.T) {
	const stepVariable, folderVariable = "SITERELAY_TEST_KILL_AT", "SITERELAY_TEST_FOLDER"
	if step := os.Getenv(stepVariable); step != "" {
		changeUntilKilled(t, sourcesIn(os.Getenv(folderVariable)), step)
		return
	}
	t.Parallel()
	for step, want := range map[string]string{
		"edit":         "old",
		"validate":     "old",
		"before apply": "old new-1 new-2",
		"during apply": "old new-1 new-2",
		"after apply":  "old new-1 new-2",
	} {
		sources := sourcesFor(t, oneDevice)
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), stepVariable+"="+step, folderVariable+"="+filepath.Dir(sources.File))
		output, _ := child.CombinedOutput()
		if child.ProcessState == nil || child.ProcessState.Exited() {
			t.Fatalf("%s: the child was not killed: %s", step, output)
		}

		restarted := startApp(t, Gateway{}, loader(sources))
		if got := deviceIDs(restarted.config.Load()); got != want {
			t.Errorf("%s: the next start has %q, want %q", step, got, want)
		}
		next := addPair(sources, "next", "push:")
		next.Reload = reloadOf(restarted)
		_, err := ChangeConfig(t.Context(), next)
		must(t, err)
		if got := restarted.config.Load(); len(got.Devices) != len(strings.Fields(want))+2 {
			t.Errorf("%s: the next change gives %q", step, deviceIDs(got))
		}
	}
}

func changeUntilKilled(t *testing.T, sources config.Sources, killAt string) {
	reached := func(step string) {
		if step == killAt {
			self, err := os.FindProcess(os.Getpid())
			must(t, err)
			must(t, self.Kill())
			select {}
		}
	}
	a := startApp(t, Gateway{}, func() (*config.Config, error) {
		cfg, err := config.Load(sources)
		if err == nil && deviceIDs(cfg) != "old" {
			reached("during apply")
		}
		return cfg, err
	})
	change := addPair(sources, "new", "push:")
	editFiles := change.Edit
	change.Edit = func() ([]*edit.File, error) {
		defer reached("edit")
		return editFiles()
	}
	change.Check = func(*config.Config) error {
		reached("validate")
		return nil
	}
	change.Reload = func(ctx context.Context) error {
		reached("before apply")
		defer reached("after apply")
		return reloadOf(a)(ctx)
	}
	_, err := ChangeConfig(t.Context(), change)
	must(t, err)
}

func TestC1ChangesAndReloadsDoNotInterleave(t *testing.T) {
	t.Parallel()
	const changes = 4
	sources := sourcesFor(t, "")
	a := startApp(t, Gateway{}, loader(sources))
	var lastLoaded *config.Config
	a.options.LoadConfig = func() (*config.Config, error) {
		if lastLoaded != nil && a.config.Load() != lastLoaded {
			t.Error("a reload began before the last one was in force")
		}
		cfg, err := config.Load(sources)
		if err == nil && len(cfg.Devices)%2 != 0 {
			t.Errorf("a reload read half of a change: %s", deviceIDs(cfg))
		}
		lastLoaded = cfg
		return cfg, err
	}

	var callers sync.WaitGroup
	for i := range changes {
		callers.Go(func() {
			change := addPair(sources, fmt.Sprint("d", i), "push:")
			change.Reload = reloadOf(a)
			if _, err := ChangeConfig(t.Context(), change); err != nil {
				t.Error(err)
			}
			if inForce := deviceIDs(a.config.Load()); !strings.Contains(inForce, fmt.Sprint("d", i)) {
				t.Errorf("change %d has returned, but the gateway has %s", i, inForce)
			}
		})
		callers.Go(func() {
			for range 5 {
				if _, err := a.Reload(t.Context(), "test"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
	if inForce := a.config.Load(); len(inForce.Devices) != 2*changes {
		t.Errorf("a change was lost: %s", deviceIDs(inForce))
	}
}
