package app

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"siterelay/config"
)

const (
	hubLayerNoticeCode = "hub_config"
	// layerRecheck bounds the time for which a change that shows in no file goes unseen, such as a new token.
	layerRecheck = time.Minute
)

// layerLook is what the last look at the hub's layer and at the record of a restore found. changing guards it.
type layerLook struct {
	stamps [2]fileStamp
	at     time.Time
}

// fileStamp is zero for a file that is not there.
type fileStamp struct {
	size, changed int64
	mode          fs.FileMode
}

func stampOf(path string) fileStamp {
	info, err := os.Lstat(path)
	if err != nil {
		return fileStamp{}
	}
	return fileStamp{info.Size(), info.ModTime().UnixNano(), info.Mode()}
}

func (a *App) layerStamps() [2]fileStamp {
	dir := a.startConfig.DataDir
	return [2]fileStamp{stampOf(config.HubLayerFile(dir)), stampOf(missingFile(dir))}
}

// watchHubLayer does not wait for changing, since Close holds that while it waits for the caller.
func (a *App) watchHubLayer() {
	if !a.changing.TryLock() {
		return
	}
	defer a.changing.Unlock()
	last := a.fileNotices.layer
	if a.layerStamps() != last.stamps || time.Since(last.at) >= layerRecheck {
		a.checkHubLayer()
	}
}

// checkHubLayer writes a lost layer anew, and brings the notices up to date. The caller holds changing.
func (a *App) checkHubLayer() {
	a.fileNotices.layer = layerLook{stamps: a.layerStamps(), at: time.Now()}
	cfg := a.config.Load()
	message, cause := a.hubLayerMessage(cfg)
	missingMessage := a.missingMessage(cfg, time.Now())
	a.fileNotices.mu.Lock()
	defer a.fileNotices.mu.Unlock()
	a.setLayerNotice(hubLayerNoticeCode, message, cause)
	a.setLayerNotice(missingNoticeCode, missingMessage, nil)
}

func (a *App) setLayerNotice(code, message string, cause error) {
	if a.changeNotice(code, message) && message != "" {
		a.log.Warn("the config needs attention", "notice", message, "error", cause)
	}
}

func (a *App) hubLayerMessage(cfg *config.Config) (message string, cause error) {
	if err := a.repairHubLayer(cfg); err != nil {
		return fmt.Sprintf("The gateway's %s is lost or damaged, and cannot be written anew. A restart would lose what head office set.", config.HubLayerName), err
	}
	isDamaged := cfg.HubUnusable() != nil && stampOf(config.HubLayerFile(a.startConfig.DataDir)) != fileStamp{}
	damage := fmt.Sprintf("The gateway cannot use its %s, so the devices and settings from head office are missing here. ", config.HubLayerName)
	conflicts := cfg.HubConflicts()
	switch {
	case isDamaged && cfg.Uplink.Manage:
		return damage + "They return when the hub sends them again.", cfg.HubUnusable()
	case isDamaged:
		return damage + `Restore a backup, or run "siterelay config adopt --drop" to do without them.`, cfg.HubUnusable()
	case len(cfg.HubFiles()) > 0 && !cfg.Uplink.Manage:
		return `This site no longer takes settings from head office. Those that it last got stay in force, and cannot be changed ` +
			`until someone runs "siterelay config adopt" on the gateway.`, nil
	case len(conflicts) > 0:
		return `Some of head office's settings are not in force, since they do not fit with this gateway's own. "siterelay config check" names them.`,
			errors.New(firstLines(conflicts))
	}
	return "", nil
}

// hasLostHubLayer reports whether the next start would lack the hub's files that are in force.
func (a *App) hasLostHubLayer(inForce *config.Config) bool {
	if inForce == nil || len(inForce.HubFiles()) == 0 {
		return false
	}
	dir := a.startConfig.DataDir
	_, err := config.ReadHubLayer(dir)
	return err != nil || stampOf(config.HubLayerFile(dir)) == fileStamp{}
}

func (a *App) repairHubLayer(inForce *config.Config) error {
	if !a.hasLostHubLayer(inForce) {
		return nil
	}
	if err := storeHubFiles(a.startConfig.DataDir, inForce.HubFiles()); err != nil {
		return err
	}
	a.log.Warn("the hub's config was lost or damaged, and is written anew from the settings in force", "file", config.HubLayerName)
	return nil
}
