package main

import "github.com/spf13/cobra"

// commandEntry is one top-level command.
type commandEntry struct {
	// group is the heading that the help lists it under. With none, it is among the "Additional Commands".
	group string
	build func(*cli) *cobra.Command
}

// commandTable lists every command. To add one, write its constructor in a file of its own, and add a row.
// reload.go is a short example.
func commandTable() []commandEntry {
	return []commandEntry{
		{"Run", newDemoCommand},
		{"Run", newServeCommand},
		{"Run", newAgentCommand},
		{"Run", newHubCommand},

		{"Set up", newInitCommand},
		{"Set up", newDoctorCommand},
		{"Set up", newConfigCommand},
		{"Set up", newReloadCommand},
		{"Set up", newInviteCommand},
		{"Set up", newTokenCommand},
		{"Set up", newAlertCommand},
		{"Set up", newJoinCommand},
		{"Set up", newLeaveCommand},

		{"Devices", newDeviceCommand},
		{"Devices", newDiscoverCommand},
		{"Devices", newProbeCommand},
		{"Devices", newDriversCommand},
		{"Devices", newSendCommand},
		{"Devices", newMaintenanceCommand},

		{"Look", newStatusCommand},
		{"Look", newTradeCommand},
		{"Look", newWatchCommand},
		{"Look", newHistoryCommand},
		{"Look", newReportCommand},
		{"Look", newLostCommand},
		{"Look", newFaultsCommand},
		{"Look", newSuppliesCommand},
		{"Look", newClientsCommand},
		{"Look", newSitesCommand},

		{"Look after", newTypingCommand},
		{"Look after", newBackupCommand},
		{"Look after", newRestoreCommand},

		{"", newVersionCommand},
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "siterelay",
		Short: "Live status of a shop's payment terminals, printers and scanners",
		Long: "siterelay collects the status of a shop's payment terminals, printers and scanners,\n" +
			"and serves it to live dashboards. To look around, run: siterelay demo",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	c := &cli{}
	c.addGlobalFlags(root)
	for _, entry := range commandTable() {
		if entry.group != "" && !root.ContainsGroup(entry.group) {
			root.AddGroup(&cobra.Group{ID: entry.group, Title: entry.group + ":"})
		}
		command := entry.build(c)
		command.GroupID = entry.group
		root.AddCommand(command)
	}
	root.AddCommand(packagingCommands()...)
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		classifyErrors(command)
	}
	return root
}
