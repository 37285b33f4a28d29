package config

import (
	"os"
	"strings"
	"testing"
)

func harbour() Joined {
	return Joined{Site: "harbour", URL: "tls://hub.test:4222", Pin: "ab", Password: "hunter2", Manage: true, MaxRole: "operator"}
}

// joinedSources gives a config with this main file, whose data folder has this joined file.
func joinedSources(t *testing.T, main, joined string) Sources {
	return sources(t, "a.toml", "data_dir = 'd'\n"+main, "d/"+JoinedName, joined)
}

func TestAJoinedFileIsTheSiteAndItsUplink(t *testing.T) {
	src := joinedSources(t, "site = 'mine'\n[uplink]\nca_file = 'old.pem'", harbour().Text())
	c := mustLoad(t, src)
	access := NATSAccess{User: "harbour", Password: "hunter2", Stream: "SITERELAY"}
	equal(t, c.Uplink, Uplink{URL: "tls://hub.test:4222", Pin: "ab", Manage: true, MaxRole: "operator", NATSAccess: access})
	name, _ := Site(src)
	equal(t, []string{c.Site, name}, []string{"harbour", "harbour"})
	if text := shown(t, c); strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}

func TestAHandWrittenUplinkWinsOverAJoinedFile(t *testing.T) {
	c := mustLoad(t, joinedSources(t, "[uplink]\nmanage = false\nmax_role = 'viewer'", harbour().Text()))
	equal(t, []any{c.Site, c.Uplink.Manage, c.Uplink.MaxRole}, []any{"harbour", false, "viewer"})

	c = mustLoad(t, joinedSources(t, "site = 'mine'\nuplink.url = 'nats://other.test'", harbour().Text()))
	equal(t, []any{c.Site, c.Uplink.Password, c.Uplink.Manage}, []any{"mine", Secret(""), false})
	if warnings := strings.Join(c.Warnings(), "\n"); !strings.Contains(warnings, `in place of the hub that this gateway joined as "harbour"`) {
		t.Error(warnings)
	}
}

func TestADamagedJoinedFileIsNamedAndNotQuoted(t *testing.T) {
	whole := harbour().Text()
	for text, want := range map[string]string{
		"":                   "damaged",
		whole[:len(whole)-9]: "damaged",
		strings.Replace(whole, "operator", "root", 1):           "damaged",
		strings.Replace(whole, `"format": 1`, `"format": 2`, 1): "a newer siterelay",
	} {
		got := errorsIn(t, joinedSources(t, "", text))
		if !strings.Contains(got, JoinedName) || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestARejoinTakesNoOtherChangeAlong(t *testing.T) {
	src := joinedSources(t, "listen = '127.0.0.1:1'", harbour().Text())
	atStart := mustLoad(t, src)
	write := func(path, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(src.File, "data_dir = 'd'\nlisten = '127.0.0.1:2'\nlog_level = 'debug'")
	reloaded := mustLoad(t, src)
	write(src.File, "half an edit")
	market := harbour()
	market.Site = "market"
	write(JoinedFile(atStart.DataDir), market.Text())

	equal(t, mustLoad(t, reloaded.Held()).Site, "harbour")
	next, err := Rejoined(atStart, reloaded)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, []string{next.Site, next.Listen, next.LogLevel}, []string{"market", "127.0.0.1:1", "debug"})
}

func FuzzJoinedFile(f *testing.F) {
	f.Add(harbour().Text())
	f.Fuzz(func(t *testing.T, text string) {
		if joined, _ := parseJoined([]byte(text)); joined != nil {
			again, _ := parseJoined([]byte(joined.Text()))
			equal(t, again, joined)
		}
	})
}
