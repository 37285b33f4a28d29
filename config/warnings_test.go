package config

import (
	"strings"
	"testing"
)

func TestInputThatDoesNothingIsNamed(t *testing.T) {
	for name, value := range map[string]string{
		"SITERELAY_LISTN": ":1", "SITERELAY_MAX_SIZE": "5MB", "SITERELAY_HOURS_TIMEZONE": "UTC", "SITERELAY_SHOP_KEY": "hunter2",
		"SITERELAY_TOKEN": "hunter2", "SITERELAY_HUB_PASSWORD": "hunter2", "SITERELAY_HUB_PASSWORD_FILE": sources(t, "key", "hunter2").File,
	} {
		t.Setenv(name, value)
	}
	src := sources(t, "a.toml", `uplink.password = "${HUNTER2}"
		device = [{ id = 7, name = 1.5, url = "push:", timeout = "9s" }, { id = "b", url = "snmp://h", options.community_env = "SITERELAY_SHOP_KEY" }]
		token = [{ name = "a", role = "viewer", sites = "a,b", expires = 2030-01-31T18:00:00, hash = "sha256:`+strings.Repeat("0", 64)+`" }]`,
		"conf.d/tills.toml.txt", "", "conf.d/snmp.secret", "")
	src.Env = nil
	warnings := mustLoad(t, src).Warnings()
	got := strings.Join(warnings, "\n")
	wanted := []string{
		"SITERELAY_LISTN: sets nothing; did you mean SITERELAY_LISTEN?", "did you mean SITERELAY_STATUS_MAX_SIZE?",
		"SITERELAY_HOURS_TIMEZONE: sets nothing", "SITERELAY_HUB_PASSWORD_FILE: hub.password_file: is not used", "tills.toml.txt: is not read",
		":1: uplink.password: is taken as it is written", "there is no uplink.url", ":2: device.timeout: is not used",
		":3: token.sites: no site has a comma", ":3: token.expires: has no time zone",
	}
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("no %q", want)
		}
	}
	if t.Failed() || len(warnings) != len(wanted) || strings.Contains(strings.ToLower(got), "hunter2") {
		t.Error(got)
	}
}
