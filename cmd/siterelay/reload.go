package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/config"
	"siterelay/devices"
	"siterelay/relay"
	"siterelay/rtc"
)

// reloaded is the reply of POST /v1/reload.
type reloaded struct {
	Devices int `json:"devices"`
	// NeedRestart names the changed settings that are not yet in force.
	NeedRestart []string `json:"need_restart"`
}

func newReloadCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "reload",
		Short: "Have the running gateway read its config again",
		Long: "Have the running gateway read its config again. Dashboards stay connected, and unchanged devices are left alone.\n" +
			"If the config has a mistake, the gateway keeps the old one and this exits 1.",
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		var result reloaded
		if err := app.post(cmd.Context(), "/v1/reload", nil, &result); err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), result)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Reloaded. Configured devices: %d.\n", result.Devices)
		if len(result.NeedRestart) > 0 {
			fmt.Fprintf(cmd.OutOrStdout(), "These changes need a restart: %s.\n", strings.Join(result.NeedRestart, ", "))
		}
		return nil
	}
	return command
}

func (g *gateway) postReload(w http.ResponseWriter, r *http.Request, caller rtc.Caller) error {
	result, err := g.reload(r.Context(), caller.Name)
	if err != nil {
		return rtc.Refuse(http.StatusUnprocessableEntity, relay.Invalid, "the old config stays in force:\n%v", err)
	}
	return rtc.WriteJSON(w, result)
}

const reloadNotice = "reload"

// reload applies a config whole or not at all.
func (g *gateway) reload(ctx context.Context, actor string) (reloaded, error) {
	g.changing.Lock()
	defer g.changing.Unlock()
	cfg, err := g.reread()
	var polled []devices.Polled
	if err == nil {
		polled, err = g.polled(cfg)
	}
	if err != nil {
		g.log.Error("reload failed; the old config stays in force", "audit", true, "actor", actor, "error", err)
		g.relay.SetNotice(relay.Notice{Code: reloadNotice,
			Message: "The gateway's new settings have a mistake, so it keeps the old ones. \"siterelay config check\" names it."})
		return reloaded{}, err
	}
	// The relay must know a new device before its first reading. On a full disk it takes the change when space returns.
	if err := g.relay.Configure(ctx, relaySite(cfg)); err != nil {
		g.log.Warn("the new devices are not stored yet", "error", err)
	}
	g.apply(cfg, polled)
	g.relay.SetNotice(relay.Notice{Code: reloadNotice})
	result := reloaded{Devices: len(cfg.Devices), NeedRestart: append([]string{}, config.NeedRestart(g.started, cfg)...)}
	g.log.Info("reloaded", "audit", true, "actor", actor, "devices", result.Devices)
	if len(result.NeedRestart) > 0 {
		g.log.Warn("some changes need a restart", "settings", strings.Join(result.NeedRestart, ", "))
	}
	return result, nil
}
