package main

import (
	"cmp"
	"errors"
	"fmt"
	neturl "net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/inventory"
	"siterelay/config"
	"siterelay/config/edit"
)

func newDeviceCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "device",
		Short: "Import, list, add, remove and export the configured devices",
		Long: "Change the devices in the config. New ones go to conf.d/devices.toml, and known ones are changed where they stand.\n" +
			"Comments stay, and a running gateway takes the change at once.",
	}
	command.AddCommand(newDeviceImportCommand(app), newDeviceAddCommand(app), newDeviceListCommand(app),
		newDeviceRemoveCommand(app), newDeviceExportCommand(app))
	return command
}

func (a *app) mainConfigFile() string {
	return cmp.Or(a.configFile, os.Getenv("SITERELAY_CONFIG"), config.DefaultFile)
}

func (a *app) openInventory() (*inventory.Inventory, error) {
	cfg, err := a.load(nil)
	if err != nil {
		return nil, err
	}
	return inventory.Open(cfg, a.mainConfigFile())
}

// changeDevices saves what edit changes, if the config is valid with it, and has a running gateway take it.
// It reloads even with nothing to save: the same command may have been killed just before its reload.
func (a *app) changeDevices(cmd *cobra.Command, change func(*inventory.Inventory) error) error {
	unlock, err := edit.Lock(a.mainConfigFile())
	if err != nil {
		return err
	}
	defer unlock()
	inv, err := a.openInventory()
	if err != nil {
		return err
	}
	if err := change(inv); err != nil {
		return err
	}
	if err := a.checkEdits(cmd, inv.Files); err != nil {
		return err
	}
	if err := edit.Save(a.mainConfigFile(), inv.Files); err != nil {
		return err
	}
	if err := a.post(cmd.Context(), "/v1/reload", nil, nil); err != nil && !errors.Is(err, errNotRunning) {
		return fmt.Errorf("the config is saved, but the running gateway has not taken it: %w", err)
	}
	return nil
}

func (a *app) saveConfig(files []*edit.File) error {
	if _, err := a.loadEdited(files); err != nil {
		return err
	}
	return edit.Save(a.mainConfigFile(), files)
}

// loadEdited gives the config as it would be with the files saved.
func (a *app) loadEdited(files []*edit.File) (*config.Config, error) {
	sources := a.sources(nil)
	sources.Edits = edit.Edits(files)
	cfg, err := config.Load(sources)
	if err != nil {
		return nil, fmt.Errorf("nothing was changed, because the config would be wrong:\n%w", err)
	}
	return cfg, nil
}

// checkEdits only warns of too little room: a gateway that has stored its devices takes a few more.
func (a *app) checkEdits(cmd *cobra.Command, files []*edit.File) error {
	cfg, err := a.loadEdited(files)
	if err != nil {
		return err
	}
	if _, err := cfg.Room(); err != nil {
		cmd.PrintErrln("warning:", err)
	}
	return nil
}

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

func newDeviceListCommand(app *app) *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the configured devices; \"status\" shows their state", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := app.load(cmd)
		if err != nil {
			return err
		}
		list, rows := []listedDevice{}, [][]string{}
		for _, d := range cfg.Devices {
			url := inventory.PublicURL(d.URL)
			list = append(list, listedDevice{d.ID, d.Name, string(d.Kind), d.Group, url, d.MAC, d.DependsOn, d.File})
			rows = append(rows, []string{d.ID, string(d.Kind), d.Group, d.Name, url, d.MAC})
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), list)
		}
		if len(rows) == 0 {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), `No devices are configured. Add some with "siterelay device import" or "siterelay device add".`)
			return err
		}
		return printTable(cmd.OutOrStdout(), []string{"DEVICE", "KIND", "GROUP", "NAME", "URL", "MAC"}, rows)
	}
	return command
}

func newDeviceRemoveCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "remove ID...",
		Short: "Stop watching devices; their history stays",
		Long:  "Take devices out of the config. One that registered itself by reporting is removed from the running gateway.",
		Args:  cobra.MinimumNArgs(1),
		RunE:  func(cmd *cobra.Command, ids []string) error { return app.removeDevices(cmd, ids) },
	}
}

func (a *app) removeDevices(cmd *cobra.Command, ids []string) error {
	inv, err := a.openInventory()
	if err != nil {
		return err
	}
	var configured, registered []string
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		switch {
		case inv.Has(id):
			configured = append(configured, id)
		case a.watches(cmd, id):
			registered = append(registered, id)
		default:
			return fmt.Errorf("nothing was removed: there is no device %q in the config or in a running gateway", id)
		}
	}
	if len(configured) > 0 {
		err = a.changeDevices(cmd, func(inv *inventory.Inventory) error { return inv.Remove(configured) })
	} else {
		err = a.post(cmd.Context(), "/v1/reload", nil, nil)
	}
	if err != nil {
		return err
	}
	// What the reload took away had left the config already, by a command that was killed before its own reload.
	for _, id := range slices.Clone(registered) {
		if !a.watches(cmd, id) {
			configured = append(configured, id)
			registered = slices.DeleteFunc(registered, func(other string) bool { return other == id })
		}
	}
	for _, id := range configured {
		fmt.Fprintln(cmd.OutOrStdout(), id, "is removed.")
	}
	return commandEach(cmd, a, registered, "device.remove", map[string]any{}, "is removed, until it reports again")
}

// watches reports whether a running gateway has a device.
func (a *app) watches(cmd *cobra.Command, id string) bool {
	return a.get(cmd.Context(), "/v1/devices/"+neturl.PathEscape(id), nil) == nil
}

func newDeviceExportCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "export",
		Short:   "Print the configured devices as CSV, without secrets",
		Example: "  siterelay device export > devices.csv",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			inv, err := app.openInventory()
			if err != nil {
				return err
			}
			withSecrets, err := inv.Export(cmd.OutOrStdout())
			if len(withSecrets) > 0 {
				cmd.PrintErrf("Secrets are left out of: %s. An import here keeps them.\n", strings.Join(withSecrets, ", "))
			}
			return err
		},
	}
}
