package membership

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"siterelay/config"
	"siterelay/relay/datafile"
	"siterelay/relay/platform"
)

// trialBytes is more than a joined file has.
const trialBytes = 4096

// CheckWritable tries what writing a small file there would take, and leaves neither a file nor a folder behind.
func CheckWritable(path string) error {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder", path)
	}
	dir := filepath.Dir(path)
	missing := missingFolders(dir)
	defer func() {
		for _, folder := range missing {
			_ = os.Remove(folder) // It stays if it was not made, or if somebody has begun to use it.
		}
	}()
	if err := platform.MakePrivateFolder(dir); err != nil {
		return withHint(err)
	}
	file, err := datafile.CreatePartial(path)
	if err != nil {
		return withHint(err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	_, err = file.Write(make([]byte, trialBytes))
	return withHint(cmp.Or(err, datafile.Adopt(file.Name()), file.Sync()))
}

// missingFolders lists dir and those above it that do not exist, the deepest first.
func missingFolders(dir string) (missing []string) {
	for dir != filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
		dir = filepath.Dir(dir)
	}
	return missing
}

// withHint leaves out the temporary file's name.
func withHint(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; run this %s", err, platform.AsAdministrator)
	}
	return err
}

// store replaces the joined file, or removes it for nil.
func store(dataDir string, joined *config.Joined) error {
	path := config.JoinedFile(dataDir)
	if joined == nil {
		if err := os.Remove(path); err != nil {
			return fmt.Errorf("remove %s: %w", path, withHint(err))
		}
		return platform.SyncFolder(dataDir)
	}
	if err := platform.MakePrivateFolder(dataDir); err != nil {
		return err
	}
	return datafile.Write(path, []byte(joined.Text()))
}
