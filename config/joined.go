package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"siterelay/config/internal/files"
	"siterelay/relay/platform"
)

// "siterelay join" keeps what a hub gave it in one file of the data folder. That file stands for the site's name and
// its [uplink]. The name wins over any other, since the hub lets the gateway speak under no other.

// JoinedName is that file's name.
const JoinedName = "joined.json"

const joinedFormat = 1

// Joined is a gateway's place at a hub.
type Joined struct {
	Site     string `json:"site"`
	URL      string `json:"url"`
	Pin      string `json:"pin"`
	Stream   string `json:"stream,omitempty"`
	Password string `json:"password"`
	Manage   bool   `json:"manage"`
	MaxRole  string `json:"max_role"`
}

type joinedFile struct {
	Format int `json:"format"`
	Joined
}

// JoinedFile gives the absolute path of a data folder's joined file.
func JoinedFile(dataDir string) string { return absolute(filepath.Join(dataDir, JoinedName)) }

// Text is what the joined file holds.
func (j Joined) Text() string {
	text, _ := json.MarshalIndent(joinedFile{joinedFormat, j}, "", "  ") // Strings always encode.
	return string(text) + "\n"
}

// WithJoined gives the sources as they would be with j stored in a data folder. Nil stands for no joined file.
func (s Sources) WithJoined(dataDir string, j *Joined) Sources {
	edits := map[string]string{}
	maps.Copy(edits, s.Edits)
	edits[JoinedFile(dataDir)] = ""
	if j != nil {
		edits[JoinedFile(dataDir)] = j.Text()
	}
	s.Edits = edits
	return s
}

// ReadJoined gives nil for a data folder that has not joined a hub.
func ReadJoined(dataDir string) (*Joined, error) {
	path := JoinedFile(dataDir)
	text, err := readJoinedText(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	joined, err := parseJoined(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return joined, nil
}

var errJoinedDamaged = errors.New(`the file is damaged, and it holds the site's name and its credential for the hub. ` +
	`Restore a backup, or join again with a code from "siterelay sites add NAME --replace", or run "siterelay leave"`)

// readJoinedText gives nil if there is no file.
func readJoinedText(path string) ([]byte, error) {
	// For someone who may not look into the folder, the managed layer says what is left out.
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || platform.IsNotFolder(err) {
		return nil, nil
	}
	text, err := files.ReadPrivate(path, nil)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w; the data folder and its files must belong to the user who runs siterelay", err)
	}
	if err == nil && len(text) == 0 {
		err = errJoinedDamaged
	}
	return text, err
}

// parseJoined repeats nothing of the text in its error, since that holds a password.
func parseJoined(text []byte) (*Joined, error) {
	if len(text) == 0 {
		return nil, nil
	}
	var file joinedFile
	err := json.Unmarshal(text, &file)
	if file.Format > joinedFormat {
		return nil, fmt.Errorf("a newer siterelay wrote it, in format %d: upgrade this one", file.Format)
	}
	_, urlErr := checkFormat("nats_url", file.URL)
	hasCredential := validSite(file.Site) && file.Pin != "" && file.Password != ""
	if err != nil || urlErr != nil || file.Format != joinedFormat || !hasCredential || !slices.Contains(HubRoles(), file.MaxRole) {
		return nil, errJoinedDamaged
	}
	return &file.Joined, nil
}

// HubRoles lists what uplink.max_role may be.
func HubRoles() []string { return []string{"viewer", "operator", "admin"} }

// CheckSiteName says what a site's name must be, if this is none.
func CheckSiteName(name string) error {
	_, err := checkFormat("site", name)
	return err
}

// joinedLayer is what a load found of the joined file, and of the keys that compete with it.
type joinedLayer struct {
	// inForce is nil with no file, and with a hand-written uplink.url.
	inForce *Joined
	// handWritten says where each key of [uplink] is set by hand, by its dotted name.
	handWritten map[string]string
}

// Joined gives the place at a hub that is in force, or nil.
func (c *Config) Joined() *Joined { return c.joined.inForce }

// HandWrittenUplink says where a file, a variable or a flag sets each key of [uplink], by its dotted name.
func (c *Config) HandWrittenUplink() map[string]string { return c.joined.handWritten }

// bindJoined lays the joined file over c. A hand-written manage or max_role stays: the shop has the last word on those.
func (l *loader) bindJoined(c *Config) {
	c.joined.handWritten = map[string]string{}
	for key, at := range l.setAt {
		if strings.HasPrefix(key, "uplink.") && at.source != "default" {
			c.joined.handWritten[key] = at.String()
		}
	}
	if l.sources.FilesOnly {
		return
	}
	path := JoinedFile(cmp.Or(l.sources.ManagedDir, c.DataDir))
	joined, err := l.readJoined(path)
	if err != nil {
		l.fail(position{source: path}, "%v", err)
	}
	if joined == nil {
		return
	}
	if c.Uplink.URL != "" {
		l.warn(l.setAt["uplink.url"], `is used in place of the hub that this gateway joined as %q; "siterelay leave" forgets that one`, joined.Site)
		return
	}
	c.joined.inForce = joined
	c.Site = joined.Site
	c.Uplink.URL = joined.URL
	c.Uplink.Pin = joined.Pin
	c.Uplink.NATSAccess = NATSAccess{User: joined.Site, Password: Secret(joined.Password), Stream: cmp.Or(joined.Stream, c.Uplink.Stream)}
	if c.joined.handWritten["uplink.manage"] == "" {
		c.Uplink.Manage = joined.Manage
	}
	if c.joined.handWritten["uplink.max_role"] == "" {
		c.Uplink.MaxRole = joined.MaxRole
	}
}

// readJoined holds the file with the hand-written ones, so that only a reload brings in a change of it.
func (l *loader) readJoined(path string) (joined *Joined, err error) {
	var text []byte
	isKnown := false
	if held := l.sources.held; held != nil {
		text, isKnown = held.named[path]
	}
	if edited, isEdited := l.sources.Edits[path]; isEdited {
		text = []byte(edited)
	} else if !isKnown {
		text, err = readJoinedText(path)
	}
	if err != nil {
		return nil, err
	}
	if l.read.named == nil {
		l.read.named = map[string][]byte{}
	}
	l.read.named[path] = text
	return parseJoined(text)
}

// joinedSite gives the name that the data folder has from a hub, or "". A full load reports whatever goes wrong here.
func joinedSite(src Sources) string {
	dir, err := DataDir(src)
	if err != nil || src.FilesOnly {
		return ""
	}
	if joined, _ := ReadJoined(dir); joined != nil {
		return joined.Site
	}
	return ""
}
