package main

import (
	"siterelay/config"
	"siterelay/relay/alerts"
)

// alertOptions is what an alerts.Alerter applies, at the start and at each reload.
func alertOptions(cfg *config.Config) alerts.Options {
	options := alerts.Options{
		Site: cfg.Site, DashboardURL: cfg.PublicURL,
		HeartbeatURL: string(cfg.HeartbeatURL), HeartbeatInterval: cfg.HeartbeatInterval,
	}
	for _, hook := range cfg.Webhooks {
		options.Webhooks = append(options.Webhooks, alerts.Webhook{Name: hook.Name, URL: string(hook.URL), Secret: string(hook.Secret)})
	}
	for _, a := range cfg.Alerts {
		options.Channels = append(options.Channels, alerts.Channel{
			Name: a.Name, Type: a.Type, URL: string(a.URL), States: a.States, Groups: a.Groups, Hold: a.Hold,
			Token: string(a.Token), User: a.User, Password: string(a.Password), From: a.From, To: a.To,
		})
	}
	return options
}
