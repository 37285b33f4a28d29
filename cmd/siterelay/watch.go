package main

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/devices"
	"siterelay/rtc/client"
)

func newWatchCommand(app *app) *cobra.Command {
	var endpoint client.Endpoint
	var site string
	command := &cobra.Command{
		Use:   "watch",
		Short: "Follow every device's status live, as a dashboard does",
		Long: "Connects over WebRTC, prints the current state, then a line for each change. It reconnects by itself,\n" +
			"and says so whenever what it printed may be out of date. Without --url it watches the gateway on this machine.",
		Example: "  siterelay watch\n" +
			"  SITERELAY_TOKEN=… siterelay watch --url https://gateway.local:7480 --fingerprint AB:CD:… --json",
		Args: cobra.NoArgs,
	}
	command.Flags().StringVar(&endpoint.URL, "url", "", "the gateway's `URL`, or a sign-in link (or SITERELAY_URL)")
	command.Flags().StringVar(&endpoint.Token, "token", "", "a `TOKEN` that may read (or SITERELAY_TOKEN)")
	command.Flags().StringVar(&endpoint.Fingerprint, "fingerprint", "", "trust only the certificate with this `SHA256` (or SITERELAY_FINGERPRINT)")
	command.Flags().StringVar(&site, "site", "", "have a hub connect straight to this `SITE`")
	asJSON := command.Flags().Bool("json", false, "print each event and change of the unconfirmed devices as a line, and the connection's status on stderr")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		if site != "" && !devices.ValidID(site) {
			return usagef("--site takes %s", devices.IDRule)
		}
		gateway, err := app.watchedGateway(endpoint)
		if err != nil {
			return err
		}
		defer gateway.Close()
		ctx, stop := context.WithCancel(cmd.Context())
		defer stop()
		printer := newWatchPrinter(cmd.OutOrStdout(), cmd.ErrOrStderr(), *asJSON)
		printer.throughHub = site != ""
		options := client.Options{Site: site, Compress: true, OnUpdate: func(update client.Update) {
			if err = cmp.Or(err, printer.print(update)); err != nil {
				stop()
			}
		}}
		runErr := client.New(gateway, options).Run(ctx)
		return cmp.Or(err, runErr)
	}
	return command
}

func (a *app) watchedGateway(endpoint client.Endpoint) (*client.Gateway, error) {
	endpoint.URL = cmp.Or(endpoint.URL, os.Getenv("SITERELAY_URL"))
	if endpoint.URL == "" {
		if endpoint.Token != "" || endpoint.Fingerprint != "" {
			return nil, usagef("--token and --fingerprint need --url")
		}
		return a.local()
	}
	endpoint.Token = cmp.Or(endpoint.Token, os.Getenv("SITERELAY_TOKEN"))
	endpoint.Fingerprint = cmp.Or(endpoint.Fingerprint, os.Getenv("SITERELAY_FINGERPRINT"))
	if endpoint.Token == "" && !strings.Contains(endpoint.URL, "#token=") {
		return nil, usagef("--url needs --token; on the gateway, run: siterelay token create NAME --role viewer")
	}
	gateway, err := client.NewGateway(endpoint)
	if err != nil {
		return nil, usageError{err}
	}
	return gateway, nil
}
