package config

import "reflect"

// Rejoined gives the config for a gateway that starts again only because its joined file has changed. All else stays as
// it is in force: a half-made edit by hand, or one that awaits a restart, must not keep the gateway from coming back.
func Rejoined(atStart, inForce *Config) (*Config, error) {
	joined, err := ReadJoined(atStart.DataDir)
	if err != nil {
		return nil, err
	}
	sources := inForce.Held().WithJoined(atStart.DataDir, joined)
	sources.ManagedDir = atStart.DataDir
	next, err := Load(sources)
	if err != nil {
		return nil, err
	}
	from, to := reflect.ValueOf(atStart).Elem(), reflect.ValueOf(next).Elem()
	for _, f := range fieldsOf(to.Type()) {
		if !f.reloadable && f.name != "site" && f.name != "uplink" {
			to.FieldByIndex(f.index).Set(from.FieldByIndex(f.index))
		}
	}
	return next, nil
}
