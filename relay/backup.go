package relay

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"siterelay/relay/datafile"
	"siterelay/relay/internal/log"
	"siterelay/relay/internal/store"
)

// Backup writes the state and log of a data folder to one file, also while a gateway runs on it.
// It holds no tokens. An existing file is replaced only by a whole, checked copy.
func Backup(dir, file string) error {
	database := log.DatabasePath(dir)
	if _, err := os.Stat(database); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no database in %s: is this the gateway's data folder?", dir)
	}
	if _, err := os.Stat(file); err == nil {
		if err := refuseOverwrite(database, file); err != nil {
			return err
		}
	}
	return store.Copy(database, file)
}

// refuseOverwrite lets a backup replace an earlier backup or an empty file, and nothing else.
func refuseOverwrite(database, file string) error {
	live, _ := os.Stat(database)
	target, err := os.Stat(file)
	switch {
	case err != nil:
		return err
	case !target.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file: name the file to write", file)
	case os.SameFile(live, target):
		return fmt.Errorf("%s is the live database", file)
	case target.Size() > 0 && !store.IsOurs(file):
		return fmt.Errorf("%s exists and is not a siterelay backup, so it was left alone", file)
	}
	return nil
}

// Restore replaces the database of a stopped gateway with a backup, and names the file that keeps the old one, if any.
// Tokens stay as they are, so a revoked one stays revoked.
func Restore(dir, file string) (kept string, err error) {
	lock, err := log.LockFolder(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	database := log.DatabasePath(dir)
	incoming := database + ".restoring"
	if err := store.Copy(file, incoming); err != nil {
		return "", err
	}
	if err := datafile.Adopt(incoming); err != nil {
		return "", err
	}
	if _, err := os.Stat(database); err == nil {
		kept = datafile.UnusedName(database+".before-restore-", time.Now())
		if err := store.Move(database, kept); err != nil {
			return "", err
		}
	}
	return kept, store.Move(incoming, database)
}
