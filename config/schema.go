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
	shapeSingle  shape = iota
	shapeSecret        // a single value that may also come from KEY_file or KEY_env
	shapeList          // a list of texts
	shapeSection       // a [table]
	shapeEntries       // any number of [[table]]
	shapeOptions       // a table of a driver's own keys
	shapeHeaders       // a table of HTTP headers
	shapeFields        // a table of texts, by any heading
	shapeHours         // a table of opening hours
	shapeNeeds         // a table of counts, by kind of device
)

func (s shape) isTable() bool { return s >= shapeSection }

// field is one key, as the tags in config.go describe it.
type field struct {
	name string
	// index finds it in its struct, with FieldByIndex.
	index []int
	shape shape

	required, isPath, reloadable, isLimit, inherits bool
	// remote is true of a key that the hub or the dashboard may set.
	remote bool
	// takesCommas lets one text stand for several items of a list, none of which can have a comma.
	takesCommas           bool
	defaultText, min, max string
	oneOf                 []string
	format                string
}

func fieldsOf(table reflect.Type) []field {
	var fields []field
	remote := remoteKeys(table)
	for _, f := range reflect.VisibleFields(table) {
		name, rest, _ := strings.Cut(f.Tag.Get("key"), ",")
		if name == "" {
			continue
		}
		flags := strings.Split(rest, ",")
		fields = append(fields, field{
			name:        name,
			index:       f.Index,
			shape:       shapeOf(f.Type),
			required:    slices.Contains(flags, "required"),
			isPath:      slices.Contains(flags, "path"),
			reloadable:  slices.Contains(flags, "reload"),
			isLimit:     slices.Contains(flags, "limit"),
			inherits:    slices.Contains(flags, "inherits"),
			remote:      slices.Contains(remote, name),
			takesCommas: slices.Contains(flags, "commas"),
			defaultText: f.Tag.Get("default"),
			min:         f.Tag.Get("min"),
			max:         f.Tag.Get("max"),
			oneOf:       strings.Fields(f.Tag.Get("oneof")),
			format:      f.Tag.Get("format"),
		})
	}
	return fields
}

func shapeOf(t reflect.Type) shape {
	switch {
	case t == reflect.TypeFor[Hours]():
		return shapeHours
	case t == reflect.TypeFor[Needs]():
		return shapeNeeds
	case t == reflect.TypeFor[Headers]():
		return shapeHeaders
	case t == reflect.TypeFor[Fields]():
		return shapeFields
	case t == reflect.TypeFor[Secret]():
		return shapeSecret
	case t.Kind() == reflect.Map:
		return shapeOptions
	case t.Kind() == reflect.Struct && t != reflect.TypeFor[time.Time]():
		return shapeSection
	case t.Kind() != reflect.Slice:
		return shapeSingle
	case t.Elem().Kind() == reflect.Struct:
		return shapeEntries
	}
	return shapeList
}

// schema is a cache of fieldsOf, since a config may have 10,000 tables of one type.
type schema map[reflect.Type][]field

func (s schema) fields(table reflect.Type) []field {
	if s[table] == nil {
		s[table] = fieldsOf(table)
	}
	return s[table]
}

// names lists every spelling of the key.
func (f field) names() []string {
	if f.shape == shapeSecret {
		return []string{f.name, f.name + fileSuffix, f.name + envSuffix}
	}
	return []string{f.name}
}

// fromText reads a flag, variable or default, in which a list has commas.
func (f field) fromText(text string) any {
	if f.shape != shapeList {
		return text
	}
	var items []any
	for _, item := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
		items = append(items, item)
	}
	return items
}
