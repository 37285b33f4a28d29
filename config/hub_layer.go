package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"siterelay/config/internal/files"
)

// The hub's files are checked strictly when they arrive. If they are refused, hub_partial.go finds those that fit.
// Once stored they never make a load fail. What no longer fits is left out, and is a conflict that the hub hears of.

const (
	findByMACKey = "find_by_mac"
	// HubFolder starts the name of a hub's file in a message.
	HubFolder = "hub/"
	// maxOmissionRounds bounds the loads that leave single entries out, before the whole layer is.
	maxOmissionRounds = 4
)

// hubSource is the hub's files, as they were read or sent.
type hubSource struct {
	path  string
	files []HubFile
	// unusable says why the stored file gave no files.
	unusable error
	// isNew is true of files that are not yet stored, and so may be refused.
	isNew bool
}

// hubState is what a load made of the hub's files.
type hubState struct {
	hubSource
	// setAside has the entries that are not in force. With the zero EntryID, none is.
	setAside map[EntryID]bool
	// conflicts has a line for each entry that is not in force as it was sent.
	conflicts map[EntryID]string
}

// HubFiles gives the hub's files, in the order of their names.
func (c *Config) HubFiles() []HubFile { return c.hub.files }

// HubDocuments gives the hub's files under the names that messages give them, or none if they are left out whole.
func (c *Config) HubDocuments() []Document {
	if c.hub.setAside[EntryID{}] {
		return nil
	}
	var list []Document
	for _, file := range c.hub.files {
		list = append(list, Document{Path: HubFolder + file.Name, Text: withoutBOM(file.Text)})
	}
	return list
}

func withoutBOM(text string) string { return strings.TrimPrefix(text, "\ufeff") }

// HubSetAside reports whether the hub's files have an entry that is not in force.
func (c *Config) HubSetAside(entry EntryID) bool {
	return c.hub.setAside[entry] || c.hub.setAside[EntryID{}]
}

// HubUnusable says why the stored layer could not be read, or is nil.
func (c *Config) HubUnusable() error { return c.hub.unusable }

// HubConflicts has a line for each of the hub's entries that is not in force as it was sent. None holds a secret.
func (c *Config) HubConflicts() []string { return slices.Sorted(maps.Values(c.hub.conflicts)) }

// HubConflictSince gives a conflict that an earlier config does not have, or "".
func (c *Config) HubConflictSince(earlier *Config) string {
	for _, entry := range slices.SortedFunc(maps.Keys(c.hub.conflicts), compareIDs) {
		if earlier.hub.conflicts[entry] == "" && !earlier.HubSetAside(entry) {
			return c.hub.conflicts[entry]
		}
	}
	return ""
}

// WithHubFiles gives c with other files from the hub, or the reason to refuse them. The other layers stay as c read them.
func (c *Config) WithHubFiles(list []HubFile) (*Config, error) {
	return c.withHubSource(hubSource{files: list, isNew: true})
}

func (c *Config) withHubSource(source hubSource) (*Config, error) {
	if len(EncodeHubLayer(source.files)) > files.MaxBytes {
		return nil, fmt.Errorf("the hub's files for this site take more than %d MiB together", files.MaxBytes>>20)
	}
	sources := c.Held()
	sources.hub = &hubSource{path: c.hub.path, files: inNameOrder(source.files), isNew: source.isNew}
	if c.managed.text != "" {
		sources.Edits = map[string]string{c.managed.path: c.managed.text}
	}
	return Load(sources)
}

// HoldingHubOf gives these sources with the hub's files of c in place of the stored ones.
func (s Sources) HoldingHubOf(c *Config) Sources {
	s.hub = new(c.hub.hubSource)
	s.hub.isNew = false
	return s
}

func inNameOrder(list []HubFile) []HubFile {
	return slices.SortedStableFunc(slices.Values(list), func(a, b HubFile) int { return cmp.Compare(a.Name, b.Name) })
}

// openHub gives the documents of the hub's layer, unless it is left out whole.
func (l *loader) openHub(c *Config, dataDir string) []*document {
	source := l.readHub(dataDir)
	if errors.Is(source.unusable, fs.ErrPermission) && c.managed.unread != nil {
		source.unusable = nil // This user may read neither layer, and is told so once.
	}
	c.hub = hubState{hubSource: source, setAside: map[EntryID]bool{}, conflicts: map[EntryID]string{}}
	at := position{source: source.path}
	if source.unusable != nil {
		l.warn(at, "%v, so what head office set is not in force until the hub sends it again; to do without it, delete the file", source.unusable)
	}
	if len(source.files) > 0 && !c.Uplink.Manage {
		l.warn(at, `this site no longer takes config from a hub, and what it last got stays in force; "siterelay config adopt" makes it the site's own, or drops it`)
	}
	for _, entry := range slices.SortedFunc(maps.Keys(l.omitted), compareIDs) {
		c.hub.setAside[entry] = true
		c.hub.conflicts[entry] = l.omitted[entry]
		l.warn(position{}, "%s", l.omitted[entry])
	}
	return l.parseHub(c.HubDocuments())
}

func compareIDs(a, b EntryID) int {
	return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Name, b.Name))
}

func (l *loader) readHub(dataDir string) hubSource {
	path := HubLayerFile(dataDir)
	if held := l.sources.hub; held != nil && held.path == path {
		return *held
	}
	list, err := ReadHubLayer(dataDir)
	return hubSource{path: path, files: list, unusable: err}
}

func (l *loader) parseHub(list []Document) []*document {
	var texts []files.File
	for _, doc := range list {
		text := []byte(doc.Text)
		if distinctKeys(text) > maxDistinctKeys {
			l.fail(position{source: doc.Path}, "a file from the hub has at most %d different keys", maxDistinctKeys)
			continue
		}
		texts = append(texts, files.File{Path: doc.Path, Text: text})
	}
	documents := l.parse(texts)
	for _, doc := range documents {
		doc.markRemote(hubLayer)
	}
	return documents
}

// declareHub adds the hub's entries to declared, and sets aside those that are there already.
func (l *loader) declareHub(c *Config, documents []*document, declared declarations) {
	counts := map[string]int{}
	for _, doc := range documents {
		doc.eachEntry(func(entry EntryID, at position) {
			counts[entry.Table]++
			if most := MaxEntries(entry.Table); counts[entry.Table] == most+1 && most > 0 {
				l.fail(at, "the hub can set at most %d %ss at one site", most, entry.Table)
			}
			l.declareHubEntry(c, entry, at, declared)
		})
		for key := range doc.table {
			if strings.ToLower(key) == findByMACKey {
				l.declareHubEntry(c, EntryID{Table: findByMACKey}, position{doc: doc, path: findByMACKey}, declared)
			}
		}
	}
}

func (l *loader) declareHubEntry(c *Config, entry EntryID, at position, declared declarations) {
	other, taken := declared[entry]
	lacksName := entry.Name == "" && NameKey(entry.Table) != ""
	switch {
	case c.hub.setAside[entry]:
	case !taken || other.doc == at.doc || lacksName: // The usual checks find a file's own mistakes.
		declared[entry] = at
		return
	case other.layer() == hubLayer:
		l.fail(at, "%sis set in %s too; keep it in only one of the files that go to this site", quotedName(entry), other)
	default:
		l.failHub(c, at, "%sis also set by hand on the gateway, in %s, which wins; remove one of the two", quotedName(entry), shortPlace(other))
		c.hub.setAside[entry] = true
	}
	at.doc.setAside[at.path] = true
}

// shortPlace leaves out the gateway's folders, since a conflict is shown on the hub.
func shortPlace(at position) string { return filepath.Base(at.String()) }

// failHub refuses new files. For stored ones it notes a conflict, and the caller leaves that part out.
func (l *loader) failHub(c *Config, at position, format string, args ...any) {
	if c.hub.isNew {
		l.fail(at, format, args...)
		return
	}
	l.warn(at, format, args...)
	entry, _ := at.remoteEntry()
	c.hub.conflicts[entry] = problem{at, fmt.Sprintf(format, args...)}.String()
}

// canOmitMore reports whether a load that failed might succeed with less of the hub's layer.
func (c *Config) canOmitMore() bool {
	return len(c.hub.files) > 0 && !c.hub.isNew && !c.hub.setAside[EntryID{}]
}

// nextOmissions adds the hub's entries in which this load found mistakes. If there are none, it gives the whole layer.
func (l *loader) nextOmissions(c *Config, round int) map[EntryID]string {
	omitted := map[EntryID]string{}
	for _, found := range l.errorsOfEveryEntry(c) {
		if entry, _ := found.at.remoteEntry(); found.at.layer() == hubLayer && entry.Table != "" {
			found.message = cmp.Or(quotedName(entry), "it ") + "is left out: " + found.message
			omitted[entry] = found.String()
		}
	}
	if len(omitted) == 0 || round >= maxOmissionRounds {
		return map[EntryID]string{{}: printable("nothing from the hub is used, since with it the config is wrong: " + l.errors[0].String())}
	}
	maps.Copy(omitted, l.omitted)
	return omitted
}

// errorsOfEveryEntry adds the devices that are too many, of which a load reports only the first.
func (l *loader) errorsOfEveryEntry(c *Config) []problem {
	found := slices.Clone(l.errors)
	devices := l.entryAt[DeviceTable]
	for _, at := range devices[min(c.Status.MaxDevices, len(devices)):] {
		found = append(found, problem{at, fmt.Sprintf("status.max_devices is %d", c.Status.MaxDevices)})
	}
	return found
}
