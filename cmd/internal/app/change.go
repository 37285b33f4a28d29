package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"siterelay/config"
	"siterelay/config/edit"
	"siterelay/relay/platform"
	"siterelay/rtc/api"
)

// Change is a change to one layer of the config. It needs no running App, since the command that makes it may be
// another process, of a user who may write the layer while the service may not.
type Change struct {
	// Sources is the whole config, with which the changed layer must be valid.
	Sources config.Sources
	// Layer is the main file of the layer that changes. The layer is that file, and conf.d beside it.
	// A change of the hand-written layer may take the managed file along.
	Layer string
	// Edit reads the layer's files and changes them in memory. No other change runs meanwhile.
	Edit func() ([]*edit.File, error)
	// Check, if set, may refuse a config that is otherwise valid.
	Check func(*config.Config) error
	// Reload has the running gateway, if there is one, take the stored config.
	Reload func(context.Context) error
}

// ChangeConfig validates a change, stores it, then applies it, and returns the new config.
//
// A change that is refused writes nothing. The store is atomic, and the gateway takes only what is stored, as it does
// at a start. So a kill at any moment leaves the old config or the new one, whole.
func ChangeConfig(ctx context.Context, change Change) (*config.Config, error) {
	unlock, err := edit.Lock(change.Layer)
	if err != nil {
		return nil, err
	}
	defer unlock()
	unlockManaged, err := change.lockManaged(ctx)
	if err != nil {
		return nil, err
	}
	defer unlockManaged()
	cfg, err := change.store(ctx)
	if err != nil {
		return nil, err
	}
	// It reloads even if no file changed: the same change may have been stored before, and killed at this point.
	if err := change.Reload(ctx); err != nil {
		return nil, fmt.Errorf("the config is saved, but the running gateway has not taken it: %w", err)
	}
	return cfg, nil
}

// lockManaged keeps a running gateway from changing the managed file meanwhile, if there is one that this user may change.
func (c *Change) lockManaged(ctx context.Context) (unlock func(), err error) {
	dir, _ := config.DataDir(c.Sources) // Edit reports the config's mistakes.
	path := config.ManagedFile(dir)
	if dir != "" && isReadable(path) {
		return edit.LockManaged(ctx, c.Layer, path)
	}
	editFiles := c.Edit
	c.Edit = func() ([]*edit.File, error) {
		files, err := editFiles()
		if slices.ContainsFunc(files, func(file *edit.File) bool { return file.Path == path && path != c.Layer }) {
			return nil, errors.New("nothing was changed, since a setting was saved in the dashboard meanwhile: try again")
		}
		return files, err
	}
	return func() {}, nil
}

func isReadable(path string) bool {
	file, err := platform.OpenNoFollow(path, os.O_RDONLY, 0)
	if err != nil {
		return false
	}
	file.Close()
	return true
}

// store validates a change and stores it, for a caller who holds the locks.
func (c Change) store(ctx context.Context) (*config.Config, error) {
	files, cfg, err := c.validate()
	if err != nil {
		return nil, err
	}
	// From here on the change goes through, whether or not its caller still waits.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := edit.Save(c.Layer, files); err != nil {
		return nil, &storeError{err}
	}
	return cfg, nil
}

// storeError is the failure of a valid change to reach the disk.
type storeError struct{ error }

func (e *storeError) Unwrap() error { return e.error }

// PreviewConfig returns the config that a change would give, or the reason to refuse it. It writes nothing.
func PreviewConfig(change Change) (*config.Config, error) {
	_, cfg, err := change.validate()
	return cfg, err
}

// validate makes the edit in memory, and gives the edited files and the config that they make.
func (c Change) validate() ([]*edit.File, *config.Config, error) {
	files, err := c.Edit()
	if err != nil {
		return nil, nil, err
	}
	cfg, err := c.loadEdited(files)
	if err != nil {
		return nil, nil, fmt.Errorf("nothing was changed, because the config would be wrong:\n%w", err)
	}
	return files, cfg, nil
}

// loadEdited loads the config as if the files were stored. That tries each device's driver too.
func (c Change) loadEdited(files []*edit.File) (*config.Config, error) {
	sources := c.Sources
	sources.Edits = edit.Edits(files)
	cfg, err := config.Load(sources)
	if err != nil {
		return nil, err
	}
	if err := c.checkKeepsHubs(cfg); err != nil {
		return nil, err
	}
	if c.Check != nil {
		err = c.Check(cfg)
	}
	return cfg, err
}

// checkKeepsHubs refuses a change that would push out some of the hub's config. Only an edit by hand may do that.
func (c Change) checkKeepsHubs(next *config.Config) error {
	if len(next.HubConflicts()) == 0 {
		return nil
	}
	before, err := config.Load(c.Sources)
	if err != nil {
		return nil //nolint:nilerr // The change mends the config, so nothing of the hub's was in force.
	}
	if conflict := next.HubConflictSince(before); conflict != "" {
		return api.Conflict("this does not fit with what head office has set: %s", conflict)
	}
	return nil
}
