package main

import "github.com/spf13/cobra"

func hubCommands(app *app) []*cobra.Command {
	return []*cobra.Command{newHubCommand(app), newSitesCommand(app)}
}
