package app

import (
	"encoding/json"
	"net/http"

	"siterelay/relay/commands"
	"siterelay/rtc/api"
)

// addRoutes adds the routes that are about the process itself. Package rtc has all others.
func (a *App) addRoutes() {
	a.server.Handle(api.Route{Pattern: "GET /v1/gateway", Need: api.Admin, Handler: a.getGateway})
	a.server.Handle(api.Route{Pattern: "GET /v1/summary", Need: api.Admin, Handler: a.getSummary})
	a.server.Handle(api.Route{Pattern: "GET /v1/config/drivers", Need: api.Admin, Handler: getDrivers})
	a.addAlertRoutes()
	a.server.Handle(api.Route{Pattern: "POST /v1/reload", Need: api.Admin, Handler: a.postReload})
	a.server.Handle(api.Route{Pattern: "POST /v1/typing", Need: api.Admin, Handler: a.postTyping})
	a.addPeopleRoutes()
	a.addDeviceRoutes()
	a.addSiteConfigRoutes()
	a.addSiteRoutes()
	for _, route := range a.settings.Routes() {
		a.server.Handle(route)
	}
}

// getGateway first reads the data folder's files again. A command calls it after it changes the tokens,
// so that the gateway has them in memory before anything can damage their file.
func (a *App) getGateway(w http.ResponseWriter, _ *http.Request, _ api.Caller) error {
	a.checkFiles()
	return api.WriteJSON(w, a.Info())
}

func (a *App) getSummary(w http.ResponseWriter, r *http.Request, _ api.Caller) error {
	summary, err := a.alerter.Summarize(r.Context(), a.startConfig.Site, r.URL.Query()["group"], r.URL.Query()["site"])
	if err != nil {
		return api.Unavailable("the daily totals cannot be read: %v", err)
	}
	return api.WriteJSON(w, summary)
}

func (a *App) postReload(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	result, err := a.Reload(r.Context(), caller.Name)
	if err != nil {
		return api.Refuse(http.StatusUnprocessableEntity, commands.Invalid, "the old config stays in force:\n%v", err)
	}
	return api.WriteJSON(w, result)
}

// TypingSwitch is the body and the reply of POST /v1/typing. Null hands the choice back to the config.
type TypingSwitch struct {
	Enabled *bool `json:"enabled"`
}

func (a *App) postTyping(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	// The value is read in two steps, so that a misspelt key does not pass for null, which could switch typing on.
	var request struct{ Enabled json.RawMessage }
	if err := api.ReadJSON(w, r, &request); err != nil {
		return err
	}
	var wanted *bool
	if err := json.Unmarshal(request.Enabled, &wanted); err != nil {
		return api.Invalid(`"enabled" must be true, false or null`)
	}
	enabled, err := a.switchTyping(wanted, caller.Name)
	if err != nil {
		return err
	}
	return api.WriteJSON(w, TypingSwitch{Enabled: &enabled})
}
