package app

import (
	"path/filepath"

	"siterelay/cmd/internal/people"
)

// addPeopleRoutes adds the routes of People and Health.
func (a *App) addPeopleRoutes() {
	options := people.Options{Tokens: a.tokens, Log: a.log, Manage: func() bool { return a.config.Load().Manage }, Files: a.tokenFiles}
	if a.hub == nil {
		options.Site = a.startConfig.Site
	}
	for _, route := range people.Routes(options) {
		a.server.Handle(route)
	}
	a.server.Handle(a.doctorRoute())
	a.addOIDCRoutes()
}

func (a *App) tokenFiles() map[string]string {
	files := map[string]string{}
	for _, token := range a.config.Load().Tokens {
		files[token.Hash] = filepath.Base(token.File)
	}
	return files
}
