package settings

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"siterelay/config"
	"siterelay/config/edit"
)

// table is keys as they are written, in lower case but for the headings of fields.
type table = map[string]any

// entry is what a layer sets as a whole, such as one device or the hours.
type entry struct {
	id config.EntryID
	// keys is nil for an entry that nothing sets.
	keys table
	place
}

// place is the file that sets an entry. It is zero for the managed file.
type place struct {
	file  string
	isHub bool
}

func (p place) isManaged() bool { return p == place{} }

// String names the entry in a message.
func (e entry) String() string {
	if name := config.NameOf(e.id.Table, e.keys); name != "" {
		return fmt.Sprintf("the %s %.70q", e.id.Table, name)
	}
	if e.id.Name != "" {
		return fmt.Sprintf("the %s %.70q", e.id.Table, e.id.Name)
	}
	return "the table of " + e.id.Table
}

// entriesOf lists the entries among a file's values.
func entriesOf(values table, at place) []entry {
	var list []entry
	for _, name := range config.EntryTables() {
		for _, item := range itemsOf(values, name) {
			if keys, ok := item.(table); ok && !config.SetsNothing(name, keys) {
				list = append(list, entry{id: config.IDFor(name, config.NameOf(name, keys)), keys: keys, place: at})
			}
		}
	}
	return list
}

func itemsOf(values table, name string) []any {
	if name == config.HeartbeatTable {
		keys := maps.Clone(values)
		maps.DeleteFunc(keys, func(key string, _ any) bool { return config.TableOf(key) != name })
		if len(keys) == 0 {
			return nil
		}
		return []any{keys}
	}
	if items, isList := values[name].([]any); isList {
		return items
	}
	return []any{values[name]}
}

func entriesIn(doc config.Document, at place) ([]entry, error) {
	values, err := edit.Values(doc.Path, doc.Text)
	return entriesOf(values, at), err
}

// handWritten lists the entries of the hand-written files in force.
func handWritten(cfg *config.Config) ([]entry, error) {
	var list []entry
	for _, doc := range cfg.Documents() {
		if doc.Managed {
			continue
		}
		entries, err := entriesIn(doc, place{file: fileName(cfg, doc.Path)})
		if err != nil {
			return nil, err
		}
		list = append(list, entries...)
	}
	return list, nil
}

// fromHub lists the hub's entries that are in force.
func fromHub(cfg *config.Config) ([]entry, error) {
	var list []entry
	for _, doc := range cfg.HubDocuments() {
		entries, err := entriesIn(doc, place{file: strings.TrimPrefix(doc.Path, config.HubFolder), isHub: true})
		if err != nil {
			return nil, err
		}
		list = append(list, entries...)
	}
	return slices.DeleteFunc(list, func(e entry) bool { return cfg.HubSetAside(e.id) }), nil
}

// fixed lists the entries in force that the dashboard cannot change.
func fixed(cfg *config.Config) ([]entry, error) {
	written, err := handWritten(cfg)
	if err != nil {
		return nil, err
	}
	sent, err := fromHub(cfg)
	return append(written, sent...), err
}

// fileName gives a hand-written file's path from the main file's folder, such as "conf.d/devices.toml".
func fileName(cfg *config.Config, path string) string {
	name, err := filepath.Rel(filepath.Dir(cfg.Sources().MainFile()), path)
	if err != nil {
		return filepath.Base(path)
	}
	return filepath.ToSlash(name)
}

// inForce lists the entries of a config. Of two files that both set the hours or the needs, the later counts.
func inForce(cfg *config.Config) ([]entry, error) {
	list, err := fixed(cfg)
	if err != nil {
		return nil, err
	}
	managed, err := entriesIn(cfg.ManagedDocument(), place{})
	managed = slices.DeleteFunc(managed, func(e entry) bool { return cfg.SetAside(e.id) })
	return append(list, managed...), err
}

// find gives the last entry with this id, or one with no keys.
func find(list []entry, id config.EntryID) entry {
	for _, e := range slices.Backward(list) {
		if e.id == id {
			return e
		}
	}
	return entry{id: id}
}

// replace puts an entry in the place of the one with its id, or else at the end. One with no keys is taken out.
func replace(list []entry, e entry) []entry {
	at := slices.IndexFunc(list, func(other entry) bool { return other.id == e.id })
	switch {
	case at < 0:
		return append(list, e)
	case e.keys == nil:
		return slices.Delete(list, at, at+1)
	}
	list[at] = e
	return list
}

// managedText writes the managed file.
func managedText(list []entry) string { return edit.ManagedHeading + entriesText(list) }

func entriesText(list []entry) string {
	var text strings.Builder
	for _, name := range config.EntryTables() {
		header, first := "[["+name+"]]", []string{"name", "type"}
		switch {
		case name == config.HeartbeatTable:
			header = ""
		case config.NameKey(name) == "":
			header = "[" + name + "]"
		case name == config.DeviceTable:
			first = edit.DeviceKeys()
		}
		for _, e := range list {
			if e.id.Table == name && e.keys != nil {
				text.WriteString(edit.Table(header, e.keys, first...))
			}
		}
	}
	return text.String()
}

// A path is a key of an entry, or a key inside its options or headers, such as "options.api_key".

// holderOf gives the table that holds a path's value, which is nil if there is none, and the key in it.
func holderOf(keys table, path string) (holder table, key string) {
	outer, inner, nested := strings.Cut(path, ".")
	if !nested {
		return keys, path
	}
	holder, _ = keys[outer].(table)
	return holder, inner
}

func valueAt(keys table, path string) (value any, found bool) {
	holder, key := holderOf(keys, path)
	value, found = holder[key]
	return value, found
}

func textAt(keys table, path string) string {
	value, _ := valueAt(keys, path)
	if value == nil {
		return ""
	}
	return strings.TrimSpace(fmt.Sprint(value))
}

// setAt leaves a path alone whose first key holds something other than a table. The config's checks report that.
func setAt(keys table, path string, value any) {
	if outer, _, nested := strings.Cut(path, "."); nested && keys[outer] == nil {
		keys[outer] = table{}
	}
	if holder, key := holderOf(keys, path); holder != nil {
		holder[key] = value
	}
}

// deleteAt also takes out a table that it leaves empty.
func deleteAt(keys table, path string) {
	holder, key := holderOf(keys, path)
	delete(holder, key)
	if outer, _, nested := strings.Cut(path, "."); nested && holder != nil && len(holder) == 0 {
		delete(keys, outer)
	}
}

// pathsOf lists an entry's paths in order.
func pathsOf(keys table) []string {
	var paths []string
	for key, value := range keys {
		inner, isTable := value.(table)
		if !isTable || key != "options" && key != "headers" {
			paths = append(paths, key)
			continue
		}
		for name := range inner {
			paths = append(paths, key+"."+name)
		}
	}
	slices.Sort(paths)
	return paths
}

// clone copies an entry's keys and the tables among them.
func clone(keys table) table {
	copied := maps.Clone(keys)
	for key, value := range keys {
		if inner, isTable := value.(table); isTable {
			copied[key] = clone(inner)
		}
	}
	return copied
}
