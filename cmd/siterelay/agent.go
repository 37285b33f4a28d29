package main

import (
	"cmp"
	"os"
	"time"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/agent"
	"siterelay/cmd/internal/app"
	"siterelay/config"
	"siterelay/rtc/client"
)

func newAgentCommand(c *cli) *cobra.Command {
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
		if err := completeAgentEndpoint(&endpoint, *tokenFile); err != nil {
			return err
		}
		gateway, err := client.NewGateway(endpoint)
		if err != nil {
			return usageError{err}
		}
		defer gateway.Close()
		options := agent.Options{Gateway: gateway, Token: endpoint.Token, Heartbeat: *heartbeat}
		return app.RunAgent(cmd.Context(), options, c.loadConfig)
	}
	return command
}

// completeAgentEndpoint fills in what the flags leave out, from the environment and the token's file.
func completeAgentEndpoint(endpoint *client.Endpoint, tokenFile string) error {
	endpoint.URL = cmp.Or(endpoint.URL, os.Getenv("SITERELAY_URL"))
	endpoint.Fingerprint = cmp.Or(endpoint.Fingerprint, os.Getenv("SITERELAY_FINGERPRINT"))
	if endpoint.Token == "" && tokenFile == "" {
		endpoint.Token = os.Getenv("SITERELAY_TOKEN")
		tokenFile = os.Getenv("SITERELAY_TOKEN_FILE")
	}
	if endpoint.Token == "" && tokenFile != "" {
		secrets, err := config.ResolveOptions(map[string]string{"token_file": tokenFile})
		if err != nil {
			return err
		}
		endpoint.Token = secrets["token"]
	}
	if endpoint.URL == "" || endpoint.Token == "" {
		return usagef("the agent needs --url, and --token-file or --token; on the gateway, run: siterelay token create NAME --role device")
	}
	return nil
}
