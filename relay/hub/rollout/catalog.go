package rollout

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

// The limits on a hub's files.
const (
	MaxFileBytes    = 1 << 20
	maxFiles        = 2000
	maxCatalogBytes = 16 << 20
	// maxWithdrawn is how many names of withdrawn files are remembered, for the sites that were off.
	maxWithdrawn = 5000
)

// Why a change is refused.
var (
	ErrNoFile  = errors.New("the hub has no config file of that name")
	ErrNoTrial = errors.New("no version of that file is on trial: all its sites have the same")
	ErrChanged = errors.New("the file has changed since you read it")
	ErrFull    = fmt.Errorf("a hub keeps at most %d config files, and %d MiB of them: withdraw some", maxFiles, maxCatalogBytes>>20)
)

// FieldError is a wrong value in a Request.
type FieldError struct{ Key, Message string }

func (e FieldError) Error() string { return e.Key + ": " + e.Message }

// version is a file's text and the sites that it is for.
type version struct {
	Text   string   `json:"text"`
	Digest string   `json:"digest"`
	Sites  []string `json:"sites"`
	// Stamp is when it was applied, promoted or gone back to, and By is by whom.
	Stamp int64  `json:"stamp"`
	By    string `json:"by"`
}

func (v *version) isFor(site string) bool {
	return v != nil && tokens.Scope{Sites: v.Sites}.MaySee(site)
}

func (v *version) size() int {
	if v == nil {
		return 0
	}
	return len(v.Text) + len(strings.Join(v.Sites, ""))
}

// file has one version, or two during a trial.
type file struct {
	Latest *version `json:"latest"`
	// First lists the only sites that get Latest during a trial. The others keep Before, which a new file lacks.
	First  []string `json:"first,omitempty"`
	Before *version `json:"before,omitempty"`
}

func (f file) onTrial() bool { return len(f.First) > 0 }

func (f file) holdsBack(site string) bool { return f.onTrial() && !slices.Contains(f.First, site) }

// versionFor gives nil if the site is not to have the file.
func (f file) versionFor(site string) *version {
	v := f.Latest
	if f.holdsBack(site) {
		v = f.Before
	}
	if !v.isFor(site) {
		return nil
	}
	return v
}

// catalog is all that admins have asked for. It never changes: each change gives a new one.
type catalog struct {
	Format int `json:"format"`
	// Stamp is the time of the last change, in Unix microseconds. It grows even if the clock is set back.
	Stamp int64           `json:"stamp"`
	Files map[string]file `json:"files"`
	// Withdrawn is oldest first. A hub takes from a site only a file that it knows, as one of its own or from here.
	Withdrawn []string `json:"withdrawn,omitempty"`
}

func (c *catalog) knows(name string) bool {
	_, found := c.Files[name]
	return found || slices.Contains(c.Withdrawn, name)
}

// wantedAt gives the files that a site is to have, by name.
func (c *catalog) wantedAt(site string) map[string]*version {
	wanted := map[string]*version{}
	for name, f := range c.Files {
		if v := f.versionFor(site); v != nil {
			wanted[name] = v
		}
	}
	return wanted
}

// without gives a catalog that knows nothing of a name.
func (c *catalog) without(name string, now time.Time) *catalog {
	next := &catalog{Format: catalogFormat, Stamp: max(c.Stamp+1, now.UnixMicro()), Files: map[string]file{}}
	maps.Copy(next.Files, c.Files)
	delete(next.Files, name)
	next.Withdrawn = slices.DeleteFunc(slices.Clone(c.Withdrawn), func(other string) bool { return other == name })
	return next
}

// with gives a catalog in which a file has this version, for all its sites or only for the first ones.
func (c *catalog) with(name string, latest version, first []string, now time.Time) *catalog {
	next := c.without(name, now)
	latest.Stamp = next.Stamp
	changed := file{Latest: &latest, First: first}
	switch old := c.Files[name]; {
	case len(first) == 0:
	case old.onTrial():
		changed.Before = old.Before
	default:
		changed.Before = old.Latest
	}
	next.Files[name] = changed
	return next
}

func (c *catalog) withdrawing(name string, now time.Time) *catalog {
	next := c.without(name, now)
	next.Withdrawn = append(next.Withdrawn, name)
	next.Withdrawn = next.Withdrawn[max(0, len(next.Withdrawn)-maxWithdrawn):]
	return next
}

func (c *catalog) isOverfull() bool {
	size := 0
	for _, f := range c.Files {
		size += f.Latest.size() + f.Before.size()
	}
	return len(c.Files) > maxFiles || size > maxCatalogBytes
}

// CheckName says why a file cannot have a name.
func CheckName(name string) error {
	unfit := func(r rune) bool { return !unicode.IsPrint(r) || r == '/' || r == '\\' }
	if name == "" || name[0] == '.' || len(name) > backhaul.MaxFileNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unfit) {
		return FieldError{"name", fmt.Sprintf("a file's name has 1 to %d bytes, no slash, and no dot in front", backhaul.MaxFileNameBytes)}
	}
	return nil
}

func checkPatterns(key string, patterns []string) error {
	if len(patterns) == 0 {
		return FieldError{key, `name the sites, as in north-*, or * for all`}
	}
	if err := (tokens.Scope{Role: tokens.Viewer, Sites: patterns}).Check(); err != nil {
		return FieldError{key, err.Error()}
	}
	return nil
}
