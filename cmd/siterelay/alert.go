package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/output"
	"siterelay/relay/alerts"
)

func newAlertCommand(c *cli) *cobra.Command {
	command := &cobra.Command{Use: "alert", Short: "Try out the alert channels"}
	command.AddCommand(newAlertTestCommand(c))
	return command
}

func newAlertTestCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "test [NAME]",
		Short: "Send a test message to every alert channel and webhook, or to the one named",
		Long:  "Send a test message to every [[alert]] and [[webhook]] in the config, or to the one named.\nThe gateway need not be running.",
		Args:  cobra.MaximumNArgs(1),
	}
	asJSON := addJSONFlag(command)
	command.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := c.loadConfig()
		if err != nil {
			return err
		}
		options := app.AlertOptions(cfg)
		errNoReceiver := errors.New("the config has no [[alert]] or [[webhook]]")
		if len(args) == 1 {
			keepReceiver(&options, args[0])
			errNoReceiver = fmt.Errorf("%w named %q", errNoReceiver, args[0])
		}
		outcomes := alerts.Test(cmd.Context(), options)
		if len(outcomes) == 0 {
			return errNoReceiver
		}
		var rows [][]string
		var errUndelivered error
		for _, outcome := range outcomes {
			result := "sent"
			if outcome.Error != "" {
				result = "failed: " + outcome.Error
				errUndelivered = errors.New("not every test message was delivered")
			}
			rows = append(rows, []string{outcome.Receiver, result})
		}
		if *asJSON {
			return errors.Join(output.JSON(cmd.OutOrStdout(), outcomes), errUndelivered)
		}
		return errors.Join(output.Table(cmd.OutOrStdout(), []string{"RECEIVER", "RESULT"}, rows), errUndelivered)
	}
	return command
}

// keepReceiver drops every channel and webhook that has another name.
func keepReceiver(options *alerts.Options, name string) {
	options.Channels = slices.DeleteFunc(options.Channels, func(c alerts.Channel) bool { return !strings.EqualFold(c.Name, name) })
	options.Webhooks = slices.DeleteFunc(options.Webhooks, func(w alerts.Webhook) bool { return !strings.EqualFold(w.Name, name) })
}
