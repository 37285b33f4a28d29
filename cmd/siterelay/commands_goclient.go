package main

import "github.com/spf13/cobra"

func goclientCommands(app *app) []*cobra.Command {
	return []*cobra.Command{newWatchCommand(app)}
}
