package backup

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"siterelay/config"
	"siterelay/config/edit"
	"siterelay/relay"
	"siterelay/relay/tokens"
)

// restoration is the state of one Restore.
type restoration struct {
	*plan
	// config and data are one area if they are one folder.
	config, data *area
	marker       marker
	// undoers take back what was done to get the folders. They run last to first, as closers do.
	undoers, closers []func()
}

func (r *restoration) areas() []*area {
	return slices.DeleteFunc(slices.Compact([]*area{r.data, r.config}), func(a *area) bool { return a == nil })
}

func (r *restoration) close() {
	for _, closer := range slices.Backward(r.closers) {
		closer()
	}
	r.closers = nil
}

func (r *restoration) undo() {
	for _, a := range r.areas() {
		a.unstage()
	}
	r.close()
	for _, undoer := range slices.Backward(r.undoers) {
		undoer()
	}
}

// openFolders makes both folders if need be, and keeps gateways and other commands off them.
func (r *restoration) openFolders() (err error) {
	r.removeOnUndo(r.dataDir)
	if err := makeParents(r.dataDir); err != nil {
		return err
	}
	lock, err := relay.LockFolder(r.dataDir)
	if err != nil {
		return err
	}
	r.closers = append(r.closers, func() { lock.Close() })
	if err := r.handOverEmptyFolder(); err != nil {
		return err
	}
	r.data, err = r.openArea(r.dataDir)
	if err != nil {
		return err
	}
	if isSameFolder(r.configDir(), r.dataDir) {
		r.config = r.data
		return nil
	}
	r.removeOnUndo(r.configDir())
	unlock, err := edit.Lock(r.configFile)
	if err != nil {
		return err
	}
	r.closers = append(r.closers, unlock)
	r.config, err = r.openArea(r.configDir())
	return err
}

func (r *restoration) openArea(dir string) (*area, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, func() { root.Close() })
	return &area{root: root}, nil
}

// removeOnUndo has undo remove a folder and its parents, as far as they do not exist yet and are empty then.
func (r *restoration) removeOnUndo(dir string) {
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		r.removeOnUndo(filepath.Dir(dir))
		r.undoers = append(r.undoers, func() { _ = os.Remove(dir) })
	}
}

// makeParents lets the service reach a private folder, whatever root's umask. Windows needs no such leave.
func makeParents(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(parent); !errors.Is(err, fs.ErrNotExist) || os.Geteuid() != 0 {
		return nil //nolint:nilerr // Making the folder names any trouble.
	}
	return cmp.Or(makeParents(parent), os.Mkdir(parent, 0o755), os.Chmod(parent, 0o755))
}

func isSameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// handOverEmptyFolder gives a data folder that root has just made to the user who had the old one.
func (r *restoration) handOverEmptyFolder() error {
	before := ownerOf(r.dataDir)
	entries, err := os.ReadDir(r.dataDir)
	service, known := lookUpUser(r.Manifest.User)
	if err != nil || len(entries) > 0 || !known || before.UID != 0 || os.Geteuid() != 0 {
		return err
	}
	r.undoers = append(r.undoers, func() { _ = os.Chown(r.dataDir, before.UID, before.GID) })
	return os.Chown(r.dataDir, service.UID, service.GID)
}

// compare works out what is to be written, and what is in the way.
func (r *restoration) compare() error {
	forConfig, forData := accessFor(r.configDir(), r.dataDir)
	planned := map[string]bool{}
	for _, file := range r.placements() {
		a, access, dir := r.config, forConfig, r.configDir()
		if file.isData {
			a, access, dir = r.data, forData, r.dataDir
		}
		name := within(dir, file.path)
		planned[a.path(name)] = true
		if file.isData && r.hasNewer(name) {
			if isRenewed(name) || name == config.RosterName {
				r.note("%s is newer than the backup's, and stays.", file.path)
			}
			continue
		}
		next := incoming{name: name, content: file.content, access: access}
		if file.isData && (isRenewed(name) || name == tokens.FileName || name == config.RosterName) {
			next.modified = r.Manifest.Created // or it would pass for newer than a later backup's
		}
		if err := a.want(next); err != nil {
			return err
		}
	}
	dropIns, dropInsErr := r.config.list("conf.d")
	dataFiles, dataErr := r.data.list(".")
	for _, name := range dropIns {
		if matchesAny(path.Base(name), "[^.]*.toml") && !planned[r.config.path(name)] {
			r.config.displaced = append(r.config.displaced, name)
		}
	}
	for _, name := range dataFiles {
		if r.mustGo(name) && !planned[r.data.path(name)] {
			r.data.displaced = append(r.data.displaced, name)
		}
	}
	return cmp.Or(dropInsErr, dataErr)
}

func (r *restoration) stage() error {
	text, err := json.Marshal(r.marker)
	if err != nil {
		return err
	}
	for _, a := range r.areas() {
		if err := a.stage(text, r.marker.Kept); err != nil {
			return err
		}
	}
	return nil
}
