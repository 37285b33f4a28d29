package main

import "github.com/spf13/cobra"

func applianceCommands(app *app) []*cobra.Command {
	return append(packagingCommands(), newInitCommand(app), newInviteCommand(app), newDeviceCommand(app), newDoctorCommand(app))
}
