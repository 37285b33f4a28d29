package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// DefaultFile is read, if it exists, when nothing names another file.
const DefaultFile = "/etc/siterelay/siterelay.toml"

const systemDataDir = "/var/lib/siterelay"

// Sources says where settings come from. A flag beats a variable, which beats a file.
type Sources struct {
	// File is the main file. Empty means SITERELAY_CONFIG, or else DefaultFile.
	File string
	// Flags holds values by dotted key, such as "listen" or "hub.nats". An empty one is not set.
	Flags map[string]string
	// Env looks up a variable. Nil means os.LookupEnv.
	Env func(string) (string, bool)
	// Edits holds texts by path, which are read in place of those files.
	Edits map[string]string
}

// MainFile gives the main file's path, whether or not it exists.
func (s Sources) MainFile() string { return cmp.Or(s.File, s.getenv("SITERELAY_CONFIG"), DefaultFile) }

func (s Sources) getenv(name string) string {
	if s.Env == nil {
		return os.Getenv(name)
	}
	value, _ := s.Env(name)
	return value
}

// loader gathers settings, and every mistake in them.
type loader struct {
	Sources
	mistakes
	schemas map[reflect.Type][]field
	// setAt says where each single key was last set, and entries where each [[table]] stands.
	setAt   map[string]place
	entries map[string][]place
	// needed, if set, matches the only lines that must be valid TOML.
	needed *regexp.Regexp
	doubts []mistake
	// variables holds the names that were looked up, and fetched the options that came from KEY_file or KEY_env, by table.
	variables map[string]bool
	fetched   map[place][]string
}

func (l *loader) getenv(name string) string {
	l.variables[name] = true
	return l.Sources.getenv(name)
}

func newLoader(src Sources) (*loader, *Config) {
	l := &loader{Sources: src, schemas: map[reflect.Type][]field{}, setAt: map[string]place{}, entries: map[string][]place{}}
	l.variables, l.fetched = map[string]bool{}, map[place][]string{}
	c := &Config{Site: siteFromHost(), DataDir: defaultDataDir(src)}
	l.setDefaults(reflect.ValueOf(c).Elem())
	return l, c
}

// Default is the config of a gateway that has no file, variable or flag.
func Default() *Config {
	_, c := newLoader(Sources{})
	return c
}

// Load reads and checks every setting. Its error lists all mistakes, one a line, and holds no secret.
func Load(src Sources) (*Config, error) {
	l, c := newLoader(src)
	documents := l.readDocuments()
	root := reflect.ValueOf(c).Elem()
	if err := l.err(); err != nil {
		return nil, err // With a file unread, whatever refers to it would look wrong too.
	}
	for _, doc := range documents {
		c.Files = append(c.Files, doc.path)
		l.bindTable(root, doc.table, place{doc: doc})
	}
	l.override(root, "")
	for _, key := range slices.Sorted(maps.Keys(src.Flags)) {
		if _, used := l.setAt[key]; !used && src.Flags[key] != "" {
			l.fail(place{source: commandLine, path: key}, "unknown key")
		}
	}
	l.check(c)
	if err := l.err(); err != nil {
		return nil, err
	}
	l.checkVariables()
	l.checkUnused(c)
	for _, doubt := range l.doubts {
		c.Warnings = append(c.Warnings, doubt.String())
	}
	return c, nil
}

// CheckText gives the mistakes that a file would have if it were the whole config, with no variable overriding it.
func CheckText(path, text string) error {
	l, c := newLoader(Sources{})
	for _, doc := range l.parse([]*document{{path: path, text: []byte(text)}}) {
		l.bindTable(reflect.ValueOf(c).Elem(), doc.table, place{doc: doc})
	}
	l.check(c)
	return l.err()
}

// A line with a NUL is in an encoding that hides what it says.
var dataDirLine = regexp.MustCompile(`(?i).*(data_dir|\x00).*\n?`)

// DataDir gives the data folder alone. It reads no secret and overlooks mistakes in other lines, so
// that a running gateway can be asked, and a token revoked, while someone edits the config.
func DataDir(src Sources) (string, error) {
	const key = "data_dir"
	if dir := cmp.Or(src.Flags[key], src.getenv(variableFor(key))); dir != "" {
		if err := checkPath(dir); err != nil {
			return "", fmt.Errorf("%s: %w", key, err)
		}
		return dir, nil
	}
	c, err := loadOnly(src, key, dataDirLine)
	return c.DataDir, err
}

// Zone gives the site's time zone alone, as DataDir does the data folder.
func Zone(src Sources) (*time.Location, error) {
	c, err := loadOnly(src, "hours", nil)
	return c.Hours.Zone(), err
}

func loadOnly(src Sources, key string, needed *regexp.Regexp) (*Config, error) {
	l, c := newLoader(src)
	l.needed = needed
	for _, doc := range l.readDocuments() {
		maps.DeleteFunc(doc.table, func(name string, _ any) bool { return !strings.EqualFold(name, key) })
		l.bindTable(reflect.ValueOf(c).Elem(), doc.table, place{doc: doc})
	}
	return c, l.err()
}

const variablePrefix = "SITERELAY_"

func variableFor(key string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

// override applies variables and flags to every key that is not in a [[table]] or in [hours].
func (l *loader) override(table reflect.Value, prefix string) {
	for _, f := range l.fields(table.Type()) {
		key, target := prefix+f.name, table.FieldByIndex(f.index)
		switch f.shape {
		case section:
			l.override(target, key+".")
		case secret:
			l.overrideKey(target, f, key+fileSuffix, fileSuffix)
			l.overrideKey(target, f, key, "")
		case single, list:
			l.overrideKey(target, f, key, "")
		}
	}
}

func (l *loader) overrideKey(target reflect.Value, f field, key, suffix string) {
	text, at := l.getenv(variableFor(key)), place{source: variableFor(key), path: key}
	if l.Flags[key] != "" {
		text, at.source = l.Flags[key], commandLine
	}
	if text != "" {
		if earlier := l.setAt[key]; earlier.source == variableFor(key+fileSuffix) && at.source != commandLine {
			l.warn(earlier, "is not used, since %s is set too", at.source)
		}
		l.setAt[strings.TrimSuffix(key, suffix)] = at
		l.bindValue(target, f, suffix, f.fromText(text), at)
	}
}

var notInSiteName = regexp.MustCompile(`[^a-z0-9_-]+`)

func siteFromHost() string {
	host, _ := os.Hostname() // With none, the name below serves.
	return siteName(host)
}

func siteName(host string) string {
	name, _, _ := strings.Cut(strings.ToLower(host), ".")
	name = strings.Trim(notInSiteName.ReplaceAllString(name, "-"), "-_")
	if name = name[:min(len(name), 64)]; !validSite(name) {
		return "gateway"
	}
	return name
}

func defaultDataDir(src Sources) string {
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
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
