package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/demo"
)

const demoGreeting = `
A simulated shop of %d devices is running. Its history is simulated too. Open its dashboard as "front-desk":

  %s

To see the typing hint, open this in a second window as "back-office", and type in a note:

  %s

In a terminal: siterelay status --data-dir %s
Ctrl-C ends the demo.

`

const chainGreeting = `
A simulated chain is running: a hub, and %d shops with %d devices. Open the hub's dashboard as "head-office":

  %s

To see it as an operator does, open this one in a private window:

  %s

One shop cannot take cards, one has yet to join, one refuses the chain's config, and one will soon lose its power.
Reports has a month of simulated history.

In a terminal: siterelay sites --data-dir %s
Ctrl-C ends the demo.

`

func newDemoCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Run the gateway against a simulated shop, or a hub with a chain of them",
		Long: "Run the real gateway and drivers against simulated terminals, printers and scanners on loopback.\n" +
			"It begins with some months of simulated history.\n" +
			"It keeps its data in a temporary folder, or in an empty --data-dir, and sends no alerts but on a channel\n" +
			"that you add in its Settings.\n" +
			"With --chain it runs a hub and a dozen such shops that join it, always in a temporary folder.",
		Args: cobra.NoArgs,
	}
	c.addListenFlags(command)
	chain := command.Flags().Bool("chain", false, "run a hub and a dozen simulated shops")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		if *chain {
			return runChainDemo(cmd, c)
		}
		return demo.Run(cmd.Context(), c.sources(), version(), func(started demo.Started) {
			fmt.Fprintf(cmd.OutOrStdout(), demoGreeting, started.Devices, started.AdminLink, started.OperatorLink, started.DataDir)
		})
	}
	return command
}

func runChainDemo(cmd *cobra.Command, c *cli) error {
	if c.dataDir != "" || c.configFile != "" {
		return usageError{errors.New("--chain makes its own config and a temporary folder: leave out --config and --data-dir")}
	}
	return demo.RunChain(cmd.Context(), c.sources().Flags, version(), func(started demo.ChainStarted) {
		fmt.Fprintf(cmd.OutOrStdout(), chainGreeting, started.Shops, started.Devices, started.AdminLink, started.OperatorLink, started.DataDir)
	})
}
