package config

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"siterelay/relay/lazy"
	"siterelay/relay/platform"
)

const systemDataDir = "/var/lib/siterelay"

// Default is the config of a gateway that has no file, variable or flag.
func Default() *Config {
	_, c := newLoader(Sources{})
	return c
}

// setDefaults applies the default tags of a struct and of its sections.
func (l *loader) setDefaults(table reflect.Value) {
	for _, f := range l.fields(table.Type()) {
		if f.shape == shapeSection {
			l.setDefaults(table.FieldByIndex(f.index))
		} else if f.defaultText != "" {
			l.bindValue(table.FieldByIndex(f.index), f, "", f.fromText(f.defaultText), position{source: "default", path: f.name})
		}
	}
}

// complete fills in the defaults that depend on other keys. Those that a driver gives are filled in by checkDevices.
func (c *Config) complete() {
	c.Site = cmp.Or(c.Site, siteFromHost())
	for i := range c.Alerts {
		alert := &c.Alerts[i]
		alert.Name = cmp.Or(alert.Name, alert.Type)
	}
	for i := range c.Groups {
		c.Hours.addGroup(&c.Groups[i])
	}
}

var notInSiteName = lazy.Regexp(`[^a-z0-9_-]+`)

func siteFromHost() string {
	host, _ := os.Hostname() // siteName has a name for a machine with none.
	return siteName(host)
}

func siteName(host string) string {
	name, _, _ := strings.Cut(strings.ToLower(host), ".")
	name = strings.Trim(notInSiteName.ReplaceAllString(name, "-"), "-_")
	name = name[:min(len(name), 64)]
	if !validSite(name) {
		return "gateway"
	}
	return name
}

func defaultDataDir(src Sources) string {
	if folder := platform.DefaultFolder(); folder != "" {
		return filepath.Join(folder, "data")
	}
	if os.Geteuid() == 0 || ownedByUs(systemDataDir) {
		return systemDataDir
	}
	if state := src.getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "siterelay")
	}
	if home := src.getenv("HOME"); home != "" {
		return filepath.Join(home, ".local", "state", "siterelay")
	}
	return systemDataDir
}

func ownedByUs(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil {
		return false
	}
	return platform.OwnerOf(info).UID == os.Geteuid()
}
