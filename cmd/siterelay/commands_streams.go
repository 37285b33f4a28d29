package main

import "github.com/spf13/cobra"

func streamsCommands(app *app) []*cobra.Command {
	return []*cobra.Command{newProbeCommand(), newDriversCommand(), newAgentCommand(app)}
}
