package zvt

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
)

// stop keeps us from a terminal that sent us a message meant for its till. It is an empty file, so that it outlasts
// a restart, and a person ends it by deleting that.
type stop struct {
	folder, name string
	// unsaved stands in for a file that could not be made.
	unsaved atomic.Bool
}

func newStop(folder, address string) *stop {
	return &stop{folder: folder, name: "zvt-stop-" + url.PathEscape(strings.NewReplacer(":", "-", "[", "", "]", "").Replace(address))}
}

func (s *stop) set() {
	if s.folder == "" || s.save() != nil {
		s.unsaved.Store(true)
	}
}

func (s *stop) save() error {
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.folder, s.name), nil, 0o600); err != nil {
		return err
	}
	folder, err := os.Open(s.folder)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (s *stop) isSet() bool {
	_, err := os.Stat(filepath.Join(s.folder, s.name))
	return s.unsaved.Load() || s.folder != "" && err == nil
}

func (s *stop) reading() devices.Reading {
	remedy := "delete the file " + s.name + " in siterelay's data folder"
	if s.unsaved.Load() {
		remedy = "restart siterelay"
	}
	return probe.One(devices.Unknown, devices.ReasonBadReply,
		"The terminal sent a message meant for its till. It was not answered, and polling has stopped. Check the last payment. To poll it again, "+remedy+".")
}
