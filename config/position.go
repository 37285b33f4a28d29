package config

import (
	"fmt"
	"path/filepath"
	"strconv"

	"siterelay/relay/lazy"
)

// commandLine is the source of a flag's value.
const commandLine = "command line"

// position is where a value was given.
type position struct {
	// doc is nil for a value that is in no file. source then names a variable, the command line or the like.
	doc    *document
	source string
	// path is like "device[2].url".
	path string
}

func (p position) layer() layer {
	if p.doc == nil {
		return handWrittenLayer
	}
	return p.doc.layer
}

func (p position) isRemote() bool { return p.layer() != handWrittenLayer }

// key gives the position of a key in the table at p.
func (p position) key(name string) position {
	p.path = joinKey(p.path, name)
	return p
}

// index gives the position of an item in the list at p.
func (p position) index(i int) position {
	p.path = joinIndex(p.path, i)
	return p
}

func joinKey(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func joinIndex(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

var listIndex = lazy.Regexp(`\[\d+\]`)

// keyName gives the path as people name a key: "device.url".
func (p position) keyName() string { return listIndex.ReplaceAllString(p.path, "") }

// locate gives line zero for a value that is in no file.
func (p position) locate() (source string, line int) {
	if p.doc == nil {
		return p.source, 0
	}
	return p.doc.path, p.doc.line(p.path)
}

func (p position) String() string {
	source, line := p.locate()
	if line == 0 {
		return source
	}
	return fmt.Sprintf("%s:%d", source, line)
}

// relative reads a path from the folder of the file that holds it.
func (p position) relative(path string) string {
	if p.doc == nil || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(p.doc.path), path)
}
