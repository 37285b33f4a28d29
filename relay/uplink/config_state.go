package uplink

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"siterelay/relay/datafile"
	"siterelay/relay/internal/backhaul"
)

const (
	configStateName   = "hub-sync.json"
	configStateFormat = 1
)

// configState is what a gateway remembers of its hub beside the config itself. Its fields are as in a ConfigReport.
// It is a file, so that a gateway whose database is replaced does not count as a new one.
type configState struct {
	Format   int      `json:"format"`
	Site     string   `json:"site"`
	Gateway  string   `json:"gateway"`
	Replaced []string `json:"replaced,omitempty"`
	Stamp    int64    `json:"stamp,omitempty"`
}

// loadState reads the state, or stores a new one. In doubt the gateway is new, since a new one overwrites no copy.
func (m *ManagedConfig) loadState() (configState, error) {
	path := filepath.Join(m.options.Dir, configStateName)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return configState{}, err
	}
	if err == nil {
		var stored configState
		usable := json.Unmarshal(data, &stored) == nil && stored.Format == configStateFormat && stored.Gateway != ""
		if usable && stored.Site == m.options.Site {
			return stored, nil
		}
		if !usable {
			aside, err := datafile.SetAside(path)
			if err != nil {
				return configState{}, err
			}
			m.options.Log.Warn("a damaged file was set aside, so the hub gives back what this gateway lacks of its kept config", "file", aside)
		}
	}
	fresh := configState{Format: configStateFormat, Site: m.options.Site, Gateway: rand.Text()}
	return fresh, m.writeState(fresh)
}

func (m *ManagedConfig) writeState(state configState) error {
	return datafile.Write(filepath.Join(m.options.Dir, configStateName), backhaul.Encode(state))
}
