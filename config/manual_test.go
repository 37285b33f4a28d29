package config

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func manual(t *testing.T) (text string) {
	for _, page := range []string{"config", "alerts", "channels", "mail", "webhooks", "mqtt", "oidc", "hours-and-uptime", "trade"} {
		content, err := os.ReadFile("../packaging/docs/" + page + ".md")
		if err != nil {
			t.Fatal(err)
		}
		text += string(content)
	}
	return text
}

func TestManualHasEveryKeyWithItsDefault(t *testing.T) {
	rows := regexp.MustCompile(`(?m)^\|([^|]+)\|([^|]+)\|`).FindAllStringSubmatch(manual(t), -1)
	eachKey(reflect.TypeFor[Config](), "", func(path string, f field, _ reflect.Type) {
		if f.shape != shapeHours && f.shape != shapeNeeds && !slices.ContainsFunc(rows, func(row []string) bool {
			initial := strings.NewReplacer("`", "", " ", "").Replace(row[2])
			return strings.Contains(row[1], "`"+f.name+"`") && (f.defaultText == "" || f.defaultText == initial)
		}) {
			t.Errorf("the manual has no row for %s with the default %q", path, f.defaultText)
		}
	})
}

func TestManualExamplesLoad(t *testing.T) {
	var examples string
	for _, block := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(manual(t), -1) {
		examples += block[1]
	}
	files := []string{"a.toml", examples}
	for _, secret := range regexp.MustCompile(`(\w+)_file = "([\w-]+\.secret)"`).FindAllStringSubmatch(examples, -1) {
		switch secret[1] {
		case "url":
			files = append(files, secret[2], "https://chat.example/hunter2")
		case "token":
			files = append(files, secret[2], "hunter2"+strings.Repeat("0", 25)) // As long as PagerDuty's.
		default:
			files = append(files, secret[2], "hunter2")
		}
	}
	c := mustLoad(t, sources(t, files...))
	equal(t, c.Devices[0].Options, map[string]string{"community": "hunter2"})
	if text := shown(t, c); strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}
