package config

import (
	"bytes"
	"cmp"
	"slices"

	"siterelay/config/internal/files"
)

// heldFiles is the hand-written part of a config, as one load read it.
type heldFiles struct {
	set files.Set
	// named has each file that a key names, by its path.
	named map[string][]byte
}

// Document is the text of one of a config's files, as it was read.
type Document struct {
	Path    string
	Text    string
	Managed bool
}

// Documents gives the hand-written files in their order, and then the managed one, whose text is empty if it does not exist.
func (c *Config) Documents() []Document {
	var list []Document
	for _, file := range c.held.set.Files {
		list = append(list, Document{Path: file.Path, Text: string(file.Text)})
	}
	return append(list, c.ManagedDocument())
}

// ManagedDocument is the last of Documents.
func (c *Config) ManagedDocument() Document {
	return Document{Path: cmp.Or(c.managed.path, ManagedFile(c.DataDir)), Text: c.managed.text, Managed: true}
}

// Held gives the sources of c, with the hand-written files, the secrets that they name and the hub's files held as c read them.
// Loading those reads only the managed file anew, so a half-made edit by hand neither comes into force nor stands in the way.
func (c *Config) Held() Sources {
	sources := c.sources.HoldingHubOf(c)
	sources.held = new(c.held)
	return sources
}

// FilesChanged reports whether the hand-written files now differ from those that c was read from.
func (c *Config) FilesChanged() bool {
	now := files.Read(files.Options{Main: c.sources.MainFile()})
	return !slices.EqualFunc(now.Files, c.held.set.Files, func(a, b files.File) bool {
		return a.Path == b.Path && bytes.Equal(a.Text, b.Text)
	})
}

func (l *loader) readFiles() files.Set {
	if held := l.sources.held; held != nil {
		l.read.set = held.set
		return held.set
	}
	l.read.set = files.Read(files.Options{
		Main:     l.sources.MainFile(),
		Required: l.sources.namedFile() != "",
		Edits:    l.sources.Edits,
	})
	return l.read.set
}

// readNamed reads a file that a key names.
func (l *loader) readNamed(path string, maxBytes int) (text []byte, err error) {
	if held := l.sources.held; held != nil {
		text = held.named[path]
	}
	if text == nil {
		text, err = files.ReadText(path, maxBytes)
	}
	if l.read.named == nil {
		l.read.named = map[string][]byte{}
	}
	l.read.named[path] = text
	return text, err
}
