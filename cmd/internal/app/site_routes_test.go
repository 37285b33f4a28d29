package app

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"siterelay/config"
	"siterelay/relay/datafile"
	"siterelay/relay/join"
	"siterelay/relay/tokens"
)

func (d *checkedApp) callForCodes(request, body string) (added AddedSites) {
	d.t.Helper()
	d.must(json.Unmarshal([]byte(d.call(200, request, body)), &added))
	return added
}

func (d *checkedApp) expectSites(want string) {
	d.t.Helper()
	var names []string
	for _, site := range d.hub.Sites() {
		names = append(names, site.ID)
	}
	if got := strings.Join(names, " "); got != want {
		d.t.Fatalf("the hub lists %q, want %q", got, want)
	}
}

// redeem gives what a join would store.
func redeem(t *testing.T, text string) config.Joined {
	code, err := join.ParseCode(text)
	must(t, err)
	credential, err := join.Redeem(t.Context(), code)
	must(t, err)
	return config.Joined{Site: credential.Site, URL: credential.URL, Pin: credential.Pin, Password: credential.Password, MaxRole: "viewer"}
}

func TestSitesAreAddedAndRemovedOverHTTP(t *testing.T) {
	t.Parallel()
	hub := startChecked(t, Hub{}, map[string]string{"hub.sites_listen": "127.0.0.1:0"})
	hub.call(422, "POST /v1/sites", `{"sites":["shop","a b"]}`)
	hub.call(422, "POST /v1/sites", `{"sites":["shop"],"expires":"400d"}`)
	hub.call(400, "POST /v1/sites", `{"sites":["shop"],"expire":"1h"}`)
	added := hub.callForCodes("POST /v1/sites", `{"sites":["shop","waiting"],"expires":"1h"}`)
	hub.expectSites("shop waiting")
	if left := time.Until(time.UnixMilli(added.Codes[0].Expires)); left > time.Hour || left < 50*time.Minute {
		t.Errorf("the code lasts %s", left)
	}
	hub.await("GET /v1/sites", `"code_expires"`)
	hub.call(409, "POST /v1/sites/{site}/forget", "")
	if all := hub.call(200, "GET /v1/trade", "") + hub.call(200, "GET /metrics", ""); strings.Contains(all, `"waiting"`) {
		t.Errorf("a site that has not joined has a verdict or a metric:\n%s", all)
	}
	redeem(t, added.Codes[0].Code)
	hub.call(409, "POST /v1/sites", `{"sites":["shop"]}`)
	hub.call(404, "POST /v1/sites", `{"sites":["shop","shpo"],"replace":true}`)

	const sheet = "Site,Town\nSHOP\nwaiting\nNew Quay\n=x"
	preview := hub.callForCodes("POST /v1/sites/sheet?preview=true", sheet)
	got, _ := json.Marshal([]any{preview.Codes, preview.Skipped[:2]})
	want := `[[{"site":"new-quay"}],[{"row":2,"name":"SHOP","reason":"it has joined already"},{"row":3,"name":"waiting","reason":"it has a code that is still good"}]]`
	if string(got) != want {
		t.Errorf("the preview is %s", got)
	}
	hub.expectSites("shop waiting")
	hub.call(400, "POST /v1/sites/sheet?previw=true", sheet)
	hub.callForCodes("POST /v1/sites/sheet", sheet)
	redeem(t, added.Codes[1].Code) // The sheet has left it good.
	hub.callForCodes("POST /v1/sites", `{"sites":["old"],"manual":true}`)
	hub.call(200, "DELETE /v1/sites/{site}", "")
	hub.call(404, "DELETE /v1/sites/{site}", "")
	hub.expectSites("new-quay old waiting")
}

func TestAReloadTakesUpAJoinWithThePortAndTheTokensKept(t *testing.T) {
	t.Parallel()
	hub := startChecked(t, Hub{}, map[string]string{"hub.sites_listen": "127.0.0.1:0"})
	joined := redeem(t, hub.callForCodes("POST /v1/sites", `{"sites":["shop"]}`).Codes[0].Code)
	options := Options{Role: Gateway{}, LoadConfig: loader(sourcesFor(t, "site = 'mine'"))}
	first, err := newApp(options, &inheritance{})
	must(t, err)
	secret, _, err := first.tokens.Mint(tokens.Token{Name: "local", Scope: tokens.Scope{Role: tokens.Admin}}, "page", time.Hour)
	must(t, err)
	must(t, datafile.Write(config.JoinedFile(first.startConfig.DataDir), []byte(joined.Text())))
	result, err := first.Reload(t.Context(), "test")
	must(t, err)
	if err := first.Close(); !errors.Is(err, errRejoined) || len(result.NeedRestart) > 0 {
		t.Fatalf("it ends with %v, and wants a restart for %v", err, result.NeedRestart)
	}

	second, err := newApp(options, first.bequeath())
	must(t, err)
	defer second.Close()
	second.start()
	hub.await("GET /v1/sites", `"state":"online"`)
	_, works, _ := second.tokens.Find(tokens.Hash(secret))
	if second.Info().Listen != first.listeners.address.String() || !works {
		t.Errorf("it listens on %s, and the token works: %v", second.Info().Listen, works)
	}
}
