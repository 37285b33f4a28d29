package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"siterelay": main})
}

func TestScripts(t *testing.T) {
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
