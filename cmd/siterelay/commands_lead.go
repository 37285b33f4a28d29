package main

import "github.com/spf13/cobra"

func leadCommands(app *app) []*cobra.Command {
	return []*cobra.Command{
		newVersionCommand(app), newServeCommand(app), newDemoCommand(app), newReloadCommand(app), newTypingCommand(app),
		newTokenCommand(app), newStatusCommand(app), newHistoryCommand(app), newClientsCommand(app),
		newBackupCommand(app), newRestoreCommand(app), newMaintenanceCommand(app),
	}
}
