package main

import "github.com/spf13/cobra"

func applianceCommands(app *app) []*cobra.Command {
	return []*cobra.Command{newInviteCommand(app)}
}
