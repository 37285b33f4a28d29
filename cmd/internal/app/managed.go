package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"time"

	"siterelay/cmd/internal/settings"
	"siterelay/config"
	"siterelay/config/edit"
	"siterelay/relay/commands"
	"siterelay/relay/datafile"
	"siterelay/rtc/api"
)

// The running gateway changes the managed layer by the steps of ChangeConfig. It holds the hand-written files as they are
// in force, so that only a reload brings in an edit by hand, and a mistake in one does not lock the shop's manager out.

// maxWait bounds a change's wait for other changes, and then its wait for the database.
const maxWait = 10 * time.Second

func (a *App) newSettings() *settings.Settings {
	return settings.New(settings.Options{Config: a.config.Load, Commit: a.changeManaged, Preview: a.previewManaged, Log: a.log})
}

func (a *App) changeManaged(ctx context.Context, request settings.Change) (*config.Config, error) {
	// A command holds this lock while it waits for a reload, so it is taken before changing.
	unlock, err := a.lockManaged(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := a.lockChanging(ctx); err != nil {
		return nil, api.Unavailable("nothing was changed: %v", err)
	}
	defer a.changing.Unlock()
	if err := a.catchUp(ctx, request.Actor); err != nil {
		return nil, err
	}

	cfg, err := a.managedChange(request).store(ctx)
	if failure, isStore := errors.AsType[*storeError](err); isStore {
		return nil, a.cannotStore(failure)
	}
	if err != nil && errors.Is(err, ctx.Err()) {
		return nil, api.Unavailable("nothing was changed, since the request was given up")
	}
	if err != nil {
		return nil, err
	}
	request.Stored()
	if err := a.applyManaged(cfg); err != nil {
		a.log.Error("a setting is stored, but not yet in force", "error", err)
		return nil, api.Unavailable("the change is saved, but not yet in force: %v", err)
	}
	return cfg, nil
}

// lockChanging asks again and again, so that it can give up. Close holds changing while it waits for the uplink.
func (a *App) lockChanging(ctx context.Context) error {
	const retry = 2 * time.Millisecond
	for !a.changing.TryLock() {
		select {
		case <-time.After(retry):
		case <-ctx.Done():
			return ctx.Err()
		case <-a.ctx.Done():
			return errClosed
		}
	}
	if a.ctx.Err() != nil {
		a.changing.Unlock()
		return errClosed
	}
	return nil
}

func (a *App) previewManaged(request settings.Change) (*config.Config, error) {
	return PreviewConfig(a.managedChange(request))
}

func (a *App) lockManaged(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	defer context.AfterFunc(a.ctx, cancel)()
	cfg := a.config.Load()
	unlock, err = edit.LockManaged(ctx, cfg.Sources().MainFile(), cfg.ManagedDocument().Path)
	switch {
	case err == nil:
		return unlock, nil
	case a.ctx.Err() != nil:
		return nil, api.Unavailable("nothing was changed: %v", errClosed)
	case ctx.Err() != nil:
		return nil, api.Unavailable("nothing was changed, since another change is still under way; try again")
	}
	return nil, a.cannotStore(err)
}

func (a *App) cannotStore(err error) error {
	a.log.Error("a setting cannot be stored", "error", err)
	return api.Unavailable("nothing was changed, since the gateway cannot write to its disk: %v", err)
}

// managedChange gives a change to the config in force. It has no Reload.
func (a *App) managedChange(request settings.Change) Change {
	cfg := a.config.Load()
	doc := cfg.ManagedDocument()
	return Change{
		Sources: cfg.Held(),
		Layer:   doc.Path,
		Edit: func() ([]*edit.File, error) {
			file, err := edit.Parse(doc.Path, doc.Text)
			if err != nil {
				return nil, err
			}
			file.Begin(edit.ManagedHeading)
			return []*edit.File{file}, request.Edit(cfg, file)
		},
		Check: func(next *config.Config) error {
			if err := a.options.Role.checkConfig(next); err != nil {
				return api.Refuse(http.StatusUnprocessableEntity, commands.Invalid, "%v", err)
			}
			if err := request.Check(next); err != nil {
				return err
			}
			return checkNextStart(cfg, next)
		},
	}
}

// checkNextStart refuses a change that suits the hand-written files in force, but would spoil an edit of them that awaits its reload.
func checkNextStart(cfg, next *config.Config) error {
	if !cfg.FilesChanged() {
		return nil
	}
	sources := cfg.Sources()
	_, errBefore := config.Load(sources)
	doc := next.ManagedDocument()
	sources.Edits = map[string]string{doc.Path: doc.Text}
	if _, err := config.Load(sources); err != nil && errBefore == nil {
		return api.Conflict("a hand-written file was edited, and with this change the gateway would not start again:\n%v", err)
	}
	return nil
}

// catchUp makes the stored managed file and the one in force the same, so that a change overwrites nothing unseen.
// They differ if a command was killed before its reload, or if the file was edited, damaged or lost.
func (a *App) catchUp(ctx context.Context, actor string) error {
	inForce := a.config.Load().ManagedDocument()
	stored, err := config.ReadManaged(a.startConfig.DataDir)
	if err == nil && stored == inForce.Text {
		return nil
	}
	if err != nil || stored == "" {
		return a.rewriteManaged(inForce, err)
	}
	if _, err := a.reload(ctx, actor); err != nil {
		return api.Conflict("the settings were changed on the gateway itself, and have a mistake that must be mended there first:\n%v", err)
	}
	return nil
}

// rewriteManaged stores the managed layer in force over a file that is lost or damaged, and keeps what is left of that.
func (a *App) rewriteManaged(inForce config.Document, cause error) error {
	// With a second name in place of a rename, there is no moment without a file.
	aside := datafile.UnusedName(inForce.Path+".corrupt-", time.Now())
	if err := os.Link(inForce.Path, aside); errors.Is(err, fs.ErrNotExist) {
		aside = ""
	} else if err != nil {
		return a.cannotStore(err)
	}
	text := inForce.Text
	if text == "" {
		text = edit.ManagedHeading
	}
	if err := datafile.Write(inForce.Path, []byte(text)); err != nil {
		return a.cannotStore(err)
	}
	a.log.Warn("the managed file was lost or damaged, and is written anew from the settings in force", "kept", aside, "error", cause)
	return nil
}

// applyManaged puts a config in force that was loaded from the very text that is now stored. The caller holds changing.
func (a *App) applyManaged(cfg *config.Config) error {
	polled, err := openDrivers(a.drivers, cfg)
	if err != nil {
		return err
	}
	// The relay has the change as soon as it is told, so Close may end this wait. A caller who has gone may not.
	ctx, cancel := context.WithTimeout(a.ctx, maxWait)
	defer cancel()
	err = a.relay.Configure(ctx, shopOf(cfg))
	a.apply(cfg, polled)
	if err != nil {
		return fmt.Errorf("dashboards show it once the database can be written: %w", err)
	}
	return nil
}

// checkManagedFile tells of a file that the next start could not use, while the settings in force can still replace it.
func (a *App) checkManagedFile() {
	const remedy = " Before then, save any setting in the dashboard, which writes it anew."
	a.fileNotices.mu.Lock()
	defer a.fileNotices.mu.Unlock()
	inForce := a.config.Load().ManagedDocument()
	before := a.fileNotices.managed
	now, err := os.Stat(inForce.Path)
	if now != nil && before != nil && now.Size() == before.Size() && now.ModTime().Equal(before.ModTime()) && now.Mode() == before.Mode() {
		return
	}
	message := ""
	if errors.Is(err, fs.ErrNotExist) {
		if inForce.Text != "" {
			message = "The gateway's managed.toml is missing, so a restart would lose what was set in the dashboard." + remedy
		}
	} else if _, err = config.ReadManaged(a.startConfig.DataDir); err != nil {
		message = "The gateway cannot use its managed.toml, which holds what was set in the dashboard, and would not start again." + remedy
	}
	a.fileNotices.managed = nil
	if err == nil {
		a.fileNotices.managed = now
	}
	a.setFileNotice("settings", message, err)
}
