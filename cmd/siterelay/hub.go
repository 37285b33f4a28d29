package main

import (
	"errors"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/app"
)

func newHubCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "hub",
		Short: "Run a hub: one dashboard for many sites",
		Long: "Run a hub. It reads what gateways send to NATS through their [uplink], and creates the stream if there is none.\n" +
			"It needs a data folder of its own, and has its own tokens.",
		Example: "  siterelay hub --nats nats://127.0.0.1:4222 --data-dir hub",
		Args:    cobra.NoArgs,
	}
	c.addListenFlags(command)
	command.Flags().StringVar(&c.nats, "nats", "", "`URL` of the NATS server, or several with commas between")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		hub, err := app.New(app.Options{Role: app.Hub{}, LoadConfig: c.loadConfig, Version: version()})
		if errors.Is(err, app.ErrNoNATS) {
			return usageError{err}
		}
		if err != nil {
			return err
		}
		return hub.Run(cmd.Context())
	}
	return command
}
