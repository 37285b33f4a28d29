package config

import (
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

// The managed layer is one file in the data folder, which admins change over HTTP. remote.go has its rules.

// ManagedFile gives the absolute path of a data folder's managed file.
func ManagedFile(dataDir string) string { return absolute(filepath.Join(dataDir, files.ManagedName)) }

// managedLayer is what a load found of the managed file.
type managedLayer struct {
	path, text string
	// unread is set if this user may not read the file, or may not look for it.
	unread error
	// setAside has the entries that a stronger layer declares too.
	setAside map[EntryID]bool
}

// CheckWhole is an error if the managed layer was left out, since this user may not read it.
// A command may do without it, but a gateway would drop its devices.
func (c *Config) CheckWhole() error {
	if c.managed.unread == nil {
		return nil
	}
	return fmt.Errorf("%s: %w; the data folder and its files must belong to the user who runs siterelay", c.managed.path, c.managed.unread)
}

// LeftOut is CheckWhole as a warning for a command's user. It is empty, too, if nothing suggests that there is a managed layer.
func (c *Config) LeftOut() string {
	if c.managed.unread == nil {
		return ""
	}
	if _, err := os.Lstat(c.managed.path); err != nil && !c.Manage && !c.Uplink.Manage {
		return ""
	}
	return fmt.Sprintf("this user cannot read %s, so what was set in the dashboard is left out, as is any config from a hub; to see it, run this %s", c.managed.path, platform.AsAdministrator)
}

// SetAside reports whether the managed file has an entry that is not in force, since a hand-written file or the hub has it too.
func (c *Config) SetAside(entry EntryID) bool { return c.managed.setAside[entry] }

// ReadManaged gives the text that a data folder's managed file has now. It is an error if the text is not that of a managed file.
func ReadManaged(dataDir string) (string, error) {
	l, _ := newLoader(Sources{})
	layer, _ := l.readManaged(dataDir)
	return layer.text, errors.Join(layer.unread, l.err())
}

// openManaged gives the managed file's document, or nil.
func (l *loader) openManaged(c *Config, dataDir string) *document {
	layer, doc := l.readManaged(dataDir)
	c.managed = layer
	if warning := c.LeftOut(); warning != "" {
		l.warn(position{}, "%s", warning)
	}
	return doc
}

// yieldManaged sets aside the entries that a stronger layer declares.
func (l *loader) yieldManaged(c *Config, doc *document, declared declarations) {
	c.managed.setAside = map[EntryID]bool{}
	doc.eachEntry(func(entry EntryID, at position) {
		if winner, taken := declared[entry]; taken {
			l.warn(at, "%sis not used as it was set in the dashboard, since %s sets it too", quotedName(entry), winner)
			c.managed.setAside[entry] = true
			doc.setAside[at.path] = true
		}
	})
}

// readManaged gives no document if there is no file, or if it cannot be used.
func (l *loader) readManaged(dataDir string) (managedLayer, *document) {
	path := ManagedFile(dataDir)
	text, err := l.managedText(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || platform.IsNotFolder(err):
		return managedLayer{path: path}, nil
	case errors.Is(err, fs.ErrPermission):
		return managedLayer{path: path, unread: err}, nil
	}
	errorsBefore := len(l.errors)
	doc := l.parseManaged(path, text, err)
	if len(l.errors) == errorsBefore {
		return managedLayer{path: path, text: text}, doc
	}
	l.fail(position{source: path + " is damaged"}, "it holds what was set in the dashboard. While the gateway runs, saving any setting there writes it anew. "+
		"Otherwise mend it, restore a backup, or move it away to do without those settings")
	return managedLayer{path: path, text: text}, nil
}

func (l *loader) managedText(path string) (string, error) {
	if text, edited := l.sources.Edits[path]; edited {
		return text, nil
	}
	text, err := files.ReadPrivate(path, l.read.set.Pending)
	return string(text), err
}

// parseManaged reports all that makes a text no managed file.
func (l *loader) parseManaged(path, text string, readErr error) *document {
	if readErr == nil && text == "" {
		readErr = errors.New("the file is empty") // It is written with a heading, so a disk has lost it.
	}
	if readErr != nil {
		l.fail(position{source: path}, "%v", readErr)
		return nil
	}
	parsed := l.parse([]files.File{{Path: path, Text: []byte(text)}})
	if len(parsed) == 0 {
		return nil
	}
	doc := parsed[0]
	doc.markRemote(dashboardLayer)
	for _, key := range slices.Sorted(maps.Keys(doc.table)) {
		if TableOf(strings.ToLower(key)) == "" {
			l.fail(position{doc: doc, path: key}, "belongs in a hand-written file; this one has only %s", strings.Join(EntryTables(), ", "))
		}
	}
	return doc
}

// CheckManagedDevice holds one device's text against the rules of the managed layer, and gives it with its defaults.
func (c *Config) CheckManagedDevice(text string) (Device, error) {
	l, trial := newLoader(Sources{})
	trial.FindByMAC = c.FindByMAC
	if doc := l.parseManaged(files.ManagedName, text, nil); doc != nil {
		l.bindDocument(trial, doc)
	}
	l.checkDevices(trial)
	if err := l.err(); err != nil || len(trial.Devices) == 0 {
		return Device{}, err
	}
	return trial.Devices[0], nil
}
