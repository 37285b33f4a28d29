package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"siterelay/config"
	"siterelay/devices/shop"
	"siterelay/relay/datafile"
	"siterelay/relay/tokens"
)

func newDemoCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Run the gateway against a simulated shop",
		Long: "Run the real gateway and drivers against simulated terminals, printers and scanners on loopback.\n" +
			"It keeps its data in a temporary folder, or in an empty --data-dir, and sends no alerts.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runDemo(cmd, app.sources(cmd)) },
	}
	listenFlags(command)
	return command
}

func runDemo(cmd *cobra.Command, sources config.Sources) error {
	scratch, remove, err := datafile.Scratch("siterelay-demo-")
	if err != nil {
		return err
	}
	defer remove()
	dir := cmp.Or(sources.Flags["data_dir"], scratch)
	marker, err := claimForDemo(dir)
	if err != nil {
		return err
	}
	sources.Flags["data_dir"], sources.Flags["site"], sources.File = dir, "demo-market", cmp.Or(sources.File, marker)
	simulated, err := shop.Open(scratch, rand.Uint64())
	if err != nil {
		return err
	}
	defer simulated.Close()
	read := func() (*config.Config, error) {
		cfg, err := config.Load(sources)
		if err == nil {
			useShop(cfg, simulated)
		}
		return cfg, err
	}
	return serve(cmd.Context(), read, func(g *gateway) error {
		first, err := demoToken(g, "front-desk", tokens.Admin)
		second, secondErr := demoToken(g, "back-office", tokens.Operator)
		g.spawn(simulated.Run)
		g.ready = func() { printDemoLinks(cmd.OutOrStdout(), g, first, second) }
		return cmp.Or(err, secondErr)
	})
}

// claimForDemo keeps the demo out of a real gateway's folder, whose devices it would remove.
// It marks the folder with an empty config, which also keeps this machine's own config out.
func claimForDemo(dir string) (marker string, err error) {
	marker = filepath.Join(dir, "demo.toml")
	if _, err := os.Stat(marker); err == nil {
		return marker, nil
	}
	if _, err := os.Stat(filepath.Join(dir, "siterelay.db")); err == nil {
		return "", fmt.Errorf("%s holds a real gateway's data: leave out --data-dir, or name an empty folder", dir)
	}
	return marker, errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(marker, nil, 0o600))
}

func useShop(cfg *config.Config, simulated *shop.Shop) {
	cfg.Devices, cfg.Webhooks, cfg.Alerts, cfg.HeartbeatURL, cfg.Uplink.URL = nil, nil, nil, "", ""
	for _, d := range simulated.Devices() {
		cfg.Devices = append(cfg.Devices, config.Device{
			ID: d.ID, URL: d.URL, Name: d.Name, Kind: d.Kind, Group: d.Group, Options: d.Options,
			Interval: d.Interval, Timeout: d.Timeout, Failures: d.Failures,
		})
	}
}

func demoToken(g *gateway, name string, role tokens.Role) (string, error) {
	if err := g.tokens.Revoke(name); err != nil && !errors.Is(err, tokens.ErrNotFound) {
		return "", err
	}
	return g.tokens.Create(tokens.Token{Name: name, Scope: tokens.Scope{Role: role}})
}

func printDemoLinks(w io.Writer, g *gateway, first, second string) {
	url := g.info().URL
	fmt.Fprintf(w, `
A simulated shop of %d devices is running. Open its dashboard as "front-desk":

  %s/#token=%s

To see the typing hint, open this in a second window as "back-office", and type in a note:

  %s/#token=%s

In a terminal: siterelay status --data-dir %s
Ctrl-C ends the demo.

`, len(g.started.Devices), url, first, url, second, g.started.DataDir)
}
