package edit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"siterelay/config"
	"siterelay/relay/datafile"
)

// Edits gives the new text of each file that was changed, by its path.
func Edits(files []*File) map[string]string {
	edits := map[string]string{}
	for _, f := range files {
		if text := f.Text(); text != f.original {
			edits[f.Path] = text
		}
	}
	return edits
}

// Save writes the files that were changed. Whenever it is killed, all of them are in force or none.
// A new file is as readable as main, the main config file. The caller holds the Lock.
func Save(main string, files []*File) error {
	for _, step := range saving(main, files) {
		if err := step(); err != nil {
			return advise(errors.Join(err, abandon(main, files)))
		}
	}
	return nil
}

// saving gives the steps of Save. Each leaves a whole config behind.
func saving(main string, files []*File) []func() error {
	edits, commit := Edits(files), config.Commit{}
	steps := []func() error{func() error { return abandon(main, files) }}
	var renames []func() error
	for _, f := range files {
		if text, changed := edits[f.Path]; changed {
			name, _ := filepath.Rel(filepath.Dir(main), f.Path) // every file's path starts with that folder
			commit[name] = config.Digest(f.Path)
			steps = append(steps, func() error { return stage(f.Path, main, []byte(text)) })
			renames = append(renames, func() error { return install(f.Path) })
		}
	}
	if len(commit) < 2 {
		return append(steps, renames...)
	}
	path := config.CommitPath(main)
	encoded, _ := json.Marshal(commit) // strings always encode
	steps = append(steps, func() error { return stage(path, main, encoded) }, func() error { return install(path) })
	for _, rename := range renames {
		steps = append(steps, func() error { return committed(rename()) })
	}
	return append(steps, func() error { return committed(finish(main)) })
}

func committed(err error) error {
	if err != nil {
		return fmt.Errorf("the last change is saved, but not yet in its files: %w", err)
	}
	return nil
}

// finish puts in place what a command committed before it was killed.
func finish(main string) error {
	path := config.CommitPath(main)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	pending, err := config.Pending(main)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, file := range pending {
		if err := install(file); err != nil {
			return err
		}
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	return datafile.SyncDir(filepath.Dir(path))
}

// abandon deletes staged texts that were never committed.
func abandon(main string, files []*File) (err error) {
	paths := []string{config.CommitPath(main)}
	if _, err := os.Stat(paths[0]); err == nil {
		return nil
	}
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	for _, path := range paths {
		if _, absent := os.Lstat(config.StagedPath(path)); absent == nil {
			err = errors.Join(err, os.Remove(config.StagedPath(path)))
		}
	}
	return err
}

func stage(path, main string, data []byte) error {
	staged := config.StagedPath(path)
	if err := makeFolder(filepath.Dir(staged)); err != nil {
		return err
	}
	file, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err)) // without the temporary name
	}
	mode, uid, gid := access(path, main)
	if err := file.Chown(uid, gid); err != nil && os.Geteuid() != 0 {
		_ = file.Chown(-1, gid) // only root gives a file away
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Chmod(mode), file.Sync(), file.Close(), datafile.SyncDir(filepath.Dir(staged))); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// install replaces the file that a link points to, and not the link.
func install(path string) error {
	staged := config.StagedPath(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.Rename(staged, path); err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	return datafile.SyncDir(filepath.Dir(path))
}
