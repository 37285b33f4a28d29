package settings

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"siterelay/config"
	"siterelay/config/edit"
)

// FuzzBodyToConfig holds that a body gives one entry with the same keys, or a refusal, and never reads a file or a variable.
func FuzzBodyToConfig(f *testing.F) {
	for i, body := range []string{
		`{"timezone":"UTC","mon-fri":["9-17"],"2030-12-24":"closed"}`,
		`{"terminal":1,"printer":2.50,"other":1e3}`,
		`{"name":"a\"\n[[token]]","hours":{"closed":[]},"needs":{}}`,
		`{"type":"http","url_env":"A","headers":{"K_FILE":"a","b":null},"":true}`,
		`{"id":"a","url":"snmp://127.0.0.1?community=x&=","options":{"user_env":"A"},"fields":{"A.b":"\u0000","a.B":-0}}`,
	} {
		f.Add(uint8(i), []byte(body))
	}
	dir := f.TempDir()
	main := filepath.Join(dir, "siterelay.toml")
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		sent, err := parseKeys(body)
		if err != nil {
			return
		}
		e := entry{id: config.EntryID{Table: config.ManagedTables()[int(which)%len(config.ManagedTables())]}}
		e.keys, err = keepSecrets(e, nil, sent)
		if err != nil {
			t.Fatalf("a new entry has no secret to keep: %v", err)
		}
		text := managedText([]entry{e})
		values, err := edit.Values("managed.toml", text)
		if read := entriesOf(values, place{}); err != nil || len(values) != 1 || len(read) != 1 || !reflect.DeepEqual(read[0].keys, e.keys) {
			t.Fatalf("%#v is stored as %s, and read as %#v: %v", e.keys, text, values, err)
		}

		_, err = config.Load(config.Sources{
			File:  main,
			Flags: map[string]string{"data_dir": dir},
			Edits: map[string]string{main: "", config.ManagedFile(dir): text},
			Env: func(name string) (string, bool) {
				if !strings.HasPrefix(name, "SITERELAY_") && name != "HOME" && name != "XDG_STATE_HOME" {
					t.Errorf("it read the variable %q", name)
				}
				return "", false
			},
		})
		for _, problem := range config.ProblemsOf(err) {
			if strings.HasPrefix(problem.Message, "cannot read the file") {
				t.Errorf("it opened a file: %v", err)
			}
		}
		if err == nil {
			New(Options{}).show(e)
		}
	})
}
