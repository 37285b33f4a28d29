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

func TestSampleShowsEveryDefault(t *testing.T) {
	defaults, sample := shown(t, loadText(t, "")), uncommented(t, "#")
	equal(t, shown(t, loadText(t, uncommented(t, "never"))), defaults)
	equal(t, shown(t, loadText(t, sample)), defaults)
	lines := indexLines([]byte(sample)).lines
	eachKey(reflect.TypeFor[Config](), "", func(path string, f field, _ reflect.Type) {
		if f.defaultText != "" && !strings.Contains(path, "[") && lines[path] == 0 {
			t.Errorf("the sample lacks %s", path)
		}
	})
}

func TestSampleExamplesLoad(t *testing.T) {
	c := mustLoad(t, sources(t, "a.toml", uncommented(t, "# ?"), "turn.secret", "x", "nats.secret", "x", "mqtt.secret", "x", "oidc.secret", "x", "hook.secret", "x", "backup.secret", "x"))
	equal(t, []int{len(c.Devices), len(c.Groups), len(c.Alerts), len(c.Webhooks), len(c.Tokens)}, []int{3, 1, 2, 1, 1})
}

func TestEveryTagIsValid(t *testing.T) {
	eachKey(reflect.TypeFor[Config](), "", func(path string, f field, kind reflect.Type) {
		for _, bound := range []string{f.min, f.max} {
			if _, err := parseValue(kind, bound); bound != "" && err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		if _, err := checkFormat(f.format, "\x00["); f.format != "" && f.format != "signing_secret" && err == nil {
			t.Errorf("%s: the form %q checks nothing", path, f.format)
		}
	})
}
