package app

import (
	"errors"
	"net/http"
	"strings"

	"siterelay/config"
	"siterelay/relay/hub/rollout"
	"siterelay/rtc/api"
)

// maxSiteConfigBody leaves room for a file of the largest size, escaped as JSON, and for its patterns.
const maxSiteConfigBody = 3 * rollout.MaxFileBytes

// SiteConfigRequest is the body of PUT /v1/configs/{name}.
type SiteConfigRequest struct {
	// Text is nil to keep the file's latest.
	Text     *string  `json:"text,omitempty"`
	Sites    []string `json:"sites"`
	First    string   `json:"first,omitempty"`
	Revision string   `json:"revision,omitempty"`
}

// addSiteConfigRoutes adds a hub's routes for the config files of its sites.
func (a *App) addSiteConfigRoutes() {
	if a.hub == nil {
		return
	}
	add := func(pattern string, handler api.Handler) {
		a.server.Handle(api.Route{Pattern: pattern, Need: api.Admin, Handler: handler})
	}
	configs := a.hub.Configs()
	add("GET /v1/configs", a.getSiteConfigs)
	add("GET /v1/configs/{name}", a.getSiteConfig)
	add("PUT /v1/configs/{name}", a.putSiteConfig)
	add("POST /v1/configs/{name}/promote", a.changeSiteConfig(configs.Promote, "promoted a config file to all its sites"))
	add("POST /v1/configs/{name}/cancel", a.changeSiteConfig(configs.Cancel, "cancelled the trial of a config file"))
	add("DELETE /v1/configs/{name}", a.changeSiteConfig(configs.Withdraw, "withdrew a config file from its sites"))
}

func (a *App) getSiteConfigs(w http.ResponseWriter, _ *http.Request, _ api.Caller) error {
	return api.WriteJSON(w, map[string]any{"configs": a.hub.Configs().List()})
}

func (a *App) getSiteConfig(w http.ResponseWriter, r *http.Request, _ api.Caller) error {
	detail, err := a.hub.Configs().Get(r.PathValue("name"))
	if err != nil {
		return a.siteConfigRefusal(r.PathValue("name"), err)
	}
	return writeSiteConfig(w, detail)
}

func writeSiteConfig(w http.ResponseWriter, detail rollout.Detail) error {
	if config.HubFileHasSecret(*detail.Text) {
		detail.Text = nil
	}
	w.Header().Set("ETag", `"`+detail.Revision+`"`)
	return api.WriteJSON(w, detail)
}

func (a *App) putSiteConfig(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	// A misspelt "first" must not send a trial to every site.
	var body SiteConfigRequest
	if err := api.ReadExactJSONUpTo(w, r, maxSiteConfigBody, &body); err != nil {
		return err
	}
	name := r.PathValue("name")
	if err := rollout.CheckName(name); err != nil {
		return a.siteConfigRefusal(name, err)
	}
	if body.Text != nil {
		body.Text = new(strings.ReplaceAll(strings.TrimPrefix(*body.Text, "\ufeff"), "\r\n", "\n"))
		if err := checkSiteConfig(name, *body.Text); err != nil {
			return err
		}
	}
	change := rollout.Change{Name: name, By: caller.Name, Expects: api.ConditionOf(r, body.Revision).Holds}
	if err := a.hub.Configs().Apply(change, rollout.Request{Text: body.Text, Sites: body.Sites, First: body.First}); err != nil {
		return a.siteConfigRefusal(name, err)
	}
	a.log.Info("applied a config file to sites", "audit", true, "actor", caller.Name, "address", caller.Address,
		"file", name, "sites", body.Sites, "first", body.First)
	return a.getSiteConfig(w, r, caller)
}

// checkSiteConfig refuses a text that no site could take.
func checkSiteConfig(name, text string) error {
	if len(text) > rollout.MaxFileBytes {
		return api.TooLarge("the file is over %d MiB: split it", rollout.MaxFileBytes>>20)
	}
	err := config.CheckHubFile(name, text)
	if err == nil {
		return nil
	}
	refusal := &api.Refusal{Status: http.StatusUnprocessableEntity, Code: "invalid", Message: err.Error()}
	for _, problem := range config.ProblemsOf(err) {
		refusal.Fields = append(refusal.Fields, api.Field{Key: "text", Message: problem.Line})
	}
	return refusal
}

// changeSiteConfig gives the handler of a change that takes no body. It answers with the file, if that is still there.
func (a *App) changeSiteConfig(change func(rollout.Change) error, audit string) api.Handler {
	return func(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
		name := r.PathValue("name")
		if err := change(rollout.Change{Name: name, By: caller.Name, Expects: api.ConditionOf(r, "").Holds}); err != nil {
			return a.siteConfigRefusal(name, err)
		}
		a.log.Info(audit, "audit", true, "actor", caller.Name, "address", caller.Address, "file", name)
		detail, err := a.hub.Configs().Get(name)
		if err != nil {
			return api.WriteJSON(w, map[string]string{"withdrawn": name})
		}
		return writeSiteConfig(w, detail)
	}
}

func (a *App) siteConfigRefusal(name string, err error) error {
	if field, isField := errors.AsType[rollout.FieldError](err); isField {
		return api.InvalidFields(api.Field{Key: field.Key, Message: field.Message})
	}
	switch {
	case errors.Is(err, rollout.ErrNoFile):
		if _, err := a.hub.Configs().Get(name + ".toml"); err == nil {
			return api.NotFound("there is no config file %q, but there is %q", name, name+".toml")
		}
		return api.NotFound("there is no config file %.100q", name)
	case errors.Is(err, rollout.ErrChanged):
		return api.Changed("%v", err)
	case errors.Is(err, rollout.ErrNoTrial), errors.Is(err, rollout.ErrFull):
		return api.Conflict("%v", err)
	}
	return api.Unavailable("the change could not be stored: %v", err)
}
