package main

import (
	"errors"

	"github.com/spf13/cobra"

	"siterelay/config"
	"siterelay/relay/hub"
)

func newHubCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "hub",
		Short: "Run a hub: one dashboard for many sites",
		Long: "Run a hub. It reads what gateways send to NATS through their [uplink], and creates the stream if there is none.\n" +
			"It needs a data folder of its own, and has its own tokens.",
		Example: "  siterelay hub --nats nats://127.0.0.1:4222 --data-dir hub",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			read := func() (*config.Config, error) {
				cfg, err := app.load(cmd)
				if err != nil {
					return nil, err
				}
				return cfg, checkHub(cfg)
			}
			return runGateway(cmd.Context(), &gateway{reread: read, isHub: true}, func(*gateway) error { return nil })
		},
	}
	listenFlags(command)
	settingFlag(command, "nats", "hub.nats", "`URL` of the NATS server, or several with commas between")
	return command
}

func checkHub(cfg *config.Config) error {
	switch {
	case cfg.Hub.NATS == "":
		return usagef("name the NATS server with --nats, or as nats under [hub] in the config")
	case len(cfg.Devices) > 0 || cfg.Uplink.URL != "":
		return errors.New("a hub has no [[device]] and no [uplink]: give it a config of its own")
	case len(cfg.WebRTC.TURNServers) > 0 && cfg.WebRTC.TURNSecret == "":
		return errors.New("webrtc.turn_servers needs webrtc.turn_secret, which is coturn's static-auth-secret")
	}
	return nil
}

func (g *gateway) newHub(cfg *config.Config) *hub.Hub {
	webRTC := cfg.WebRTC
	return hub.New(hub.Options{
		Relay: g.relay, Tokens: g.tokens, Access: natsAccess(cfg.Hub.NATS, cfg.Hub.NATSAccess), Log: g.log,
		Replicas: cfg.Hub.Replicas, MaxAge: cfg.Hub.MaxAge, SiteSilence: cfg.Hub.SiteSilence, MaxDevices: cfg.Status.MaxDevices,
		ICE: hub.ICE{STUN: webRTC.STUNServers, TURN: webRTC.TURNServers, Secret: string(webRTC.TURNSecret), TTL: webRTC.TURNTTL},
	})
}
