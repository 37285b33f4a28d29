package settings

import (
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"siterelay/config"
	"siterelay/config/edit"
	"siterelay/rtc/api"
)

// Routes gives the routes that read and change the config.
func (s *Settings) Routes() []api.Route {
	var routes []api.Route
	add := func(pattern string, handler api.Handler) {
		routes = append(routes, api.Route{Pattern: pattern, Need: api.Admin, Handler: handler})
	}
	add("GET /v1/config", s.getConfig)
	for _, name := range config.ManagedTables() {
		path := "/v1/config/" + name
		if key := config.NameKey(name); key != "" {
			add("GET "+path+"s", s.getList(name))
			path += "s/{" + key + "}"
		} else {
			add("GET "+path, s.getOne(name))
		}
		add("PUT "+path, s.Guard(s.put(name)))
		add("DELETE "+path, s.Guard(s.delete(name)))
	}
	return routes
}

func (s *Settings) getConfig(w http.ResponseWriter, _ *http.Request, _ api.Caller) error {
	cfg := s.options.Config()
	return api.WriteJSON(w, table{
		"manage":   cfg.Manage,
		"site":     cfg.Site,
		"timezone": cfg.Hours.Zone().String(),
		"warnings": append([]string{}, cfg.Warnings()...), // never null in JSON
	})
}

func (s *Settings) getList(name string) api.Handler {
	return func(w http.ResponseWriter, _ *http.Request, _ api.Caller) error {
		list, err := inForce(s.options.Config())
		if err != nil {
			return err
		}
		shown := []table{}
		for _, e := range list {
			if e.id.Table == name {
				shown = append(shown, s.show(e))
			}
		}
		return api.WriteJSON(w, table{name + "s": shown})
	}
}

func (s *Settings) getOne(name string) api.Handler {
	return func(w http.ResponseWriter, _ *http.Request, _ api.Caller) error {
		list, err := inForce(s.options.Config())
		if err != nil {
			return err
		}
		return writeEntry(w, s.show(find(list, config.EntryID{Table: name})))
	}
}

func (s *Settings) put(name string) api.Handler {
	return func(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
		sent, expected, err := readEntry(w, r, name)
		if err != nil {
			return err
		}
		next := entry{id: sent.id}
		d := &draft{actor: caller.Name, subject: sent.id, givenSecrets: givenSecrets(sent)}
		d.edit = func(cfg *config.Config, managed *edit.File) error {
			list := entriesOf(managed.Values, place{})
			old, err := s.entryToChange(cfg, list, sent.id, expected)
			if err != nil {
				return err
			}
			next.keys, err = keepSecrets(old, storedValues(old), sent.keys)
			if err != nil {
				return err
			}
			managed.Replace(managedText(replace(list, next)))
			return nil
		}
		var shown table
		d.onRecorded = func() { shown = s.show(next) }
		cfg, err := s.commit(r.Context(), d)
		if err != nil {
			return err
		}
		if warnings := warningsOf(cfg, sent.id); warnings != nil {
			shown["warnings"] = warnings
		}
		return writeEntry(w, shown)
	}
}

func (s *Settings) delete(name string) api.Handler {
	return func(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
		id := config.IDFor(name, r.PathValue(config.NameKey(name)))
		d := &draft{actor: caller.Name, subject: id}
		d.edit = func(cfg *config.Config, managed *edit.File) error {
			list := entriesOf(managed.Values, place{})
			if find(list, id).keys == nil {
				return missing(cfg, id)
			}
			if _, err := s.entryToChange(cfg, list, id, api.ConditionOf(r, "")); err != nil {
				return err
			}
			if err := checkNoDependents(cfg, id); err != nil {
				return err
			}
			managed.Replace(managedText(replace(list, entry{id: id})))
			return nil
		}
		if _, err := s.commit(r.Context(), d); err != nil {
			return err
		}
		return api.WriteJSON(w, table{"removed": true})
	}
}

// readEntry takes a body as GET gave it, too: what is not a config key is left out.
func readEntry(w http.ResponseWriter, r *http.Request, name string) (entry, api.Condition, error) {
	body, err := api.ReadBody(w, r, maxBodyBytes)
	if err != nil {
		return entry{}, api.Condition{}, err
	}
	keys, err := parseKeys(body)
	if err != nil {
		return entry{}, api.Condition{}, err
	}
	expected := api.ConditionOf(r, textAt(keys, "revision"))
	for _, key := range []string{"source", "file", "secrets", "warnings", "revision", "normal"} {
		delete(keys, key)
	}
	nameKey := config.NameKey(name)
	if nameKey == "" {
		if inner, wrapped := keys[name].(table); wrapped && len(keys) == 1 {
			keys = inner
		}
		return entry{id: config.EntryID{Table: name}, keys: keys}, expected, nil
	}
	id := config.IDFor(name, r.PathValue(nameKey))
	if textAt(keys, nameKey) == "" {
		keys[nameKey] = strings.ToValidUTF8(r.PathValue(nameKey), "\uFFFD")
	}
	if id.Name == "" || config.IDFor(name, textAt(keys, nameKey)) != id {
		return entry{}, api.Condition{}, invalid(nameKey, "must be the one in the request's path; to rename, add the new and remove the old")
	}
	return entry{id: id, keys: keys}, expected, nil
}

// entryToChange gives the managed entry with this id, which has no keys if it is new, or the reason why it cannot be changed.
func (s *Settings) entryToChange(cfg *config.Config, managed []entry, id config.EntryID, expected api.Condition) (entry, error) {
	if err := checkNotFixed(cfg, id); err != nil {
		return entry{}, err
	}
	old := find(managed, id)
	_, secrets := split(old)
	return old, checkCondition(expected, old, s.revisions.of(old, len(secrets) > 0))
}

func checkNotFixed(cfg *config.Config, id config.EntryID) error {
	list, err := fixed(cfg)
	if err != nil {
		return err
	}
	switch e := find(list, id); {
	case e.isHub:
		return api.Conflict("%s is set by head office, in %.70q on the hub, and can only be changed there", e, e.file)
	case e.keys != nil:
		return api.Conflict("%s is set in %s, and can only be changed there", e, e.file)
	}
	return nil
}

// missing gives the refusal to remove what the managed layer does not have.
func missing(cfg *config.Config, id config.EntryID) error {
	if err := checkNotFixed(cfg, id); err != nil {
		return err
	}
	return api.NotFound("%s is not in the config", entry{id: id})
}

func checkNoDependents(cfg *config.Config, id config.EntryID) error {
	const maxListed = 5
	var ids []string
	for _, d := range cfg.Devices {
		if id.Table == config.DeviceTable && d.DependsOn == id.Name {
			ids = append(ids, d.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	if len(ids) > maxListed {
		ids = append(ids[:maxListed], fmt.Sprintf("and %d more", len(ids)-maxListed))
	}
	return api.Conflict("%s cannot be removed while others depend on it: %s. Change or remove those first", entry{id: id}, strings.Join(ids, ", "))
}

// show gives an entry as the routes do.
func (s *Settings) show(e entry) table {
	public, secrets := split(e)
	shown := table{"source": "managed", "revision": s.revisions.of(e, len(secrets) > 0)}
	if e.file != "" {
		shown["source"] = "file"
		shown["file"] = e.file
	}
	if e.isHub {
		shown["source"] = "hub"
	}
	if e.id.Table != config.DeviceTable {
		shown["normal"] = config.Normal(e.id.Table, public)
	}
	nameKey := config.NameKey(e.id.Table)
	if nameKey == "" {
		shown[e.id.Table] = public
		return shown
	}
	maps.Copy(shown, public)
	if _, isText := public[nameKey].(string); !isText || textAt(public, nameKey) == "" {
		shown[nameKey] = config.NameOf(e.id.Table, e.keys)
	}
	shown["secrets"] = secrets
	return shown
}

func warningsOf(cfg *config.Config, id config.EntryID) (lines []string) {
	for _, warning := range cfg.WarningsOf(id) {
		lines = append(lines, strings.TrimPrefix(warning.Key+": "+warning.Message, ": "))
	}
	return lines
}

func writeEntry(w http.ResponseWriter, shown table) error {
	w.Header().Set("ETag", strconv.Quote(textAt(shown, "revision")))
	return api.WriteJSON(w, shown)
}
