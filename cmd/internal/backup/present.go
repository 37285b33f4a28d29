package backup

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"siterelay/config"
	"siterelay/config/edit"
	"siterelay/relay"
	"siterelay/relay/datafile"
	"siterelay/relay/tokens"
	"siterelay/rtc/certificate"
)

// This file judges what a restore finds in the two folders: what must stay, and what may go unasked.

// startMarker takes over the choices of an unfinished restore, which may have moved what they were made by.
func (r *restoration) startMarker(sources config.Sources) (resumed bool) {
	r.marker, resumed = readMarker(r.dataDir)
	if !resumed {
		r.marker.Kept = filepath.Base(datafile.UnusedName(r.data.path(keptPrefix), time.Now()))
		r.marker.KeepsPeople, r.marker.SameGateway = r.judgePeople(sources)
	}
	r.marker.DataDir = r.dataDir
	return resumed
}

// judgePeople tells whether the gateway here is the backup's own, and if so, whether it knows better who may sign in.
// Another one, such as a new card on which init was run, has other tokens, and another name or certificate.
func (r *restoration) judgePeople(sources config.Sources) (areNewer, sameGateway bool) {
	present, err := tokens.Open(r.dataDir).List()
	sharesToken := slices.ContainsFunc(present, func(t tokens.Token) bool {
		return bytes.Contains(r.Files[dataPrefix+tokens.FileName], []byte(t.Hash))
	})
	site, _ := config.Site(sources)
	sameGateway = sharesToken || (site == r.Manifest.Site && r.isAsInBackup(certificate.SelfSignedName))
	return sameGateway && err == nil && r.changedSinceBackup(tokens.FileName), sameGateway
}

// isAsInBackup is also true of a data file that neither has.
func (r *restoration) isAsInBackup(name string) bool {
	present, _ := readFile(r.data.path(name))
	return bytes.Equal(present, r.Files[dataPrefix+name])
}

func (r *restoration) changedSinceBackup(name string) bool {
	info, err := r.data.root.Lstat(name)
	return err == nil && info.ModTime().After(r.Manifest.Created)
}

// hasNewer reports whether a data file of the backup would bring back what has ended here since.
func (r *restoration) hasNewer(name string) bool {
	if name == tokens.FileName || isRevocation(name) {
		return r.marker.KeepsPeople
	}
	if name == config.RosterName {
		return r.hasNewerRoster()
	}
	return isRenewed(name) && r.changedSinceBackup(name) && !r.isAsInBackup(name)
}

// mustGo is true of a data file that is here, and that the backup lacks.
func (r *restoration) mustGo(name string) bool {
	return changesTheGateway(name) && !r.hasNewer(name) && (!isRevocation(name) || !r.marker.SameGateway)
}

// refuseGateway fails if the restore would displace anything that somebody may miss.
func (r *restoration) refuseGateway() error {
	// The database comes last, since reading one that has a WAL writes to the WAL's index.
	for _, a := range slices.Backward(r.areas()) {
		for _, name := range a.displaced {
			if !r.isDispensable(a, name) {
				return fmt.Errorf("%w, with its own %s", ErrExists, a.path(name))
			}
		}
	}
	if slices.Contains(r.data.displaced, relay.DatabaseName) && !relay.HasEmptyDatabase(r.dataDir) {
		return fmt.Errorf("%w, with its own %s", ErrExists, r.data.path(relay.DatabaseName))
	}
	return nil
}

// isDispensable is true of what the package and a first start leave, and of the backup's own config.
func (r *restoration) isDispensable(a *area, name string) bool {
	if a == r.data && matchesAny(name, relay.DatabaseName, relay.DatabaseName+"-*", certificate.SelfSignedName) {
		return true
	}
	if a == r.data && name == config.RosterName {
		return r.hasEmptyRoster()
	}
	path := a.path(name)
	text, err := readFile(path)
	original, isDocument := r.originals[path]
	if err == nil && isDocument && bytes.Equal(text, original) && r.dataDir == r.Manifest.DataDir {
		return true
	}
	return matchesAny(filepath.Base(path), "*.toml") && r.setsNothing(path)
}

// setsNothing overlooks a data_dir that only says where to restore to.
func (r *restoration) setsNothing(path string) bool {
	file, err := edit.Read(path)
	if err != nil {
		return false
	}
	maps.DeleteFunc(file.Values, func(key string, value any) bool {
		table, isTable := value.(map[string]any)
		text, _ := value.(string)
		return (key == dataDirKey && resolve(path, text) == r.dataDir) || (isTable && len(table) == 0)
	})
	return len(file.Values) == 0
}
