package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/period"
	"siterelay/config"
	"siterelay/relay/commands"
	"siterelay/relay/escape"
	"siterelay/rtc/wire"
)

func newMaintenanceCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "maintenance",
		Short: "Mark a device as being worked on, so that it raises no alert",
	}
	command.AddCommand(newMaintenanceStartCommand(c), newMaintenanceEndCommand(c))
	return command
}

func newMaintenanceStartCommand(c *cli) *cobra.Command {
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
		zone, err := config.Zone(c.sources())
		if err != nil {
			return err
		}
		now := time.Now().In(zone)
		end, err := period.MaintenanceEnd(*length, *until, now)
		if err != nil {
			return usageError{err}
		}
		args := map[string]any{"reason": *reason, "duration_ms": end.Sub(now).Milliseconds()}
		return c.commandEachDevice(cmd, ids, "maintenance.start", args, "is in maintenance until "+end.In(zone).Format(period.MinuteLayout))
	}
	return command
}

func newMaintenanceEndCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "end DEVICE...",
		Short: "End maintenance now",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, ids []string) error {
			return c.commandEachDevice(cmd, ids, "maintenance.end", map[string]any{}, "is out of maintenance")
		},
	}
}

// commandEachDevice sends the running gateway one command for each device, and prints the outcome after each id.
// It goes on past an unknown id, so that one typing mistake does not leave the other devices out.
func (c *cli) commandEachDevice(cmd *cobra.Command, ids []string, name string, args map[string]any, outcome string) error {
	var unknown error
	for _, id := range ids {
		args["device"] = id
		err := c.gateway().Command(cmd.Context(), name, args)
		refusal, refused := errors.AsType[*wire.Error](err)
		switch {
		case err == nil:
			fmt.Fprintf(cmd.OutOrStdout(), "%s %s.\n", escape.Line(id), outcome)
		case refused && refusal.Code == commands.NotFound:
			unknown = errors.Join(unknown, err)
		default:
			return errors.Join(unknown, err)
		}
	}
	return unknown
}
