package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"siterelay": main})
}

// TestScripts runs each file in testdata against the real commands. script_test.go has the words that they add.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			// An empty config keeps a real installation on this machine out of the tests.
			empty := env.WorkDir + "/.empty/siterelay.toml"
			if err := os.Mkdir(env.WorkDir+"/.empty", 0o700); err != nil {
				return err
			}
			env.Setenv("SITERELAY_CONFIG", empty)
			env.Setenv("SITERELAY_DATA_DIR", env.WorkDir+"/data")
			return os.WriteFile(empty, nil, 0o600)
		},
		Cmds: scriptCommands(),
	})
}

// must and mustGet panic, so that they also work in a fake device's goroutine.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func mustGet[T any](value T, err error) T {
	must(err)
	return value
}
