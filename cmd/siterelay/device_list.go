package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/inventory"
	"siterelay/cmd/internal/output"
)

type listedDevice struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Kind       string `json:"kind"`
	Group      string `json:"group"`
	URL        string `json:"url"`
	MAC        string `json:"mac"`
	DependsOn  string `json:"depends_on"`
	DeclaredIn string `json:"file"`
}

func newDeviceListCommand(c *cli) *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the configured devices; \"status\" shows their state", Args: cobra.NoArgs}
	asJSON := addJSONFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := c.loadConfig()
		if err != nil {
			return err
		}
		list := []listedDevice{}
		var rows [][]string
		for _, d := range cfg.Devices {
			url := inventory.PublicURL(d.URL)
			list = append(list, listedDevice{
				ID:         d.ID,
				Name:       d.Name,
				Kind:       string(d.Kind),
				Group:      d.Group,
				URL:        url,
				MAC:        d.MAC,
				DependsOn:  d.DependsOn,
				DeclaredIn: d.File,
			})
			rows = append(rows, []string{d.ID, string(d.Kind), d.Group, d.Name, url, d.MAC})
		}
		if *asJSON {
			return output.JSON(cmd.OutOrStdout(), list)
		}
		if len(rows) == 0 {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), `No devices are configured. Add some with "siterelay device import" or "siterelay device add".`)
			return err
		}
		return output.Table(cmd.OutOrStdout(), []string{"DEVICE", "KIND", "GROUP", "NAME", "URL", "MAC"}, rows)
	}
	return command
}
