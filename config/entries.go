package config

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// An entry is what one layer sets as a whole. No layer changes a part of another's, so no secret follows a changed address.

// The kinds of entry.
const (
	DeviceTable  = "device"
	AlertTable   = "alert"
	GroupTable   = "group"
	HoursTable   = "hours"
	NeedsTable   = "needs"
	WebhookTable = "webhook"
	TypingTable  = "typing"
	// HeartbeatTable is no table in a file, but the top-level keys that start with "heartbeat_".
	HeartbeatTable = "heartbeat"
)

// ManagedTables lists those that the dashboard changes, in the order in which they are written.
func ManagedTables() []string {
	return []string{HoursTable, NeedsTable, GroupTable, AlertTable, DeviceTable}
}

// EntryTables lists them all, in the order in which they are written.
func EntryTables() []string {
	return append([]string{HeartbeatTable, TypingTable, WebhookTable}, ManagedTables()...)
}

// TableOf gives the kind of entry that a top-level key in lower case belongs to, or "".
func TableOf(key string) string {
	if strings.HasPrefix(key, HeartbeatTable+"_") {
		return HeartbeatTable
	}
	if key != HeartbeatTable && slices.Contains(EntryTables(), key) {
		return key
	}
	return ""
}

// SetsNothing is true of a [typing] with no keys, as in the sample config. An empty [hours] or [needs] has a meaning.
func SetsNothing(table string, value any) bool {
	keys, isTable := value.(map[string]any)
	return table == TypingTable && isTable && len(keys) == 0
}

// MaxEntries is the most entries of a kind in one remote layer, or zero if something else bounds them.
func MaxEntries(table string) int {
	switch table {
	case AlertTable, WebhookTable:
		return 100
	case GroupTable:
		return 2000
	}
	return 0
}

// EntryID identifies an entry: one [[device]], say, or [hours].
type EntryID struct {
	Table string
	// Name is empty for a table that stands only once. It is in lower case where letter case does not count.
	Name string
}

// IDFor identifies the entry with this name, in any spelling that the config takes for the same.
func IDFor(table, name string) EntryID {
	name = strings.TrimSpace(name)
	if table != DeviceTable {
		name = strings.ReplaceAll(name, noBreakSpace, " ")
	}
	if table != DeviceTable && table != WebhookTable {
		name = strings.ToLower(name)
	}
	return EntryID{Table: table, Name: name}
}

// NameKey gives the key that names a table's entries, or "" for a table that stands only once.
func NameKey(table string) string {
	switch table {
	case DeviceTable:
		return "id"
	case AlertTable, GroupTable, WebhookTable:
		return "name"
	}
	return ""
}

// NameOf gives the name of an entry as it is written. An alert with none has its type's.
// A webhook with none goes by a short digest, since its URL is secret.
func NameOf(table string, keys map[string]any) string {
	if NameKey(table) == "" {
		return ""
	}
	name := textUnder(keys, NameKey(table))
	switch {
	case name != "":
	case table == AlertTable:
		return strings.ToLower(textUnder(keys, "type"))
	case table == WebhookTable:
		address := textUnder(keys, "url") + textUnder(keys, "url"+fileSuffix) + textUnder(keys, "url"+envSuffix)
		return fmt.Sprintf("unnamed %.4x", sha256.Sum256([]byte(address)))
	}
	return name
}

func textUnder(table map[string]any, name string) string {
	for key, value := range table {
		if strings.ToLower(key) == name {
			text, _ := asText(value) // A value that is no text is reported where it is bound.
			return text
		}
	}
	return ""
}

func quotedName(entry EntryID) string {
	if entry.Name == "" {
		return ""
	}
	return strconv.Quote(entry.Name) + " "
}

// eachEntry visits a document's entries, and the heartbeat once for each of its keys.
func (d *document) eachEntry(visit func(EntryID, position)) {
	for _, key := range slices.Sorted(maps.Keys(d.table)) {
		at := position{doc: d, path: strings.ToLower(key)}
		table := TableOf(at.path)
		if table == "" || SetsNothing(table, d.table[key]) {
			continue
		}
		if NameKey(table) == "" {
			visit(EntryID{Table: table}, at)
			continue
		}
		items, _ := d.table[key].([]any)
		for i, item := range items {
			if keys, ok := item.(map[string]any); ok {
				visit(IDFor(table, NameOf(table, keys)), at.index(i))
			}
		}
	}
}

// remoteEntry gives the entry of a remote layer that p lies in, and the key within it. Elsewhere the entry is zero.
func (p position) remoteEntry() (entry EntryID, key string) {
	if !p.isRemote() {
		return EntryID{}, p.keyName()
	}
	start, rest, _ := strings.Cut(p.path, ".")
	entry = p.doc.entries[start]
	if entry.Table == "" || entry.Table == HeartbeatTable {
		return entry, p.keyName()
	}
	return entry, position{path: rest}.keyName()
}
