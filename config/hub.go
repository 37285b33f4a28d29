package config

import (
	"os"
	"path/filepath"
)

// RosterName is the file in which a hub with NATS inside keeps its sites. Package broker writes it.
const RosterName = "roster.json"

// IsHub reports whether the config or its data folder shows it to be a hub's. A hub that has yet to start may show nothing.
func (c *Config) IsHub() bool {
	if c.Hub.NATS != "" || c.Hub.Address != "" || c.Hub.SitesListen != "" {
		return true
	}
	_, err := os.Stat(filepath.Join(c.DataDir, RosterName))
	return err == nil
}
