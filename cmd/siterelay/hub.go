package main

import (
	"github.com/spf13/cobra"

	"siterelay/cmd/internal/app"
)

func newHubCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "hub",
		Short: "Run a hub: one dashboard for many sites",
		Long: "Run a hub. Gateways connect to its port for sites, each with a code from \"siterelay sites add\".\n" +
			"With --nats it opens no such port, and reads what they send to that NATS server.\n" +
			"It needs a data folder of its own, and has its own tokens.",
		Example: "  siterelay hub\n  siterelay hub --address hub.example.com --data-dir hub",
		Args:    cobra.NoArgs,
	}
	c.addListenFlags(command)
	command.Flags().StringVar(&c.address, "address", "", "`HOST` or HOST:PORT at which sites reach this hub (default public_url's host, or this machine's addresses)")
	command.Flags().StringVar(&c.sitesListen, "sites-listen", "", "`ADDRESS` for sites, TCP (default :4222)")
	command.Flags().StringVar(&c.nats, "nats", "", "`URL` of an outside NATS server, or several with commas between")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		hub, err := app.New(app.Options{Role: app.Hub{}, LoadConfig: c.loadConfig, Version: version()})
		if err != nil {
			return err
		}
		return hub.Run(cmd.Context())
	}
	return command
}
