package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The endings of a key whose value is kept somewhere else.
const (
	fileSuffix = "_file"
	envSuffix  = "_env"
)

func (l *loader) table(value any, at place) map[string]any {
	table, ok := value.(map[string]any)
	if !ok {
		l.fail(at, "must be a table, written [%s] or { key = value }", indexes.ReplaceAllString(at.path, ""))
	}
	return table
}

// bindTable copies a parsed table into a struct.
func (l *loader) bindTable(target reflect.Value, table map[string]any, at place) {
	fields := l.fields(target.Type())
	given := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		name := strings.ToLower(key)
		i := slices.IndexFunc(fields, func(f field) bool { return slices.Contains(f.names(), name) })
		if i < 0 {
			l.failKey(key, fields, at)
			continue
		}
		f := fields[i]
		if other, twice := given[f.name]; twice {
			l.fail(at.key(key), "%s is set too; keep one of them", other)
			continue
		}
		given[f.name] = key
		if !strings.Contains(at.path, "[") {
			l.setAt[joinKey(at.path, f.name)] = at.key(name)
		}
		l.bindValue(target.FieldByIndex(f.index), f, name[len(f.name):], table[key], at.key(name))
		if l.failed[at.key(name)] {
			l.excuse(at.key(f.name))
		}
	}
	for _, f := range fields {
		if f.required && target.FieldByIndex(f.index).IsZero() {
			l.fail(at.key(f.name), "is required")
		}
	}
}

// failKey reports an unknown key, with the likely spelling or the table that it belongs in.
func (l *loader) failKey(key string, fields []field, at place) {
	var known []string
	for _, f := range fields {
		known = append(known, f.names()...)
	}
	if home := l.homeOf(strings.ToLower(key)); home != "" && likely(key, known) == "" {
		l.fail(at.key(key), "unknown key here; it belongs %s", home)
	} else if guess := l.failUnknown(at.key(key), "unknown key", key, known); guess != "" {
		l.excuse(at.key(guess))
	}
}

func (l *loader) homeOf(key string) string {
	root := reflect.TypeFor[Config]()
	var homes []string
	for _, f := range l.fields(root) {
		if f.name == key && f.shape < section {
			return "at the top of the file, before the first [table]"
		}
		if f.shape == section && slices.ContainsFunc(l.fields(root.FieldByIndex(f.index).Type), func(in field) bool { return in.name == key }) {
			homes = append(homes, "under ["+f.name+"]")
		}
	}
	if len(homes) != 1 {
		return ""
	}
	return homes[0]
}

func (l *loader) bindValue(target reflect.Value, f field, suffix string, value any, at place) {
	switch f.shape {
	case section:
		l.bindTable(target, l.table(value, at), at)
	case entries:
		l.bindEntries(target, value, at)
	case options:
		target.Set(reflect.ValueOf(l.readOptions(l.table(value, at), at)))
	case hours:
		target.Set(reflect.ValueOf(l.readHours(l.table(value, at), at)))
	case list:
		items := asList(value)
		if len(items) == 0 && f.limit {
			l.fail(at, "%v", errEmptyLimit)
		}
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		f.required = true
		for i, item := range items {
			l.bindSingle(target.Index(i), f, "", item, at.index(i))
		}
	default:
		l.bindSingle(target, f, suffix, value, at)
	}
}

// asList lets one value stand for a list of one.
func asList(value any) []any {
	if items, ok := value.([]any); ok {
		return items
	}
	return []any{value}
}

// bindEntries appends, so that the [[tables]] of all files add up.
func (l *loader) bindEntries(target reflect.Value, value any, at place) {
	items, ok := value.([]any)
	if !ok {
		l.fail(at, "write each one under its own [[%s]], with double brackets", at.path)
	}
	for i, item := range items {
		table := l.table(item, at.index(i))
		if table == nil {
			continue
		}
		entry := reflect.New(target.Type().Elem()).Elem()
		l.setDefaults(entry)
		l.bindTable(entry, table, at.index(i))
		target.Set(reflect.Append(target, entry))
		l.entries[at.path] = append(l.entries[at.path], at.index(i))
	}
}

var zonelessTime = regexp.MustCompile(`[T ][\d:.]+$`)

func (l *loader) bindSingle(target reflect.Value, f field, suffix string, value any, at place) {
	text, err := l.resolve(suffix, value, at)
	if err == nil && target.Kind() == reflect.String {
		err = l.checkLiteral(value, at)
	}
	if err == nil && f.path {
		if text == "" {
			return
		}
		err = checkPath(text)
		text = at.relative(text)
	}
	if err == nil {
		err = f.set(target, text)
	}
	if target.Type() == reflect.TypeFor[time.Time]() && zonelessTime.MatchString(text) {
		l.warn(at, `has no time zone, and is read as UTC; add "Z", or an offset such as "+01:00"`)
	}
	if err != nil {
		l.fail(at, "%v", err)
	}
}

// checkLiteral finds text that would not be read as it is written, such as 2.10 without quotes, which is 2.1.
func (l *loader) checkLiteral(value any, at place) error {
	switch v := value.(type) {
	case string:
		l.checkPlaceholder(v, at)
	case int64, float64:
		if text, _ := asText(v); at.doc != nil && at.doc.spelling(at.path) != text {
			return errors.New(`would lose its spelling as a number; put it in quotes, as in key = "text"`)
		}
	}
	return nil
}

// isNumericOption reports whether a driver reads an option as a number, which may then be spelt 115_200.
func isNumericOption(name string) bool {
	return name == "baud" || name == "version" || name == "key_version"
}

var forAShell = regexp.MustCompile(`^(~(/|$)|\$\{?[A-Z_]+\}?(/|$))`)

// checkPath keeps a folder named "~" or "$HOME" from being made.
func checkPath(path string) error {
	if forAShell.MatchString(path) {
		return errors.New(`"~" and variables are not filled in here; write the whole path`)
	}
	return nil
}

// relative reads a path as its file's author means it.
func (p place) relative(path string) string {
	if p.doc == nil || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(p.doc.path), path)
}

// resolve gives a value as text, fetched from the file or variable that it names if the key has that suffix.
// Its errors do not repeat the name, in case the secret itself was put there.
func (l *loader) resolve(suffix string, value any, at place) (string, error) {
	text, err := asText(value)
	if err != nil || suffix == "" {
		return text, err
	}
	if suffix == envSuffix {
		if text = strings.TrimSpace(l.getenv(text)); text == "" {
			return "", errors.New("the variable is not set")
		}
		return text, nil
	}
	content, err := readText(at.relative(text), maxSecretBytes)
	if err != nil && !filepath.IsAbs(text) {
		return "", fmt.Errorf("%w (a relative path starts at %s)", err, at.relative("."))
	}
	if text = strings.TrimSpace(string(content)); err == nil && text == "" {
		return "", errors.New("the file is empty")
	}
	return text, err
}

func (l *loader) readOptions(table map[string]any, at place) map[string]string {
	values := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		name, suffix := strings.ToLower(key), ""
		for _, s := range []string{fileSuffix, envSuffix} {
			if strings.HasSuffix(name, s) {
				suffix = s
			}
		}
		name = strings.TrimSuffix(name, suffix)
		text, err := l.resolve(suffix, table[key], at)
		if err == nil && !isNumericOption(name) {
			err = l.checkLiteral(table[key], at.key(key))
		}
		if suffix != "" {
			l.fetched[at] = append(l.fetched[at], name)
		}
		if _, twice := values[name]; twice {
			err = fmt.Errorf("%s is set twice; keep one of them", name)
		}
		if err != nil {
			l.fail(at.key(key), "%v", err)
			l.excuse(at)
		}
		values[name] = text
	}
	return values
}
