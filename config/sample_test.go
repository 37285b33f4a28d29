package config

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// uncommented gives the sample config with the settings that start with prefix switched on.
func uncommented(t testing.TB, prefix string) string {
	t.Helper()
	text, err := os.ReadFile("../packaging/siterelay.toml")
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(`(?m)^`+prefix+`([\w-]+ = |\[)`).ReplaceAllString(string(text), "$1")
}

// eachKey visits every key that holds a value.
func eachKey(table reflect.Type, path string, visit func(path string, f field, t reflect.Type)) {
	for _, f := range fieldsOf(table) {
		switch t := table.FieldByIndex(f.index).Type; f.shape {
		case section:
			eachKey(t, f.name, visit)
		case entries:
			eachKey(t.Elem(), joinIndex(f.name, 0), visit)
		default:
			visit(joinKey(path, f.name), f, t)
		}
	}
}

func TestSampleShowsEveryDefault(t *testing.T) {
	defaults, sample := shown(t, loadText(t, "")), uncommented(t, "#")
	equal(t, shown(t, loadText(t, uncommented(t, "never"))), defaults)
	equal(t, shown(t, loadText(t, sample)), defaults)
	lines := indexLines([]byte(sample)).lines
	eachKey(reflect.TypeFor[Config](), "", func(path string, f field, _ reflect.Type) {
		if f.initial != "" && !strings.Contains(path, "[") && lines[path] == 0 {
			t.Errorf("the sample lacks %s", path)
		}
	})
}

func TestSampleExamplesLoad(t *testing.T) {
	c := mustLoad(t, sources(t, "a.toml", uncommented(t, "# ?"), "turn.secret", "x", "nats.secret", "x", "hook.secret", "x"))
	equal(t, []int{len(c.Devices), len(c.Groups), len(c.Alerts), len(c.Webhooks), len(c.Tokens)}, []int{3, 1, 1, 1, 1})
}

func TestEveryTagIsSound(t *testing.T) {
	eachKey(reflect.TypeFor[Config](), "", func(path string, f field, kind reflect.Type) {
		for _, bound := range []string{f.least, f.most} {
			if _, err := parse(kind, bound); bound != "" && err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		if _, err := checkForm(f.form, "\x00["); f.form != "" && f.form != "signing_secret" && err == nil {
			t.Errorf("%s: the form %q checks nothing", path, f.form)
		}
	})
}
