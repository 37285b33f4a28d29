package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func withManaged(t *testing.T, text string) Sources {
	src := sources(t, "a.toml", "data_dir = 'data'", "data/managed.toml", text, "data/key", "hunter2")
	src.Env = env("KEY", "hunter2")
	return src
}

// A managed file may come from a backup, or have been written by a service that an attacker holds, while root runs the commands.
func TestAManagedFileNamesNothingLocal(t *testing.T) {
	const device, alert = "[[device]]\nid = 'a'\n", "[[Alert]]\ntype = 'http'\n"
	for text, want := range map[string]string{
		device + "url = 'snmp://127.0.0.1'\nOPTIONS.Community_File = 'key'":   "only a hand-written file",
		device + "url = 'push:'\noptions.a_env = 'KEY'":                       "only a hand-written file",
		device + "url = 'escpos:///no/such/file'":                             "a path can only be set in a config file",
		alert + "URL_ENV = 'KEY'":                                             "only a hand-written file",
		alert + "url = 'http://127.0.0.1/'\nca_file = 'key'":                  "only a hand-written file",
		alert + "url = 'http://127.0.0.1/'\nheaders.a_file = 'key'":           "only a hand-written file",
		alert + "url = 'http://127.0.0.1:9100/'":                              "where a printer takes its work",
		"manage = true":                                                       "belongs in a hand-written file",
		"[[token]]\nname = 'a'\nrole = 'admin'\nhash = 'sha256:00'":           "belongs in a hand-written file",
		"[[webhook]]\nurl = 'http://127.0.0.1/'\nsecret_file = 'no-such-key'": "only a hand-written file",
	} {
		_, err := Load(withManaged(t, text))
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "cannot read") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAManagedFileIsNoLink(t *testing.T) {
	src := withManaged(t, "[needs]")
	path := ManagedFile(filepath.Join(filepath.Dir(src.File), "data"))
	if err := os.Rename(path, path+".other"); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(path+".other", path); err != nil {
		t.Skipf("this user can make no link: %v", err)
	}
	if _, err := Load(src); !strings.Contains(fmt.Sprint(err), "managed.toml: cannot read the file") {
		t.Errorf("got %v", err)
	}
}

func TestFilesOnlyLeavesTheManagedLayerOut(t *testing.T) {
	src := withManaged(t, "[[device]]\nid = 'a'\nurl = 'push:'")
	equal(t, filepath.Base(mustLoad(t, src).Devices[0].File), "managed.toml")
	src.FilesOnly = true
	equal(t, len(mustLoad(t, src).Devices), 0)
}

func TestOnlyPlainLettersOfAHostMayChangeCase(t *testing.T) {
	stored := Destination("https://printer.example/a", nil)
	equal(t, Destination("HTTPS://PRINTER.example/a", nil) == stored, true)
	equal(t, Destination("https://prİnter.example/a", nil) == stored, false)
}
