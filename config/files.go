package config

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A command changes several files as one. It writes each new text beside its file, at StagedPath. Then one rename
// puts a Commit at CommitPath, and from that moment readers take the staged texts. Last it renames them into place.
// Readers repair nothing, since the service may not write its config.

// Commit has the Digest that each file had before the change, by its path from the main file's folder.
type Commit map[string]string

// CommitPath is where a Commit lies until all its files are in place.
func CommitPath(main string) string { return filepath.Join(filepath.Dir(main), ".siterelay-commit") }

// StagedPath is where a file's next text waits: in the folder of the file itself, not of a link to it.
func StagedPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".staged")
}

// Digest identifies a file's text. It is empty for a file that cannot be read.
func Digest(path string) string {
	text, err := readText(path, maxFileBytes)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// Pending lists the files whose staged text is in force. One that was edited by hand since is not among them.
func Pending(main string) (paths []string, err error) {
	encoded, err := os.ReadFile(CommitPath(main))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the file: %w", withoutPath(err))
	}
	var commit Commit
	if json.Unmarshal(encoded, &commit) != nil {
		return nil, errors.New("the file is damaged: delete it, and repeat the last device command")
	}
	for _, name := range slices.Sorted(maps.Keys(commit)) {
		path := filepath.Join(filepath.Dir(main), name)
		if _, err := os.Stat(StagedPath(path)); err == nil && Digest(path) == commit[name] {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// Texts gives the text in force of each file of a config, by its path. A file that cannot be read is left out.
func Texts(main string) map[string]string {
	texts := map[string]string{}
	for _, doc := range readFiles(main, false, nil).documents {
		texts[doc.path] = string(doc.text)
	}
	return texts
}

// fileSet is a config's files as they were at one moment, not yet parsed.
type fileSet struct {
	documents []*document
	// pending lists the files that were read from their staged texts, and skipped the rest of conf.d.
	pending, skipped []string
	// unread says why, by path.
	unread map[string]error
}

// readFiles reads the main file, then conf.d/*.toml beside it in the order of their names. A command may be
// saving meanwhile, so it reads again until nothing has moved.
func readFiles(main string, required bool, edits map[string]string) fileSet {
	const attempts = 20
	for range attempts {
		before := stamp(main)
		if set := readOnce(main, required, edits); stamp(main) == before {
			return set
		}
	}
	return fileSet{unread: map[string]error{main: errors.New("the config keeps changing while it is read: try again")}}
}

func dropIns(main string) string { return filepath.Join(filepath.Dir(main), "conf.d") }

// stamp differs once any file of a config is replaced.
func stamp(main string) string {
	paths := []string{CommitPath(main), main}
	entries, _ := os.ReadDir(dropIns(main)) // reading names the fault
	for _, entry := range entries {
		if isDropIn(entry.Name()) {
			paths = append(paths, filepath.Join(dropIns(main), entry.Name()))
		}
	}
	var all strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			fmt.Fprintln(&all, path, info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano())
		}
	}
	return all.String()
}

func isDropIn(name string) bool {
	return strings.EqualFold(filepath.Ext(name), ".toml") && !strings.HasPrefix(name, ".")
}

func readOnce(main string, required bool, edits map[string]string) fileSet {
	set := fileSet{unread: map[string]error{}}
	var err error
	if set.pending, err = Pending(main); err != nil {
		set.unread[CommitPath(main)] = err
	}
	for _, path := range set.list(main, required, slices.Concat(set.pending, slices.Collect(maps.Keys(edits)))) {
		from := path
		if slices.Contains(set.pending, filepath.Clean(path)) {
			from = StagedPath(path)
		}
		if text, edited := edits[path]; edited {
			set.documents = append(set.documents, &document{path: path, text: []byte(text)})
		} else if text, err := readText(from, maxFileBytes); err == nil {
			set.documents = append(set.documents, &document{path: path, text: text})
		} else {
			set.unread[path] = err
		}
	}
	return set
}

// list gives the paths to read, with those that are yet to be made.
func (set *fileSet) list(main string, required bool, coming []string) []string {
	folder := dropIns(main)
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		set.unread[folder] = fmt.Errorf("cannot read the folder: %w", withoutPath(err))
	}
	paths := slices.DeleteFunc(slices.Clone(coming), func(path string) bool { return filepath.Dir(path) != folder })
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); isDropIn(entry.Name()) {
			paths = append(paths, path)
		} else {
			set.skipped = append(set.skipped, path)
		}
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	if _, err := os.Stat(main); required || !errors.Is(err, fs.ErrNotExist) || slices.Contains(coming, main) ||
		slices.Contains(coming, filepath.Clean(main)) {
		paths = slices.Insert(paths, 0, main)
	}
	return paths
}
