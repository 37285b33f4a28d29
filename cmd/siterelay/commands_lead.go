package main

import "github.com/spf13/cobra"

func leadCommands(app *app) []*cobra.Command {
	return []*cobra.Command{newVersionCommand(app)}
}
