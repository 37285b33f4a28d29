package app

import (
	"context"
	"strings"

	"siterelay/config"
	"siterelay/devices"
	"siterelay/relay"
)

// Reloaded is the result of a reload, and the reply of POST /v1/reload.
type Reloaded struct {
	Devices int `json:"devices"`
	// NeedRestart names the changed settings that are not yet in force.
	NeedRestart []string `json:"need_restart"`
}

const reloadNoticeCode = "reload"

// Reload reads the config again, and puts it in force whole or not at all. The audit trail names actor.
func (a *App) Reload(ctx context.Context, actor string) (Reloaded, error) {
	a.changing.Lock()
	defer a.changing.Unlock()
	if a.ctx.Err() != nil {
		return Reloaded{}, errClosed
	}
	result, err := a.reload(ctx, actor)
	if err != nil {
		return Reloaded{}, err
	}
	return a.rejoinAfterReload(actor, result)
}

// reload is Reload for a caller who holds changing.
func (a *App) reload(ctx context.Context, actor string) (Reloaded, error) {
	cfg, polled, err := a.prepareReload()
	if err != nil {
		a.log.Error("reload failed; the old config stays in force", "audit", true, "actor", actor, "error", err)
		a.relay.SetNotice(relay.Notice{
			Code:    reloadNoticeCode,
			Message: `The gateway's new settings have a mistake, so it keeps the old ones. "siterelay config check" names it.`,
		})
		return Reloaded{}, err
	}

	// The relay must know a new device before its first reading. On a full disk it takes the change when space returns.
	if err := a.relay.Configure(ctx, shopOf(cfg)); err != nil {
		a.log.Warn("the new devices are not stored yet", "error", err)
	}
	a.apply(cfg, polled)
	a.relay.SetNotice(relay.Notice{Code: reloadNoticeCode}) // With no message, this clears the notice.

	result := Reloaded{
		Devices:     len(cfg.Devices),
		NeedRestart: append([]string{}, config.NeedRestart(a.startConfig, cfg)...), // never null in JSON
	}
	a.log.Info("reloaded", "audit", true, "actor", actor, "devices", result.Devices)
	if len(result.NeedRestart) > 0 {
		a.log.Warn("some changes need a restart", "settings", strings.Join(result.NeedRestart, ", "))
	}
	return result, nil
}

// prepareReload does every step of a reload that can refuse the config. It puts nothing in force.
func (a *App) prepareReload() (*config.Config, []devices.Polled, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, nil, err
	}
	polled, err := openDrivers(a.drivers, cfg)
	return cfg, polled, err
}

func (a *App) loadConfig() (*config.Config, error) {
	cfg, err := a.options.LoadConfig()
	if err != nil {
		return nil, err
	}
	// A new data_dir waits for a restart, so the managed layer must stay that of the folder in use.
	if a.startConfig != nil && cfg.DataDir != a.startConfig.DataDir {
		sources := cfg.Held()
		sources.ManagedDir = a.startConfig.DataDir
		cfg, err = config.Load(sources)
		if err != nil {
			return nil, err
		}
	}
	if inForce := a.config.Load(); a.hasLostHubLayer(inForce) {
		cfg, err = config.Load(cfg.Held().HoldingHubOf(inForce))
		if err != nil {
			return nil, err
		}
	}
	if err := cfg.CheckWhole(); err != nil {
		return nil, err
	}
	return cfg, a.options.Role.checkConfig(cfg)
}

// apply puts in force the settings that need no restart, except the relay's. It cannot fail.
func (a *App) apply(cfg *config.Config, polled []devices.Polled) {
	a.config.Store(cfg)
	a.logLevel.Set(cfg.Level())
	for _, warning := range cfg.Warnings() {
		a.log.Warn("the config may not do what was meant", "detail", warning)
	}
	a.tokens.Declare(DeclaredTokens(cfg))
	a.applyOIDC(cfg)
	a.repairFiles()
	a.checkHubLayer()
	a.alerter.Apply(AlertOptions(cfg))
	a.applyMQTT(cfg)
	a.backups.Apply(cfg.Backup)
	a.poller.Set(polled)
	a.applyTyping()
}
