package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/relay/alerts"
)

func newAlertCommand(app *app) *cobra.Command {
	test := &cobra.Command{
		Use:   "test [NAME]",
		Short: "Send a test message to every alert channel and webhook, or to the one named",
		Long:  "Send a test message to every [[alert]] and [[webhook]] in the config, or to the one named.\nThe gateway need not be running.",
		Args:  cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(test)
	test.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := app.load(cmd)
		if err != nil {
			return err
		}
		options, nobody := alertOptions(cfg), errors.New("the config has no [[alert]] or [[webhook]]")
		for _, name := range args {
			options.Channels = slices.DeleteFunc(options.Channels, func(c alerts.Channel) bool { return !strings.EqualFold(c.Name, name) })
			options.Webhooks = slices.DeleteFunc(options.Webhooks, func(w alerts.Webhook) bool { return !strings.EqualFold(w.Name, name) })
			nobody = fmt.Errorf("%w named %q", nobody, name)
		}
		outcomes := alerts.Test(cmd.Context(), options)
		if len(outcomes) == 0 {
			return nobody
		}
		var rows [][]string
		var failed error
		for _, outcome := range outcomes {
			result := "sent"
			if outcome.Error != "" {
				result, failed = "failed: "+outcome.Error, errors.New("not every test message was delivered")
			}
			rows = append(rows, []string{outcome.Receiver, result})
		}
		if *asJSON {
			return errors.Join(printJSON(cmd.OutOrStdout(), outcomes), failed)
		}
		return errors.Join(printTable(cmd.OutOrStdout(), []string{"RECEIVER", "RESULT"}, rows), failed)
	}
	command := &cobra.Command{Use: "alert", Short: "Try out the alert channels"}
	command.AddCommand(test)
	return command
}
