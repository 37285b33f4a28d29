package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"siterelay/config"
	"siterelay/devices"
	"siterelay/relay"
	"siterelay/rtc/wire"
)

func newMaintenanceCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "maintenance",
		Short: "Mark a device as being worked on, so that it raises no alert",
	}
	command.AddCommand(newMaintenanceStartCommand(app), &cobra.Command{
		Use:   "end DEVICE...",
		Short: "End maintenance now",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, ids []string) error {
			return commandEach(cmd, app, ids, "maintenance.end", map[string]any{}, "is out of maintenance")
		},
	})
	return command
}

func newMaintenanceStartCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "start DEVICE...",
		Short:   "Start maintenance, with a reason and an end",
		Example: `  siterelay maintenance start till-1-printer --for 30m --reason "new print head"`,
		Args:    cobra.MinimumNArgs(1),
	}
	reason := command.Flags().String("reason", "", "why, for colleagues")
	length := command.Flags().String("for", "1h", "`DURATION`, such as 30m or 2d")
	until := command.Flags().String("until", "", "`WHEN` it ends in the site's time zone, such as \"2030-01-31 08:00\"")
	command.MarkFlagsMutuallyExclusive("for", "until")
	command.RunE = func(cmd *cobra.Command, ids []string) error {
		zone, err := config.Zone(app.sources(cmd))
		if err != nil {
			return err
		}
		now := time.Now().In(zone)
		end, err := maintenanceEnd(*length, *until, now)
		if err != nil {
			return usageError{err}
		}
		args := map[string]any{"reason": *reason, "duration_ms": end.Sub(now).Milliseconds()}
		return commandEach(cmd, app, ids, "maintenance.start", args, "is in maintenance until "+end.In(zone).Format(minuteLayout))
	}
	return command
}

func maintenanceEnd(length, until string, now time.Time) (time.Time, error) {
	duration, err := devices.ParseDuration(length)
	if err != nil {
		return time.Time{}, fmt.Errorf("--for: %w", err)
	}
	end := now.Add(duration)
	if until != "" {
		if end, err = parseBoundary(until, now.Location(), 0); err != nil {
			return end, fmt.Errorf("--until: %w", err)
		}
	}
	// To the gateway, zero milliseconds means no end at all.
	if end.Sub(now) < time.Millisecond {
		return end, fmt.Errorf("maintenance must end in the future, and it is now %s", now.Format(minuteLayout))
	}
	return end, nil
}

// commandEach goes on past a mistyped id, so that the devices after it are not left out unnoticed.
func commandEach(cmd *cobra.Command, app *app, ids []string, name string, args map[string]any, outcome string) error {
	var missing error
	for _, id := range ids {
		args["device"] = id
		err := app.command(cmd.Context(), name, args)
		if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Code == relay.NotFound {
			missing = errors.Join(missing, err)
			continue
		} else if err != nil {
			return errors.Join(missing, err)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%s %s.\n", plain(id), outcome)
	}
	return missing
}

// command sends one to the running gateway. A refusal is a *wire.Error.
func (a *app) command(ctx context.Context, name string, args any) error {
	encoded, err := json.Marshal(args)
	if err != nil {
		return err
	}
	var result wire.Result
	err = a.post(ctx, "/v1/commands", wire.Command{Type: wire.TypeCommand, ID: rand.Text(), Name: name, Args: encoded}, &result)
	if err == nil && result.Error != nil {
		return result.Error
	}
	return err
}
