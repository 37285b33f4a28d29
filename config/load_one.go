package config

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"siterelay/relay/lazy"
)

// Some commands need one key only. They must work for someone who cannot read the secrets, and while the config has a mistake.

// dataDirLine also matches a line with a NUL: that is in an unknown encoding, and so might set data_dir.
var dataDirLine = lazy.Regexp(`(?i).*(data_dir|\x00).*\n?`)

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
	if err != nil || c.Hours.asWritten != nil || src.FilesOnly {
		return c.Hours.Zone(), err
	}
	dir, err := DataDir(src)
	if err != nil {
		return c.Hours.Zone(), err
	}
	l, _ := newLoader(src)
	l.readFiles()
	if _, doc := l.readManaged(dir); doc != nil {
		l.bindOnly(c, doc, "hours")
	}
	c.hub.hubSource = l.readHub(dir)
	for _, doc := range l.parseHub(c.HubDocuments()) {
		l.bindOnly(c, doc, "hours")
	}
	return c.Hours.Zone(), l.err()
}

// loadOnly binds one top-level key. With needed, only the lines that it matches must be valid TOML.
func loadOnly(src Sources, key string, needed *lazy.Pattern) (*Config, error) {
	l, c := newLoader(src)
	l.neededLines = needed
	for _, doc := range l.readDocuments() {
		l.bindOnly(c, doc, key)
	}
	return c, l.err()
}

func (l *loader) bindOnly(c *Config, doc *document, key string) {
	maps.DeleteFunc(doc.table, func(name string, _ any) bool { return !strings.EqualFold(name, key) })
	l.bindDocument(c, doc)
}
