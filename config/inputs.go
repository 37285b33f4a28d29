package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"siterelay/config/internal/files"
)

// Inputs is what a config is made from, before anything is checked. A backup holds it.
type Inputs struct {
	// Texts has each hand-written file, by its absolute path.
	Texts map[string]string
	// Overrides has the settings that are in no file.
	Overrides []Override
}

// Override is a setting from a flag or a variable.
type Override struct {
	// Key is dotted, and may end in "_file".
	Key string
	// Value is text or a list of texts. A path is absolute.
	Value any
	// Source names where it comes from.
	Source string
}

// Sources gives where the config was loaded from.
func (c *Config) Sources() Sources { return c.sources }

// Variable looks a variable up as Load does.
func (s Sources) Variable(name string) string { return s.getenv(name) }

// ReadInputs fails only for a file that cannot be read. It overlooks mistakes, and reads no secret's file.
func ReadInputs(src Sources) (Inputs, error) {
	set := files.Read(files.Options{Main: absolute(src.MainFile()), Required: src.namedFile() != ""})
	var failures error
	for _, path := range slices.Sorted(maps.Keys(set.Errors)) {
		failures = errors.Join(failures, fmt.Errorf("%s: %w", path, set.Errors[path]))
	}
	inputs := Inputs{Texts: map[string]string{}, Overrides: overridesOf(src, reflect.TypeFor[Config](), "")}
	for _, file := range set.Files {
		inputs.Texts[file.Path] = string(file.Text)
	}
	return inputs, failures
}

// overridesOf follows the rules of loader.override.
func overridesOf(src Sources, table reflect.Type, prefix string) (list []Override) {
	for _, f := range fieldsOf(table) {
		key := prefix + f.name
		switch f.shape {
		case shapeSection:
			list = append(list, overridesOf(src, table.FieldByIndex(f.index).Type, key+".")...)
		case shapeSecret:
			found := overrideOf(src, f, key)
			if found == nil {
				found = overrideOf(src, field{isPath: true}, key+fileSuffix)
			}
			list = append(list, found...)
		case shapeSingle, shapeList:
			list = append(list, overrideOf(src, f, key)...)
		}
	}
	return list
}

// overrideOf gives one or none.
func overrideOf(src Sources, f field, key string) []Override {
	text := cmp.Or(src.Flags[key], src.getenv(variableFor(key)))
	if text == "" {
		return nil
	}
	source := variableFor(key)
	if src.Flags[key] != "" {
		source = "the " + commandLine
	}
	if f.isPath {
		text = absolute(text)
	}
	return []Override{{Key: key, Value: f.fromText(text), Source: source}}
}

func absolute(path string) string {
	whole, _ := filepath.Abs(path) // It fails only with no working folder, where the path leads nowhere.
	return cmp.Or(whole, path)
}

// Site gives the site's name alone, as DataDir does the data folder, and whether it is only the host's.
func Site(src Sources) (name string, fromHost bool) {
	if name := cmp.Or(joinedSite(src), src.Flags["site"], src.getenv(variableFor("site"))); name != "" {
		return name, false
	}
	l, c := newLoader(src)
	c.Site = ""
	for _, doc := range l.readDocuments() {
		maps.DeleteFunc(doc.table, func(key string, _ any) bool { return !strings.EqualFold(key, "site") })
		l.bindDocument(c, doc)
	}
	return cmp.Or(c.Site, siteFromHost()), c.Site == ""
}
