package main

import "github.com/spf13/cobra"

func netdriversCommands(*app) []*cobra.Command {
	return []*cobra.Command{newDiscoverCommand()}
}
