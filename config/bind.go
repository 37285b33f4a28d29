package config

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"siterelay/relay/lazy"
)

// bindDocument lays a file's settings over those that c has.
func (l *loader) bindDocument(c *Config, doc *document) {
	l.bindTable(reflect.ValueOf(c).Elem(), doc.table, position{doc: doc})
}

// asTable reports a value that is no table, and gives nil for it.
func (l *loader) asTable(value any, at position) map[string]any {
	table, ok := value.(map[string]any)
	if !ok {
		l.fail(at, "must be a table, written [%s] or { key = value }", at.keyName())
	}
	return table
}

// bindTable copies a parsed table into a struct.
func (l *loader) bindTable(target reflect.Value, table map[string]any, at position) {
	fields := l.fields(target.Type())
	// given has each field's key as it was spelt.
	given := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		name := strings.ToLower(key)
		i := slices.IndexFunc(fields, func(f field) bool { return slices.Contains(f.names(), name) })
		if i < 0 {
			l.failUnknownKey(key, fields, at)
			continue
		}
		f := fields[i]
		if at.isRemote() && !f.remote {
			l.failClosedKey(f, table[key], at.key(name))
			continue
		}
		if other, twice := given[f.name]; twice {
			l.fail(at.key(key), "%s is set too; keep one of them", other)
			continue
		}
		given[f.name] = key
		if inEntry := strings.Contains(at.path, "["); !inEntry {
			l.setAt[joinKey(at.path, f.name)] = at.key(name)
		}
		if f.inherits {
			l.ownValue[at.key(f.name)] = true
		}
		suffix := strings.TrimPrefix(name, f.name)
		l.bindValue(target.FieldByIndex(f.index), f, suffix, table[key], at.key(name))
		if l.failed[at.key(name)] {
			// After an error in url_file, url must not be reported as missing too.
			l.suppress(at.key(f.name))
		}
	}
	for _, f := range fields {
		if f.required && target.FieldByIndex(f.index).IsZero() {
			l.fail(at.key(f.name), "is required")
		}
	}
}

// failUnknownKey reports an unknown key, with the likely spelling or the table that it belongs in.
func (l *loader) failUnknownKey(key string, fields []field, at position) {
	var known []string
	for _, f := range fields {
		known = append(known, f.names()...)
	}
	if table := l.rightTableFor(strings.ToLower(key)); table != "" && suggest(key, known) == "" {
		l.fail(at.key(key), "unknown key here; it belongs %s", table)
		return
	}
	suggestion := l.failUnknown(at.key(key), "unknown key", key, known)
	if suggestion != "" {
		l.suppress(at.key(suggestion))
	}
}

// rightTableFor says where a key belongs, or gives "" unless there is exactly one such place.
func (l *loader) rightTableFor(key string) string {
	root := reflect.TypeFor[Config]()
	var sections []string
	for _, f := range l.fields(root) {
		if f.name == key && !f.shape.isTable() {
			return "at the top of the file, before the first [table]"
		}
		if f.shape != shapeSection {
			continue
		}
		inner := l.fields(root.FieldByIndex(f.index).Type)
		if slices.ContainsFunc(inner, func(in field) bool { return in.name == key }) {
			sections = append(sections, "under ["+f.name+"]")
		}
	}
	if len(sections) != 1 {
		return ""
	}
	return sections[0]
}

func (l *loader) bindValue(target reflect.Value, f field, suffix string, value any, at position) {
	switch f.shape {
	case shapeSection:
		l.bindTable(target, l.asTable(value, at), at)
	case shapeEntries:
		l.bindEntries(target, value, at)
	case shapeOptions:
		target.Set(reflect.ValueOf(l.readOptions(l.asTable(value, at), at)))
	case shapeHeaders:
		target.Set(reflect.ValueOf(l.readHeaders(l.asTable(value, at), at)))
	case shapeFields:
		target.Set(reflect.ValueOf(l.readFields(l.asTable(value, at), at)))
	case shapeHours:
		target.Set(reflect.ValueOf(l.readHours(l.asTable(value, at), at)))
	case shapeNeeds:
		target.Set(reflect.ValueOf(l.readNeeds(value, at)))
	case shapeList:
		l.bindList(target, f, value, at)
	default:
		l.bindSingle(target, f, suffix, value, at)
	}
}

// bindList replaces the list that an earlier file or the default gave.
func (l *loader) bindList(target reflect.Value, f field, value any, at position) {
	items := asList(value)
	if f.takesCommas {
		items = splitAtCommas(items)
	}
	if len(items) == 0 && f.isLimit {
		l.fail(at, "%v", errEmptyLimit)
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	f.required = true // No item may be empty.
	for i, item := range items {
		l.bindSingle(target.Index(i), f, "", item, at.index(i))
	}
}

// asList lets one value stand for a list of one.
func asList(value any) []any {
	if items, ok := value.([]any); ok {
		return items
	}
	return []any{value}
}

func splitAtCommas(items []any) []any {
	var split []any
	for _, item := range items {
		text, isText := item.(string)
		if !isText {
			split = append(split, item)
			continue
		}
		for part := range strings.SplitSeq(strings.Trim(text, ", "), ",") {
			split = append(split, part)
		}
	}
	return split
}

// bindEntries appends, so that the [[tables]] of all files add up.
func (l *loader) bindEntries(target reflect.Value, value any, at position) {
	items, ok := value.([]any)
	if !ok {
		l.fail(at, "write each one under its own [[%s]], with double brackets", at.path)
	}
	for i, item := range items {
		if at.doc.setAside[at.index(i).path] {
			continue
		}
		table := l.asTable(item, at.index(i))
		if table == nil {
			continue
		}
		entry := reflect.New(target.Type().Elem()).Elem()
		l.setDefaults(entry)
		l.bindTable(entry, table, at.index(i))
		target.Set(reflect.Append(target, entry))
		l.entryAt[at.path] = append(l.entryAt[at.path], at.index(i))
	}
}

var zonelessTime = lazy.Regexp(`[T ][\d:.]+$`)

func (l *loader) bindSingle(target reflect.Value, f field, suffix string, value any, at position) {
	if err := l.setSingle(target, f, suffix, value, at); err != nil {
		l.fail(at, "%v", err)
	}
}

func (l *loader) setSingle(target reflect.Value, f field, suffix string, value any, at position) error {
	text, err := l.resolve(suffix, value, at)
	if err != nil {
		return err
	}
	if target.Kind() == reflect.String {
		if err := l.checkLiteral(value, at); err != nil {
			return err
		}
	}
	if f.isPath {
		if text == "" {
			return nil // The default, or an earlier file's path, stays.
		}
		if err := checkPath(text); err != nil {
			return err
		}
		text = at.relative(text)
	}
	if target.Type() == reflect.TypeFor[time.Time]() && zonelessTime.MatchString(text) {
		l.warn(at, `has no time zone, and is read as UTC; add "Z", or an offset such as "+01:00"`)
	}
	return f.set(target, text)
}

// checkLiteral finds text that would not be read as it is written, such as 2.10 without quotes, which is 2.1.
func (l *loader) checkLiteral(value any, at position) error {
	switch v := value.(type) {
	case string:
		l.warnOfPlaceholder(v, at)
	case int64, float64:
		if text, _ := asText(v); at.doc != nil && at.doc.spelling(at.path) != text {
			return errors.New(`would lose its spelling as a number; put it in quotes, as in key = "text"`)
		}
	}
	return nil
}

var shellPrefix = lazy.Regexp(`^(~(/|$)|\$\{?[A-Z_]+\}?(/|$))`)

// checkPath keeps a folder named "~" or "$HOME" from being made.
func checkPath(path string) error {
	if shellPrefix.MatchString(path) {
		return errors.New(`"~" and variables are not filled in here; write the whole path`)
	}
	return nil
}
