package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// sources writes pairs of name and content into a new folder. The first is the main file.
func sources(t testing.TB, pairs ...string) Sources {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(pairs, 2) {
		path := filepath.Join(dir, pair[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pair[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Sources{File: filepath.Join(dir, pairs[0]), Env: env()}
}

func env(pairs ...string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		for pair := range slices.Chunk(pairs, 2) {
			if pair[0] == name {
				return pair[1], true
			}
		}
		return "", false
	}
}

func mustLoad(t testing.TB, src Sources) *Config {
	t.Helper()
	c, err := Load(src)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func loadText(t testing.TB, text string) *Config {
	t.Helper()
	return mustLoad(t, sources(t, "a.toml", text))
}

func shown(t testing.TB, c *Config) string {
	t.Helper()
	text, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func errorsIn(t *testing.T, src Sources) string {
	t.Helper()
	c, err := Load(src)
	if err == nil || c != nil {
		t.Fatal("loaded without a mistake")
	}
	return strings.ReplaceAll(err.Error(), filepath.Dir(src.File)+"/", "")
}

// eachKey visits every key that holds a value.
func eachKey(table reflect.Type, path string, visit func(path string, f field, t reflect.Type)) {
	for _, f := range fieldsOf(table) {
		switch t := table.FieldByIndex(f.index).Type; f.shape {
		case shapeSection:
			eachKey(t, f.name, visit)
		case shapeEntries:
			eachKey(t.Elem(), joinIndex(f.name, 0), visit)
		default:
			visit(joinKey(path, f.name), f, t)
		}
	}
}
