package config

import (
	"reflect"
	"slices"
	"strings"
	"time"
)

// shape is how a key is written in a file.
type shape int

const (
	single  shape = iota
	secret        // a single value that may also come from KEY_file or KEY_env
	list          // of text
	section       // [table]
	entries       // [[table]]
	options       // a driver's own keys
	hours
)

// field is one key, as the tags in config.go describe it.
type field struct {
	name                 string
	index                []int
	shape                shape
	required, path, live bool
	limit                bool
	initial, least, most string
	words                []string
	form                 string
}

func fieldsOf(table reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(table) {
		key := strings.Split(f.Tag.Get("key"), ",")
		if key[0] == "" {
			continue
		}
		fields = append(fields, field{
			name: key[0], index: f.Index, shape: shapeOf(f.Type),
			required: slices.Contains(key[1:], "required"), path: slices.Contains(key[1:], "path"), live: slices.Contains(key[1:], "live"),
			limit:   slices.Contains(key[1:], "limit"),
			initial: f.Tag.Get("default"), least: f.Tag.Get("min"), most: f.Tag.Get("max"),
			words: strings.Fields(f.Tag.Get("oneof")), form: f.Tag.Get("form"),
		})
	}
	return fields
}

func shapeOf(t reflect.Type) shape {
	switch {
	case t == reflect.TypeFor[Hours]():
		return hours
	case t == reflect.TypeFor[Secret]():
		return secret
	case t.Kind() == reflect.Map:
		return options
	case t.Kind() == reflect.Struct && t != reflect.TypeFor[time.Time]():
		return section
	case t.Kind() != reflect.Slice:
		return single
	case t.Elem().Kind() == reflect.Struct:
		return entries
	}
	return list
}

func (l *loader) fields(table reflect.Type) []field {
	if l.schemas[table] == nil {
		l.schemas[table] = fieldsOf(table)
	}
	return l.schemas[table]
}

// names lists every spelling of the key.
func (f field) names() []string {
	if f.shape == secret {
		return []string{f.name, f.name + fileSuffix, f.name + envSuffix}
	}
	return []string{f.name}
}

// fromText reads a flag, variable or default, in which a list has commas.
func (f field) fromText(text string) any {
	if f.shape != list {
		return text
	}
	var items []any
	for _, item := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
		items = append(items, item)
	}
	return items
}

func (l *loader) setDefaults(table reflect.Value) {
	for _, f := range l.fields(table.Type()) {
		if f.shape == section {
			l.setDefaults(table.FieldByIndex(f.index))
		} else if f.initial != "" {
			l.bindValue(table.FieldByIndex(f.index), f, "", f.fromText(f.initial), place{source: "default", path: f.name})
		}
	}
}
