package app

import (
	"siterelay/config"
	"siterelay/relay/alerts"
	"siterelay/relay/trade"
)

// AlertOptions gives the config's alert channels, webhooks and heartbeat.
func AlertOptions(cfg *config.Config) alerts.Options {
	options := alerts.Options{
		Site:              cfg.Site,
		DashboardURL:      func() string { return linkedURL(cfg) },
		CheckBefore:       cfg.Hours.CheckBefore(),
		HeartbeatURL:      string(cfg.HeartbeatURL),
		HeartbeatInterval: cfg.HeartbeatInterval,
		HeartbeatNoQuotes: cfg.RemoteHeartbeat,
	}
	for _, hook := range cfg.Webhooks {
		options.Webhooks = append(options.Webhooks, alerts.Webhook{Name: hook.Name, URL: string(hook.URL), Secret: string(hook.Secret), CA: hook.CA, NoQuotes: hook.Remote})
	}
	for _, alert := range cfg.Alerts {
		options.Channels = append(options.Channels, channelOf(alert))
	}
	return options
}

// linkedURL is the dashboard's, or "" if nobody on another machine could open it. It looks afresh, since DHCP may move the gateway.
func linkedURL(cfg *config.Config) string {
	if cfg.PublicURL != "" {
		return cfg.PublicURL
	}
	address, err := listenAddress(cfg)
	if err != nil || address.Port() == 0 || address.Addr().IsLoopback() {
		return ""
	}
	return baseURL(cfg, address)
}

func channelOf(alert config.Alert) alerts.Channel {
	channel := alerts.Channel{
		Name:        alert.Name,
		States:      alert.States,
		AboutTrade:  alert.AboutTrade(),
		Groups:      alert.Groups,
		Kinds:       alert.Kinds,
		Reasons:     alert.Reasons,
		Sites:       alert.Sites,
		Repeat:      alert.Repeat,
		UnlessTaken: alert.UnlessTaken,
		Gateway:     alert.Gateway,
		Hold:        alert.Hold,
		Target:      alert.Target(),
		NoQuotes:    alert.Remote,
	}
	for _, verdict := range alert.Verdicts {
		channel.Verdicts = append(channel.Verdicts, trade.Verdict(verdict))
	}
	if day, minute, isSet := alert.SummaryTime(); isSet {
		channel.Summary = &alerts.Weekly{Day: day, Minute: minute}
	}
	return channel
}
