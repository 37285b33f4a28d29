package backup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"siterelay/config"
)

// A restore has three parts:
//
//  1. It reads and checks the whole backup, and writes nothing.
//  2. It stages every file inside its folder. If that fails, as on a full disk, it removes them.
//  3. It puts a marker in each folder, renames the files into place, and removes the markers.
//
// No gateway starts while there is a marker. A second run takes one as leave to go on, and starts over.

// ErrExists means that a restore would replace a gateway, and was not asked to.
var ErrExists = errors.New("there is a gateway here already")

// Request says what to restore, and where to.
type Request struct {
	File string
	Key  Key
	// Sources names this machine's config file, and perhaps its data folder.
	Sources config.Sources
	// Replace allows it to replace a gateway.
	Replace bool
}

// Result says what a restore did.
type Result struct {
	Manifest            Manifest
	ConfigFile, DataDir string
	IsHub               bool
	// KeptPeople says that the tokens here were newer than the backup's, and stayed.
	KeptPeople bool
	// Kept lists the folders that hold what was replaced.
	Kept []string
	// Notes say what was fitted to this machine, and Warnings what the user has yet to do.
	Notes, Warnings []string
}

// marker is the content of the file that marks an unfinished restore.
type marker struct {
	DataDir string `json:"data_dir"`
	// Kept is the name of the folder for what is replaced. A second run uses it too, so that a database stays with its WAL.
	Kept string `json:"kept"`
	// SameGateway says that the gateway here is the one that was backed up, and KeepsPeople that its tokens stay.
	SameGateway bool `json:"same_gateway"`
	KeepsPeople bool `json:"keeps_people"`
}

// CheckFinished fails for a data folder in which a restore was stopped midway.
func CheckFinished(dataDir string) error {
	if _, err := os.Lstat(filepath.Join(dataDir, markerName)); err == nil {
		return fmt.Errorf(`a restore into %s did not finish: run the same "siterelay restore" again`, dataDir)
	}
	return nil
}

func readMarker(dir string) (found marker, ok bool) {
	text, err := readFile(filepath.Join(dir, markerName))
	if err != nil || json.Unmarshal(text, &found) != nil {
		return marker{}, false
	}
	return found, filepath.IsLocal(found.Kept)
}

// Restore brings a gateway back from a backup. It writes only inside the config folder and the data folder.
func Restore(ctx context.Context, request Request) (Result, error) {
	r, err := prepare(ctx, request)
	defer r.close()
	if err != nil {
		r.undo()
		return Result{}, fmt.Errorf("nothing was changed: %w", err)
	}
	for _, step := range r.commitSteps() {
		if err := step(); err != nil {
			return Result{}, fmt.Errorf("the restore did not finish, so mend this and run it again: %w", err)
		}
	}
	return r.result(request.Sources), nil
}

// prepare does the first two parts. Its result is never nil, and must be closed.
func prepare(ctx context.Context, request Request) (*restoration, error) {
	r := &restoration{}
	file, err := os.Open(request.File)
	if err != nil {
		return r, err
	}
	r.closers = append(r.closers, func() { file.Close() })
	a, err := readArchive(ctx, file, request.Key)
	if err != nil {
		return r, fmt.Errorf("%s: %w", request.File, err)
	}
	configFile, dataDir, err := findTargets(request.Sources, a.Manifest)
	if err != nil {
		return r, err
	}
	r.plan, err = newPlan(a, configFile, dataDir)
	if err != nil {
		return r, err
	}
	if err := r.openFolders(); err != nil {
		return r, err
	}
	resumed := r.startMarker(request.Sources)
	if err := r.compare(); err != nil {
		return r, err
	}
	if !request.Replace && !resumed {
		if err := r.refuseGateway(); err != nil {
			return r, err
		}
	}
	return r, r.stage()
}

// findTargets takes no path from the backup, but for that of a data folder inside a config folder that the user named.
func findTargets(sources config.Sources, m Manifest) (configFile, dataDir string, err error) {
	configFile, err = filepath.Abs(sources.MainFile())
	if err != nil {
		return "", "", err
	}
	isNamed := cmp.Or(sources.Flags[dataDirKey], sources.Variable("SITERELAY_DATA_DIR")) != ""
	unfinished, isUnfinished := readMarker(filepath.Dir(configFile))
	_, configErr := os.Stat(configFile)
	switch {
	case isUnfinished && !isNamed:
		dataDir = unfinished.DataDir
	case isNamed || !errors.Is(configErr, fs.ErrNotExist):
		dataDir, err = config.DataDir(sources)
	case m.DataInConfig != "" && configFile != config.DefaultFile():
		dataDir = filepath.Join(filepath.Dir(configFile), m.DataInConfig)
	case m.DataDir != config.Default().DataDir && filepath.Dir(configFile) != filepath.Dir(config.DefaultFile()):
		// The usual folder may be another gateway's, or out of this user's reach.
		dataDir = filepath.Join(filepath.Dir(configFile), "data")
	default:
		dataDir = config.Default().DataDir
	}
	if err != nil {
		return "", "", fmt.Errorf("%w\nName the data folder with --data-dir", err)
	}
	dataDir, err = filepath.Abs(dataDir)
	return configFile, dataDir, err
}

// commitSteps gives the third part as a list, so that a test can stop after each step.
// The data folder's marker, which keeps a gateway from starting, comes first and goes last.
func (r *restoration) commitSteps() (steps []func() error) {
	for _, a := range r.areas() {
		steps = append(steps, a.mark)
	}
	for _, a := range r.areas() {
		steps = append(steps, a.swapSteps(r.marker.Kept)...)
	}
	for _, a := range slices.Backward(r.areas()) {
		steps = append(steps, a.unmark)
	}
	return steps
}

func (r *restoration) result(sources config.Sources) Result {
	m := r.Manifest
	result := Result{Manifest: m, ConfigFile: r.configFile, DataDir: r.dataDir, Notes: r.notes, KeptPeople: r.marker.KeepsPeople}
	for _, a := range r.areas() {
		if _, err := a.root.Stat(r.marker.Kept); err == nil {
			result.Kept = append(result.Kept, a.path(r.marker.Kept))
		}
	}
	warn := func(format string, args ...any) {
		result.Warnings = append(result.Warnings, fmt.Sprintf(format, args...))
	}
	for _, missing := range m.Missing {
		warn("the backup is incomplete. %s", missing)
	}
	if zone := describeZone(time.Local, m.Created.Year()); m.Zone != "" && m.Zone != zone {
		warn("the old machine's time zone was %s, and this one's is %s. Set it, or opening hours and days will be wrong.", m.Zone, zone)
	}
	for _, name := range m.Variables {
		if sources.Variable(name) == "" {
			warn("the old gateway had the variable %s, which a backup does not hold. Set it again for the service.", name)
		}
	}
	if _, known := lookUpUser(m.User); m.User != "" && !known && ownerOf(r.dataDir).UID == 0 {
		warn("the old gateway ran as %s, and this machine has no such user, so only root can read the files. "+
			"For the service, install the package and restore again.", m.User)
	}
	cfg, err := config.Load(sources)
	if err != nil {
		warn("the gateway will not start until this is mended:\n%v", err)
		return result
	}
	result.IsHub = cfg.IsHub()
	if _, err := os.Stat(cfg.Backup.Folder); err != nil && cfg.Backup.Folder != "" {
		warn("scheduled backups will fail until the folder %s is there.", cfg.Backup.Folder)
	}
	return result
}
