package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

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
	until := command.Flags().String("until", "", "`WHEN` it ends, such as \"2030-01-31 08:00\"")
	command.MarkFlagsMutuallyExclusive("for", "until")
	command.RunE = func(cmd *cobra.Command, ids []string) error {
		text := cmp.Or(*until, *length)
		end, err := parseMoment(text, 1)
		duration := time.Until(end).Round(100 * time.Millisecond)
		if err != nil || duration <= 0 {
			return usagef("maintenance must end in the future, such as --for 30m; %q does not", text)
		}
		args := map[string]any{"reason": *reason, "duration_ms": duration.Milliseconds()}
		return commandEach(cmd, app, ids, "maintenance.start", args, "is in maintenance until "+end.Format(time.DateTime))
	}
	return command
}

func commandEach(cmd *cobra.Command, app *app, ids []string, name string, args map[string]any, outcome string) error {
	for _, id := range ids {
		args["device"] = id
		if err := app.command(cmd.Context(), name, args); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%s %s.\n", plain(id), outcome)
	}
	return nil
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
