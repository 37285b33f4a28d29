package edit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"siterelay/config/internal/files"
	"siterelay/relay/platform"
)

// The managed file lies in the data folder, and belongs to the service. The gateway writes it whole, and a command
// changes it like any other file.

// ManagedHeading starts the managed file.
const ManagedHeading = "# What was set in the dashboard. The gateway writes this file, and keeps no comment in it. It holds secrets.\n"

const lockRetry = 10 * time.Millisecond

// isManaged tells the managed file from a hand-written one that has its name.
func isManaged(main, path string) bool {
	return filepath.Base(path) == files.ManagedName && filepath.Dir(path) != filepath.Join(filepath.Dir(main), "conf.d")
}

// LockManaged is Lock for the managed file at path. The gateway holds its folder's lock, so this one is a file's.
// If a command was killed while it saved the managed file along with those of main, it finishes that file's part.
func LockManaged(ctx context.Context, main, path string) (unlock func(), err error) {
	lock, err := platform.OpenNoFollow(filepath.Join(filepath.Dir(path), ".managed.lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, withSudoHint(err)
	}
	if err := errors.Join(giveToService(lock), waitForLock(ctx, lock)); err != nil {
		lock.Close()
		return nil, err
	}
	if pending, _ := files.Pending(main); slices.Contains(pending, path) { // A load reports a damaged commit.
		if err := install(path); err != nil {
			lock.Close()
			return nil, err
		}
	}
	return func() { lock.Close() }, nil
}

// waitForLock asks again and again, since a wait in the system cannot be given up.
func waitForLock(ctx context.Context, lock *os.File) error {
	for {
		if err := platform.TryLockFile(lock); !errors.Is(err, platform.ErrLocked) {
			return err
		}
		select {
		case <-time.After(lockRetry):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// giveToService gives a private file that root made to the owner of its folder.
func giveToService(file *os.File) error {
	if os.Geteuid() != 0 {
		return nil
	}
	folder, err := os.Stat(filepath.Dir(file.Name()))
	if err != nil {
		return err
	}
	owner := platform.OwnerOf(folder)
	return file.Chown(owner.UID, owner.GID)
}

// Replace gives the file another text, to be saved as it is.
func (f *File) Replace(text string) {
	f.sections = []*section{{text: text, newline: f.newline}}
	f.devices = map[string][]*section{}
}

// Table writes one table under a header such as "[[device]]", or none, with each of its keys on one line.
// The keys in first come first, and the others in the order of their names.
func Table(header string, keys map[string]any, first ...string) string {
	names := slices.Sorted(maps.Keys(keys))
	rank := func(name string) int { return (slices.Index(first, name) + len(first) + 1) % (len(first) + 1) }
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	var text strings.Builder
	text.WriteString("\n")
	if header != "" {
		text.WriteString(header + "\n")
	}
	for _, name := range names {
		text.WriteString(quoteKey(name) + " = " + literal(keys[name]) + "\n")
	}
	return text.String()
}

// literal writes a value on one line. All but tables, lists, whole numbers, true and false become text.
func literal(value any) string {
	var parts []string
	switch v := value.(type) {
	case bool, int64:
		return fmt.Sprint(v)
	case float64:
		return quote(strconv.FormatFloat(v, 'f', -1, 64))
	case time.Time:
		return quote(v.Format(time.RFC3339))
	case []any:
		for _, item := range v {
			parts = append(parts, literal(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, " "+quoteKey(name)+" = "+literal(v[name]))
		}
		return "{" + strings.Join(parts, ",") + " }"
	}
	return quote(fmt.Sprint(value))
}
