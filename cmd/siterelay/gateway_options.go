package main

import (
	"net/url"
	"slices"
	"time"

	"siterelay/config"
	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/tokens"
	"siterelay/rtc"
)

func relayOptions(cfg *config.Config) relay.Options {
	status := cfg.Status
	return relay.Options{
		Dir: cfg.DataDir, Site: relaySite(cfg), KeepEvents: int64(status.KeepEvents), KeepFor: status.KeepFor,
		DedupeWindow: status.DedupeWindow, MaxDevices: status.MaxDevices, MaxSize: int64(status.MaxSize),
		Gather: 5 * time.Millisecond,
	}
}

func relaySite(cfg *config.Config) relay.Site {
	site := relay.Site{Closed: cfg.Hours.Closed, ClosedSpans: cfg.Hours.ClosedSpans, GroupsWithHours: cfg.Hours.Groups()}
	for _, d := range cfg.Devices {
		site.Devices = append(site.Devices, relay.Device{
			ID: d.ID, Name: d.Name, Kind: d.Kind, Group: d.Group, Polled: !d.Pushed(), Silence: d.Silence, DependsOn: d.DependsOn,
			Address: d.URL,
		})
	}
	return site
}

func (g *gateway) polled(cfg *config.Config) (list []devices.Polled, err error) {
	for _, d := range cfg.Devices {
		if d.Pushed() {
			continue
		}
		polled, err := openPolled(g.drivers, d)
		if err != nil {
			return nil, err
		}
		list = append(list, polled)
	}
	return list, nil
}

func declaredTokens(cfg *config.Config) (list []tokens.Token) {
	for _, t := range cfg.Tokens {
		token := tokens.Token{Name: t.Name, Scope: tokens.Scope{Role: tokens.Role(t.Role), Sites: t.Sites}, Hash: t.Hash, Expires: t.Expires}
		if t.Devices != "" {
			token.Devices = []string{t.Devices}
		}
		list = append(list, token)
	}
	return list
}

func (g *gateway) serverOptions(cfg *config.Config) rtc.Options {
	origins := cfg.AllowedOrigins
	// Behind a proxy, the dashboard's own origin is not the Host that the gateway sees.
	if public, err := url.Parse(cfg.PublicURL); err == nil && public.Host != "" {
		origins = append(slices.Clone(origins), public.Scheme+"://"+public.Host)
	}
	return rtc.Options{
		Relay: g.relay, Tokens: g.tokens, Site: cfg.Site, Version: version(), Log: g.log, Hub: g.hub, Uplink: g.uplink,
		URL: func() string { return baseURL(cfg, g.address) },
		Polled: func(id string) bool {
			return slices.ContainsFunc(g.current.Load().Devices, func(d config.Device) bool { return d.ID == id && !d.Pushed() })
		},
		ICEListen: cfg.ICEListen, Advertise: cfg.WebRTC.Advertise, STUNServers: cfg.WebRTC.STUNServers,
		RTOMax: cfg.WebRTC.RTOMax, MinCwnd: cfg.WebRTC.MinCwnd, FollowUps: cfg.WebRTC.FollowUps,
		MaxLag: int64(cfg.Status.MaxLag), StallTimeout: cfg.Status.StallTimeout, AllowedOrigins: origins,
		Limits: rtc.Limits{
			Peers: cfg.Limits.Peers, PeersPerToken: cfg.Limits.PeersPerToken, Handshakes: cfg.Limits.Handshakes,
			MessagesPerSecond: cfg.Limits.MessagesPerSecond, ReportsPerSecond: cfg.Limits.ReportsPerSecond,
		},
	}
}
