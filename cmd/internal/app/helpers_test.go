package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"siterelay/config"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sourcesFor writes a main config file into a new folder.
func sourcesFor(t *testing.T, text string) config.Sources {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "siterelay.toml"), []byte(text), 0o600))
	return sourcesIn(dir)
}

// sourcesIn gives the config in a folder, for a quiet App on loopback whose data is in that folder too.
func sourcesIn(dir string) config.Sources {
	return config.Sources{
		File: filepath.Join(dir, "siterelay.toml"),
		Env:  func(string) (string, bool) { return "", false },
		Flags: map[string]string{
			"data_dir":   filepath.Join(dir, "data"),
			"listen":     "127.0.0.1:0",
			"ice_listen": "127.0.0.1:0",
			"log_level":  "error",
		},
	}
}

func loader(sources config.Sources) func() (*config.Config, error) {
	return func() (*config.Config, error) { return config.Load(sources) }
}

// startApp runs an App until the test ends.
func startApp(t *testing.T, role Role, loadConfig func() (*config.Config, error)) *App {
	t.Helper()
	ready := make(chan struct{})
	a, err := New(Options{Role: role, LoadConfig: loadConfig, Version: "test", OnReady: func() { close(ready) }})
	must(t, err)
	stopped := make(chan error, 1)
	go func() { stopped <- a.Run(t.Context()) }()
	t.Cleanup(func() { must(t, <-stopped) })
	<-ready
	return a
}

func deviceIDs(cfg *config.Config) string {
	var ids []string
	for _, d := range cfg.Devices {
		ids = append(ids, d.ID)
	}
	return strings.Join(ids, " ")
}
