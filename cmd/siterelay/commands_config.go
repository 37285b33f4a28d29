package main

import "github.com/spf13/cobra"

func configCommands(app *app) []*cobra.Command {
	return []*cobra.Command{newConfigCommand(app), newAlertCommand(app), newReportCommand(app)}
}
