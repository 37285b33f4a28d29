package app

import (
	"siterelay/cmd/internal/people"
	"siterelay/config"
	"siterelay/relay/oidc"
)

// addOIDCRoutes builds company sign-in, which is off until a config is applied.
func (a *App) addOIDCRoutes() {
	a.company = oidc.New(a.tokens)
	a.onClose(a.company.Close)
	options := people.CompanyOptions{SignIn: a.company, Log: a.log}
	if a.startConfig.PublicURL != "" {
		options.PublicURL = baseURL(a.startConfig, a.listeners.address)
	}
	for _, route := range people.CompanyRoutes(options) {
		a.server.Handle(route)
	}
}

func (a *App) applyOIDC(cfg *config.Config) {
	options := cfg.OIDC.ForSignIn()
	if a.hub == nil {
		options.Site = a.startConfig.Site
	}
	a.company.Apply(options)
	a.tidyTokens()
}

func (a *App) tidyTokens() {
	if err := a.tokens.Tidy(); err != nil {
		a.log.Debug("a company sign-in has ended, but is still in the token file", "error", err)
	}
}
