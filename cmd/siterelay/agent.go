package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/agent"
	"siterelay/config"
	"siterelay/devices/drivers"
	"siterelay/rtc/client"
)

func newAgentCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "agent",
		Short: "Probe the devices on this till, and report them to a gateway",
		Long: "Probes each [[device]] of the config, as a gateway would, and reports it with a device token.\n" +
			"When the agent stops, the gateway shows its devices as offline and silent. SIGHUP reloads the devices.",
		Example: "  siterelay agent --config till.toml --url https://gateway.local:7480 --token-file till.token --fingerprint AB:CD:…",
		Args:    cobra.NoArgs,
	}
	var endpoint client.Endpoint
	flags := command.Flags()
	flags.StringVar(&endpoint.URL, "url", "", "the gateway's `URL` (or SITERELAY_URL)")
	flags.StringVar(&endpoint.Token, "token", "", "a device `TOKEN` (or SITERELAY_TOKEN)")
	tokenFile := flags.String("token-file", "", "read the token from `FILE` (or SITERELAY_TOKEN_FILE)")
	flags.StringVar(&endpoint.Fingerprint, "fingerprint", "", "trust only the certificate with this `SHA256` (or SITERELAY_FINGERPRINT)")
	heartbeat := flags.Duration("heartbeat", 10*time.Second, "time between signs of life; after three missed ones the devices are silent")
	command.MarkFlagsMutuallyExclusive("token", "token-file")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		if *heartbeat < 100*time.Millisecond || *heartbeat > time.Hour {
			return usagef("--heartbeat must be from 100ms to 1h")
		}
		gateway, err := agentGateway(&endpoint, *tokenFile)
		if err != nil {
			return err
		}
		defer gateway.Close()
		load := func() (*config.Config, error) { return app.load(cmd) }
		settings, err := load()
		if err != nil {
			return err
		}
		log := newLogger(settings.LogFormat, settings.Level())
		till := till{agent.New(agent.Options{Gateway: gateway, Token: endpoint.Token, Heartbeat: *heartbeat, Log: log}), drivers.NewTable()}
		till.table.DataDir = settings.DataDir
		if err := till.apply(settings); err != nil {
			return err
		}
		return till.run(cmd.Context(), load)
	}
	return command
}

// agentGateway completes the endpoint from the environment and the token's file.
func agentGateway(endpoint *client.Endpoint, tokenFile string) (*client.Gateway, error) {
	endpoint.URL = cmp.Or(endpoint.URL, os.Getenv("SITERELAY_URL"))
	endpoint.Fingerprint = cmp.Or(endpoint.Fingerprint, os.Getenv("SITERELAY_FINGERPRINT"))
	if endpoint.Token == "" && tokenFile == "" {
		endpoint.Token, tokenFile = os.Getenv("SITERELAY_TOKEN"), os.Getenv("SITERELAY_TOKEN_FILE")
	}
	if endpoint.Token == "" && tokenFile != "" {
		secrets, err := config.ResolveOptions(map[string]string{"token_file": tokenFile})
		if err != nil {
			return nil, err
		}
		endpoint.Token = secrets["token"]
	}
	if endpoint.URL == "" || endpoint.Token == "" {
		return nil, usagef("the agent needs --url, and --token-file or --token; on the gateway, run: siterelay token create NAME --role device")
	}
	gateway, err := client.NewGateway(*endpoint)
	if err != nil {
		return nil, usageError{err}
	}
	return gateway, nil
}

// till is an agent and the drivers that it keeps across reloads.
type till struct {
	*agent.Agent
	table *drivers.Table
}

func (t till) apply(settings *config.Config) error {
	var list []agent.Device
	for _, d := range settings.Devices {
		if d.Pushed() {
			t.Log.Warn("skipped: a push: device belongs in the gateway's config", "device", d.ID)
			continue
		}
		if d.DependsOn != "" {
			t.Log.Warn("depends_on counts only in the gateway's config", "device", d.ID)
		}
		polled, err := openPolled(t.table, d)
		if err != nil {
			return err
		}
		list = append(list, agent.Device{Polled: polled, Name: d.Name, Group: d.Group, Kind: d.Kind})
	}
	if len(list) == 0 {
		return errors.New("nothing to probe: give --config a file with a [[device]] for each device on this till")
	}
	t.Set(list)
	t.Log.Info("probing", "devices", len(list))
	return nil
}

func (t till) run(ctx context.Context, load func() (*config.Config, error)) error {
	hangup := make(chan os.Signal, 1)
	signal.Notify(hangup, syscall.SIGHUP)
	defer signal.Stop(hangup)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	helpers.Go(func() { tellSystemd(ctx, t.Log, t.Progress) })
	helpers.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-hangup:
			}
			settings, err := load()
			if err == nil {
				err = t.apply(settings)
			}
			if err != nil {
				t.Log.Error("reload refused; the old config stays", "error", err)
			}
		}
	})
	return t.Run(ctx)
}
