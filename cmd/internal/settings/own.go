package settings

import (
	"maps"
	"slices"
	"strings"

	"siterelay/config"
	"siterelay/config/edit"
)

// A hub keeps a copy of a site's own config, for the gateway that replaces this one. The copy has each entry
// as it was written, also one that a hub may not send back. Of anything else it has only the name, in a [[missing]] table.

const (
	missingTable = "missing"
	tokenTable   = "token"
	readsLocal   = "it reads a file or a variable of the gateway"
)

// Missing is something of an earlier gateway's config that this one lacks.
type Missing struct {
	// Table is a kind of entry, "token", or another top-level key.
	Table  string `json:"table"`
	Name   string `json:"name,omitempty"`
	Reason string `json:"reason"`
	// Text is the entry itself, for someone to put into a hand-written file. It may hold secrets.
	Text string `json:"text,omitempty"`
}

func (m Missing) id() config.EntryID { return config.IDFor(m.Table, m.Name) }

// IsEntry is true of a device, an alert or the like, and false of a token or a setting of the machine.
func (m Missing) IsEntry() bool { return slices.Contains(config.EntryTables(), m.Table) }

// Site is what a gateway has of its own.
type Site struct {
	Config *config.Config
	// Tokens has the names of its tokens.
	Tokens []string
	// Missing is what it still lacks of the gateway before it.
	Missing []Missing
}

// Own gives the copy. It reads no file and no variable, so a secret from one is not in it.
func (s Site) Own() (string, error) {
	list, err := ownEntries(s.Config)
	if err != nil {
		return "", err
	}
	var kept []entry
	var missing []Missing
	for _, e := range list {
		if isHeartbeatOfVariable(s.Config, e) {
			missing = append(missing, Missing{Table: e.id.Table, Reason: readsLocal})
		} else {
			kept = append(kept, e)
		}
	}
	earlier, err := s.StillMissing()
	if err != nil {
		return "", err
	}
	for _, m := range slices.Concat(earlier, s.neverKept()) {
		values, _ := edit.Values("", m.Text) // What does not parse is only named.
		if entries := entriesOf(values, place{}); len(entries) > 0 {
			kept = append(kept, entries...)
		} else {
			missing = append(missing, m)
		}
	}
	var text strings.Builder
	text.WriteString(entriesText(kept))
	for _, m := range missing {
		text.WriteString(edit.Table("[["+missingTable+"]]", table{"table": m.Table, "name": m.Name, "reason": m.Reason}, "table", "name"))
	}
	return text.String(), nil
}

// ownEntries lists the entries that would be in force without the hub's.
func ownEntries(cfg *config.Config) ([]entry, error) {
	written, err := handWritten(cfg)
	if err != nil {
		return nil, err
	}
	managed, err := entriesIn(cfg.ManagedDocument(), place{})
	if err != nil {
		return nil, err
	}
	var list []entry
	indexOf := map[config.EntryID]int{}
	for _, e := range slices.Concat(written, managed) {
		at, seen := indexOf[e.id]
		switch {
		case !seen:
			indexOf[e.id] = len(list)
			list = append(list, e)
		case e.isManaged():
		case e.id.Table == config.TypingTable || e.id.Table == config.HeartbeatTable: // Files set these key by key.
			maps.Copy(list[at].keys, e.keys)
		default:
			list[at] = e
		}
	}
	heartbeat := config.EntryID{Table: config.HeartbeatTable}
	if _, seen := indexOf[heartbeat]; !seen && hasLocalHeartbeat(cfg) {
		list = append(list, entry{id: heartbeat, keys: table{}})
	}
	if cfg.FindByMAC {
		spellOutFindByMAC(list)
	}
	return list, nil
}

func hasLocalHeartbeat(cfg *config.Config) bool {
	return cfg.HeartbeatURL != "" && !cfg.RemoteHeartbeat
}

// isHeartbeatOfVariable is true if the heartbeat's address is not in the entry's text, nor named there.
func isHeartbeatOfVariable(cfg *config.Config, e entry) bool {
	isNamed := e.keys["heartbeat_url_file"] != nil || e.keys["heartbeat_url_env"] != nil
	return e.id.Table == config.HeartbeatTable && hasLocalHeartbeat(cfg) && !isNamed && textAt(e.keys, "heartbeat_url") != string(cfg.HeartbeatURL)
}

// spellOutFindByMAC writes the default into each device that it bears on, since the managed file has no default.
func spellOutFindByMAC(list []entry) {
	for _, e := range list {
		if e.id.Table == config.DeviceTable && e.keys["mac"] != nil && e.keys["find_by_mac"] == nil {
			e.keys["find_by_mac"] = true
		}
	}
}

// neverKept names the tokens, and the hand-written settings that the next gateway is likely to want too.
func (s Site) neverKept() []Missing {
	var list []Missing
	for _, name := range s.Tokens {
		list = append(list, Missing{Table: tokenTable, Name: name, Reason: "no token leaves its gateway"})
	}
	ofTheMachine := []string{"site", "data_dir", "listen", "ice_listen", "log_level", "log_format", "uplink"}
	for _, key := range handWrittenKeys(s.Config) {
		if config.TableOf(key) == "" && key != tokenTable && key != "find_by_mac" && !slices.Contains(ofTheMachine, key) {
			list = append(list, Missing{Table: key, Reason: "only a file on the gateway can set it"})
		}
	}
	return list
}

// handWrittenKeys lists the top-level keys that the files set. A table with no key sets nothing.
func handWrittenKeys(cfg *config.Config) []string {
	var keys []string
	for _, doc := range cfg.Documents() {
		values, _ := edit.Values(doc.Path, doc.Text) // The config has parsed it.
		for key, value := range values {
			if inner, isTable := value.(table); !doc.Managed && (!isTable || len(inner) > 0) {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// StillMissing gives those of Missing that the site has not got since.
func (s Site) StillMissing() ([]Missing, error) {
	if len(s.Missing) == 0 {
		return nil, nil
	}
	list, err := inForce(s.Config)
	if err != nil {
		return nil, err
	}
	has := map[config.EntryID]bool{{Table: config.HeartbeatTable}: s.Config.HeartbeatURL != ""}
	for _, e := range list {
		has[e.id] = has[e.id] || e.id.Table != config.HeartbeatTable
	}
	for _, m := range s.neverKept() {
		has[m.id()] = true
	}
	var missing []Missing
	for _, m := range s.Missing {
		if !has[m.id()] {
			missing = append(missing, m)
		}
		has[m.id()] = true
	}
	return missing, nil
}
