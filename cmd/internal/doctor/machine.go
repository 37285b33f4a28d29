package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

const (
	leastFree = 16 << 20
	ampleFree = 256 << 20
)

// existing gives a path, or else the folder in which it would be made.
func existing(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Stat(path); err == nil {
			break
		}
	}
	return path
}

func (e *examination) checkDisk() {
	dir := existing(e.DataDir)
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		e.add("disk", Failure, "Check that its disk is mounted.", "cannot examine %s: %v", dir, err)
		return
	}
	const makeRoom = "Free some space, for example with: sudo journalctl --vacuum-size=50M. Or lower status.max_size."
	free := disk.Bavail * uint64(disk.Bsize) //nolint:unconvert // its type differs by platform
	switch {
	case free < leastFree:
		e.add("disk", Failure, makeRoom, "only %s is free in %s", humanize.Bytes(free), dir)
	case free < ampleFree:
		e.add("disk", Warning, makeRoom, "only %s is free in %s", humanize.Bytes(free), dir)
	}
	if inMemory(disk) {
		e.add("disk", Warning, "Set data_dir to a folder on a disk.", "%s is in memory, so history and tokens are lost at a reboot", dir)
	}
	if err := tryWriting(dir); err != nil {
		e.add("disk", Failure, "Run this with sudo. If the disk has turned read-only, dmesg says why: an SD card that does so is worn out.",
			"cannot write in %s: %v", dir, err)
	}
	e.pass("disk", "%s is free in %s", humanize.Bytes(free), dir)
}

func tryWriting(dir string) error {
	file, err := os.CreateTemp(dir, ".doctor-*")
	if err != nil {
		return errors.Unwrap(err) // without the temporary name
	}
	// It goes at once, so that a kill leaves nothing.
	removeErr := os.Remove(file.Name())
	_, err = file.WriteString("test")
	return errors.Join(removeErr, err, file.Sync(), file.Close())
}

// A gateway without a real-time clock starts long before this year.
const firstPlausibleYear = 2025

func (e *examination) checkClock() {
	const fix = "Run: sudo timedatectl set-ntp true. The gateway must reach a time server on UDP port 123."
	now := time.Now()
	if e.Config != nil {
		now = now.In(e.Config.Hours.Zone())
	}
	shown := now.Format("2006-01-02 15:04 MST")
	switch {
	case now.Year() < firstPlausibleYear:
		e.add("clock", Failure, fix, "it is not set (%s), so history, opening hours and expiry are wrong", shown)
	case clockIsFree():
		e.add("clock", Warning, fix, "it says %s, and follows no time server", shown)
	default:
		e.pass("clock", "it says %s", shown)
	}
}
