package app

import (
	"context"

	"siterelay/config"
	"siterelay/relay"
	"siterelay/relay/broker"
	"siterelay/relay/hub"
	"siterelay/relay/tokens"
	"siterelay/relay/uplink"
)

// Role is all that differs between a gateway and a hub.
type Role interface {
	// checkConfig refuses a valid config that this role cannot run with.
	checkConfig(*config.Config) error
	// open opens the relay, which takes the data folder's lock, and builds the connection to NATS.
	open(a *App, options relay.Options) (roleParts, error)
}

// roleParts is what a Role builds.
type roleParts struct {
	relay *relay.Relay
	// At most one of these is set, and runNATS runs it.
	hub     *hub.Hub
	uplink  *uplink.Uplink
	runNATS func(context.Context)
	// broker is the NATS server inside a hub. It is nil with an outside one.
	broker *broker.Broker
}

// Gateway watches one site's devices, and sends its events to a hub if it has an [uplink].
type Gateway struct{}

func (Gateway) checkConfig(*config.Config) error { return nil }

func (Gateway) open(a *App, options relay.Options) (roleParts, error) {
	opened, err := relay.Open(options)
	if err != nil {
		return roleParts{}, err
	}
	cfg := a.startConfig
	if cfg.Uplink.URL == "" {
		return roleParts{relay: opened}, nil
	}
	access := natsAccess(cfg.Uplink.URL, cfg.Uplink.NATSAccess)
	access.Pin = cfg.Uplink.Pin
	link := uplink.New(uplink.Options{
		Relay:   opened,
		Site:    cfg.Site,
		Version: a.options.Version,
		Log:     a.log,
		Access:  access,
		Zone:    a.zone,
		MaxRole: tokens.Role(cfg.Uplink.MaxRole),
		Config:  a.configStore(cfg),
		// A real gateway's old events would raise old alerts at the hub.
		WholeLog: a.options.Simulated,
		// The server is built after this, so it is looked up late.
		Admit: func(ctx context.Context, guest uplink.Guest) (uplink.Visit, error) { return a.server.Admit(ctx, guest) },
	})
	return roleParts{relay: opened, uplink: link, runNATS: link.Run}, nil
}
