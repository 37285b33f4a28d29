package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"siterelay/config/internal/files"
	"siterelay/relay/lazy"
)

// Warnings names the input that is valid, but most likely does not do what was meant. None holds a secret.
func (c *Config) Warnings() []string {
	var lines []string
	for _, warning := range c.warnings {
		lines = append(lines, warning.Line)
	}
	if warning := c.capacityWarning(); warning != "" {
		return append(lines, warning)
	}
	return lines
}

// WarningsOf gives the warnings about one entry of the managed layer.
func (c *Config) WarningsOf(entry EntryID) []Problem {
	return slices.DeleteFunc(slices.Clone(c.warnings), func(p Problem) bool { return p.Entry != entry })
}

// UnusedGroups lists the groups that the config names, and that none of its devices is in.
// With no devices it lists none, since a hub's devices are in no config.
func (c *Config) UnusedGroups() []string {
	if len(c.Devices) == 0 {
		return nil
	}
	var named []string
	for _, group := range c.Groups {
		named = append(named, group.Name)
	}
	for _, alert := range c.Alerts {
		named = append(named, alert.Groups...)
	}
	slices.Sort(named)
	return slices.DeleteFunc(slices.Compact(named), func(name string) bool {
		return slices.ContainsFunc(c.Devices, func(d Device) bool { return strings.EqualFold(d.Group, name) })
	})
}

// misnamedDropIn matches a file that was likely meant to be read. Notepad adds ".txt" to a name, and hides it.
var misnamedDropIn = lazy.Regexp(`(?i)^[^.].*\.(toml\.txt|tml|conf|cfg|ini|ya?ml)$`)

func (l *loader) warnOfFiles(set files.Set) {
	for _, path := range set.Skipped {
		if misnamedDropIn.MatchString(filepath.Base(path)) {
			l.warn(position{source: path}, `is not read, since its name does not end in ".toml"`)
		}
	}
	for _, path := range set.Pending {
		l.warn(position{source: path}, "a command was stopped while saving, so the text in force is in %s; repeat that command before you edit the file", files.StagedPath(path))
	}
}

// warnOfUnknownVariables finds each SITERELAY_* variable that looks like a setting and sets nothing.
func (l *loader) warnOfUnknownVariables() {
	if l.sources.Env != nil {
		return // The caller's own variables cannot be listed.
	}
	known := slices.Sorted(maps.Keys(l.variablesRead))
	for _, pair := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(pair, "=")
		key, ours := strings.CutPrefix(strings.ToUpper(name), variablePrefix)
		if !ours || value == "" || l.variablesRead[name] || slices.Contains(commandVariables(), name) {
			continue
		}
		if guess := suggestVariable(key, known); guess != "" {
			l.warn(position{source: name}, "sets nothing; did you mean %s?", guess)
		} else if !strings.HasPrefix(key, "TEST_") {
			l.warn(position{source: name}, "sets nothing: no key has this variable, and [hours], [needs] and [[tables]] have none")
		}
	}
}

// commandVariables are read by commands, and are no keys.
func commandVariables() []string {
	return []string{"SITERELAY_CONFIG", "SITERELAY_URL", "SITERELAY_TOKEN", "SITERELAY_TOKEN_FILE", "SITERELAY_FINGERPRINT"}
}

// suggestVariable also finds a key whose table is left out, as in SITERELAY_MAX_SIZE.
func suggestVariable(key string, known []string) string {
	var keys []string
	for _, name := range known {
		if strings.HasSuffix(name, "_"+key) {
			return name
		}
		keys = append(keys, strings.TrimPrefix(name, variablePrefix))
	}
	if guess := suggest(key, keys); guess != "" {
		return variablePrefix + guess
	}
	return ""
}

var placeholder = lazy.Regexp(`\$\{\w+\}|^\$[A-Z][A-Z_]+$`)

func (l *loader) warnOfPlaceholder(text string, at position) {
	const message = "is taken as it is written: no variable is filled in"
	switch {
	case !placeholder.MatchString(text):
	case at.isRemote():
		l.warn(at, message)
	default:
		l.warn(at, message+"; a secret can come from KEY_env")
	}
}

// warnOfUnusedKeys finds keys that are set, and that nothing will read.
func (l *loader) warnOfUnusedKeys(c *Config) {
	if c.Uplink.URL == "" && c.Uplink.NATSAccess != Default().Uplink.NATSAccess {
		for _, key := range slices.Sorted(maps.Keys(l.setAt)) {
			if strings.HasPrefix(key, "uplink.") && key != "uplink.url" {
				l.warn(l.setAt[key], "there is no uplink.url, so nothing is sent to a hub")
				break
			}
		}
	}
	for i, a := range c.Alerts {
		l.warnOfUnusedAlertKeys(a, l.entryAt["alert"][i])
		l.warnOfFilters(c, a, l.entryAt["alert"][i])
	}
	for i, t := range c.Tokens {
		if slices.ContainsFunc(t.Sites, func(site string) bool { return strings.Contains(site, ",") }) {
			l.warn(l.entryAt["token"][i].key("sites"), `no site has a comma in its name; write several as ["a", "b"]`)
		}
	}
}

// warnOfUnusedChecks finds each check_before that has no opening to come before.
func (l *loader) warnOfUnusedChecks(c *Config) {
	const message = `is not used, since these hours never close; name the days, as in mon-fri = "09:00-17:30"`
	takenByGroup := false
	for i, group := range c.Groups {
		own := group.Hours.asWritten["check_before"] != nil
		switch {
		case group.Hours.checkBefore == 0:
		case !group.Hours.neverCloses():
			takenByGroup = takenByGroup || !own
		case own:
			l.warn(l.entryAt["group"][i].key("hours").key("check_before"), message)
		}
	}
	if c.Hours.checkBefore != 0 && c.Hours.neverCloses() && !takenByGroup {
		l.warn(l.setAt["hours"].key("check_before"), message)
	}
}
