//go:build unix

package backup

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"siterelay/config"
	"siterelay/relay/tokens"
)

func TestWhatHoldsNothingIsNoGateway(t *testing.T) {
	t.Parallel()
	sample, err := os.ReadFile("../../../packaging/siterelay.toml")
	must(t, err)
	file := newGateway(t, nil).backUp()
	for _, text := range []string{string(sample), "data_dir = '$ROOT/var/data'"} {
		// The service has started once.
		m := newGateway(t, map[string]string{"etc/siterelay.toml": text, "var/data/self-signed.pem": "pem"})
		m.restore(file)
		m.restore(file) // Nor is the same gateway, as after a kill at the very end.
	}
}

func TestHistoryAloneIsAGateway(t *testing.T) {
	t.Parallel()
	m := blankMachine(t)
	live := m.openRelay()
	report(t, live, 0, 1)
	live.Close()
	before := m.contents()
	_, err := Restore(t.Context(), m.request(newGateway(t, nil).backUp()))
	wantError(t, err, "a gateway here already")
	m.wantContents(before)
}

func TestAGatewayThatLostOnlyItsDataIsRestored(t *testing.T) {
	t.Parallel()
	m := newGateway(t, nil)
	file := m.backUp()
	must(t, os.RemoveAll(m.path("var")))
	elsewhere := m.request(file)
	elsewhere.Sources.Flags = map[string]string{"data_dir": m.path("other")}
	_, err := Restore(t.Context(), elsewhere)
	wantError(t, err, "a gateway here already")
	m.restore(file)
}

func TestDataThatHadItsOwnFolderGoesBesideANamedConfig(t *testing.T) {
	t.Parallel()
	m := blankMachine(t)
	m.flag = nil
	for old, want := range map[string]string{"/srv/shop": m.path("etc/data"), config.Default().DataDir: config.Default().DataDir} {
		if _, got, err := findTargets(m.sources(), Manifest{DataDir: old}); got != want {
			t.Errorf("%s goes to %s: %v", old, got, err)
		}
	}
}

func (m *machine) people() *tokens.Store { return tokens.Open(m.path("var/data")) }

func (m *machine) admit(names ...string) {
	for _, name := range names {
		_, err := m.people().Create(tokens.Token{Name: name, Scope: tokens.Scope{Role: tokens.Admin}})
		must(m.t, err)
	}
}

// replaceLater restores as if the files had been changed well after the backup, since their times are coarse.
func (m *machine) replaceLater(file string) Result {
	must(m.t, os.Chtimes(m.path("var/data/tokens.json"), time.Time{}, time.Now().Add(time.Hour)))
	return m.replace(file)
}

func (m *machine) replace(file string) Result {
	request := m.request(file)
	request.Replace = true
	result, err := Restore(m.t.Context(), request)
	must(m.t, err)
	return result
}

func (m *machine) wantPeople(want ...string) {
	m.t.Helper()
	list, err := m.people().List()
	must(m.t, err)
	var got []string
	for _, token := range list {
		got = append(got, token.Name)
	}
	if !slices.Equal(got, want) {
		m.t.Errorf("the people are %q, want %q", got, want)
	}
}

// A gateway that kept hub-sync.json would pass for the present one, and have the hub keep the backup's older config.
func TestReplacingLeavesNoLaterConfigOfAChain(t *testing.T) {
	t.Parallel()
	m := newGateway(t, nil)
	file := m.backUp()
	later := map[string]string{"var/data/hub-sync.json": "{}", "var/data/hub-config.json": "{}", "var/data/site-configs.json": "{}"}
	m.write(later)
	m.replace(file)
	for name := range later {
		if _, err := os.Stat(m.path(name)); err == nil {
			t.Errorf("%s stays", name)
		}
	}
}

func TestReplacingRevivesNobody(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		revoked, want []string
		files         map[string]string
	}{
		"one left":       {revoked: []string{"bob"}, want: []string{"ann", "new"}},
		"all left":       {revoked: []string{"ann", "bob"}, want: []string{"new"}},
		"renamed":        {revoked: []string{"bob"}, want: []string{"ann", "new"}, files: map[string]string{"etc/siterelay.toml": "site = 'b'"}},
		"on a full disk": {want: []string{"ann", "new"}, files: map[string]string{"var/data/tokens.revoked.bob": ""}},
		"damaged":        {want: []string{"ann"}, files: map[string]string{"var/data/tokens.revoked.bob": "", "var/data/tokens.json": "x"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newGateway(t, nil)
			m.admit("ann", "bob")
			file := m.backUp()
			m.admit("new")
			for _, name := range c.revoked {
				_, err := m.people().Revoke(tokens.Revocation{Name: name})
				must(t, err)
			}
			m.write(c.files)
			m.replaceLater(file)
			m.wantPeople(c.want...)
		})
	}
}

func TestARestoreKilledWithTheConfigAwayRevivesNobody(t *testing.T) {
	t.Parallel()
	m := newGateway(t, nil)
	m.admit("ann")
	request := m.request(m.backUp())
	request.Replace = true
	_, err := m.people().Revoke(tokens.Revocation{Name: "ann"})
	must(t, err)
	must(t, os.Chtimes(m.path("var/data/tokens.json"), time.Time{}, time.Now().Add(time.Hour)))
	r, err := prepare(t.Context(), request)
	must(t, err)
	must(t, r.commitSteps()[0]())
	r.close()
	must(t, os.Remove(m.path("etc/siterelay.toml")))
	m.restore(request.File)
	m.wantPeople()
}

func TestReplacingAnotherGatewayBringsTheBackupsPeople(t *testing.T) {
	t.Parallel()
	old := newGateway(t, map[string]string{"var/data/self-signed.pem": "pem"})
	old.admit("ann")
	file := old.backUp()
	// The first is a new card on which init was run.
	for site, certificate := range map[string]string{"shop": "another", "other": "pem"} {
		m := newGateway(t, map[string]string{"etc/siterelay.toml": "site = '" + site + "'", "var/data/self-signed.pem": certificate})
		m.admit("installer")
		m.replaceLater(file)
		m.wantPeople("ann")
	}
}

func TestOfTwoRestoredBackupsTheLaterOnesTokensHold(t *testing.T) {
	t.Parallel()
	old := newGateway(t, map[string]string{"var/data/oauth-1.json": "spent"})
	old.admit("ann")
	earlier := old.backUp()
	old.admit("bob")
	old.write(map[string]string{"var/data/oauth-1.json": "renewed"})
	later := old.backUp()
	for _, files := range [][]string{{earlier, later}, {later, earlier}} {
		m := blankMachine(t)
		m.restore(files[0])
		m.replace(files[1])
		m.wantPeople("ann", "bob")
		if got := m.contents()["var/data/oauth-1.json"]; got != "renewed" {
			t.Errorf("the vendor's token is %s", got)
		}
	}
}

func TestReplacingKeepsNewerVendorTokensAndStops(t *testing.T) {
	t.Parallel()
	m := newGateway(t, map[string]string{"var/data/oauth-1.json": "spent"})
	file := m.backUp()
	m.write(map[string]string{"var/data/oauth-1.json": "renewed", "var/data/zvt-stop-1": "stop"})
	must(t, os.Chtimes(m.path("var/data/oauth-1.json"), time.Time{}, time.Now().Add(time.Hour)))
	notes := strings.Join(m.replace(file).Notes, "\n")
	if got := m.contents(); got["var/data/oauth-1.json"] != "renewed" || got["var/data/zvt-stop-1"] != "stop" || !strings.Contains(notes, "stays") {
		t.Error(notes, slices.Sorted(maps.Keys(got)))
	}
}
