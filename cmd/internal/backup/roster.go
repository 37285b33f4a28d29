package backup

import (
	"encoding/json"

	"siterelay/config"
)

// streamFolder is where a hub with NATS inside keeps its stream, which the sites can fill again.
const streamFolder = "nats"

// roster is as much of a hub's list of sites as a restore goes by.
type roster struct {
	Authority string                     `json:"authority"`
	Sites     map[string]json.RawMessage `json:"sites"`
}

func parseRoster(text []byte) (parsed roster, ok bool) {
	err := json.Unmarshal(text, &parsed)
	return parsed, err == nil && parsed.Authority != "" && parsed.Sites != nil
}

// hasNewerRoster is true if this hub's own list has changed since the backup, which would let a removed site back in.
func (r *restoration) hasNewerRoster() bool {
	text, _ := readFile(r.data.path(config.RosterName))
	present, usable := parseRoster(text)
	backedUp, _ := parseRoster(r.Files[dataPrefix+config.RosterName])
	return usable && present.Authority == backedUp.Authority && r.changedSinceBackup(config.RosterName)
}

// hasEmptyRoster is true after a hub's first start.
func (r *restoration) hasEmptyRoster() bool {
	text, _ := readFile(r.data.path(config.RosterName))
	present, usable := parseRoster(text)
	return usable && len(present.Sites) == 0
}
