package main

import (
	"context"

	"siterelay/config"
	"siterelay/relay/tokens"
	"siterelay/relay/uplink"
)

func (g *gateway) newUplink(cfg *config.Config) *uplink.Uplink {
	return uplink.New(uplink.Options{
		Relay: g.relay, Site: cfg.Site, Version: version(), Log: g.log,
		Access: natsAccess(cfg.Uplink.URL, cfg.Uplink.NATSAccess), MaxRole: tokens.Role(cfg.Uplink.MaxRole),
		Admit: func(ctx context.Context, guest uplink.Guest) (uplink.Visit, error) { return g.server.Admit(ctx, guest) },
	})
}

func natsAccess(url string, a config.NATSAccess) uplink.Access {
	return uplink.Access{
		URL: url, Stream: a.Stream, CredentialsFile: a.CredentialsFile, User: a.User, Password: string(a.Password),
		CAFile: a.CAFile, CertFile: a.CertFile, KeyFile: a.KeyFile,
	}
}
