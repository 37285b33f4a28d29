//go:build unix

package app

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"siterelay/cmd/test/rig"
	"siterelay/relay"
	"siterelay/relay/tokens"
	"siterelay/rtc/api"
	"siterelay/rtc/client"
)

// All that belongs to the other stall, to no stall or to the whole site has "canary" in it. No seller may be sent that word.
const hallConfig = `site = "shop"
manage = true
[[device]]
id = "canary-switch"
url = "push:"
name = "Canary switch"
silence = "1h"
[[device]]
id = "till"
url = "push:"
group = "Deli"
kind = "terminal"
silence = "1h"
depends_on = "canary-switch"
`

// sellerRequests has every route that a seller may use, with the requests that try it, and a text that each reply has.
// {own} is a device of theirs. A request with {other} must get the same 404 for the other stall's device as for none.
func sellerRequests() map[string]map[string]string {
	period := "?from=0"
	return map[string]map[string]string{
		"GET /healthz":                    {"": "ok"},
		"GET /openapi.yaml":               {"": "openapi"},
		"GET /v1/origin":                  {"": "{"},
		"GET /v1/oidc":                    {"": `"enabled":false`},
		"GET /v1/oidc/login":              {"": "no company sign-in here"},
		"GET /v1/oidc/callback":           {"": "no company sign-in here"},
		"GET /v1/me":                      {"": `"groups":["deli*"]`},
		"GET /metrics":                    {"": `siterelay_devices{state="offline"} 1`},
		"GET /v1/snapshot":                {"": "mind the step"},
		"GET /v1/devices":                 {"": "till", "?state=online": "mover"},
		"GET /v1/devices/{id}":            {"{own}": "till", "{other}": ""},
		"GET /v1/devices/{id}/spans":      {"{own}": "spans", "{other}": ""},
		"GET /v1/history":                 {"": "device.removed", "?device={own}": "mind the step", "?device={other}": ""},
		"GET /v1/uptime":                  {period: "till", period + "&format=csv": "till"},
		"GET /v1/trade":                   {"": "Deli cannot take cards", "?format=csv": "Deli"},
		"GET /v1/trade/lost":              {"": "Deli", "?format=csv": "Deli"},
		"GET /v1/supplies":                {"?below=100": "paper"},
		"GET /v1/faults":                  {"?min=0": "rows", "?min=0&by=device": "till", "?min=0&by=group": "Deli", "?min=0&by=reason": "rows", "?min=0&by=site": "shop"},
		"GET /v1/sites":                   {"": `"devices":{"offline":1,"online":1},"verdict":"no","verdict_text":"Deli cannot`},
		"GET /v1/sites/{site}/ice":        {"": "ice_servers"},
		"POST /v1/invitations":            {` {"name":"helper","role":"viewer"}`: `"groups":["deli*"]`, ` {"name":"x","role":"viewer","groups":["*"]}`: "only groups that you see"},
		"POST /v1/tokens":                 {` {"groups":["DELI 2"]}`: "token", ` {"groups":["Bakery"]}`: "only groups that you see", ` {"groups":[]}`: "may not be empty"},
		"POST /v1/signin":                 {` {"invitation":"none"}`: "unauthorized"},
		"POST /v1/signout":                {"": `"ended":false`},
		"POST /v1/commands":               nil, // walkCommands
		"POST /v1/reports":                nil, // TestS18ASellersReporterMovesNoDeviceInOrOut
		"POST /v1/devices/{id}/heartbeat": {"{other}": ""},
		"GET /v1/devices/{id}/heartbeat":  {"{other}": ""},
		"GET /v1/socket":                  nil, // walkMessages
		"POST /v1/connect":                nil,
		"POST /v1/sites/{site}/connect":   nil,
	}
}

// closedToSellers lists the routes that concern a whole gateway or hub.
func closedToSellers() []string {
	return []string{
		"GET /v1/alerts", "GET /v1/clients", "GET /v1/gateway", "GET /v1/summary", "POST /v1/reload", "POST /v1/typing",
		"POST /v1/sites/{site}/forget", "GET /v1/doctor", "POST /v1/probe",
		"GET /v1/backups", "POST /v1/backups", "GET /v1/backups/{name}",
		"GET /v1/people", "GET /v1/people/{name}", "PATCH /v1/people/{name}", "DELETE /v1/people/{name}",
		"GET /v1/config", "GET /v1/config/drivers", "GET /v1/config/alert-types", "POST /v1/config/alerts/{name}/test",
		"GET /v1/config/scan", "POST /v1/config/scan", "GET /v1/config/sheet", "POST /v1/config/sheet", "POST /v1/config/devices",
		"GET /v1/config/hours", "PUT /v1/config/hours", "DELETE /v1/config/hours",
		"GET /v1/config/needs", "PUT /v1/config/needs", "DELETE /v1/config/needs",
		"GET /v1/config/groups", "PUT /v1/config/groups/{name}", "DELETE /v1/config/groups/{name}",
		"GET /v1/config/alerts", "PUT /v1/config/alerts/{name}", "DELETE /v1/config/alerts/{name}",
		"GET /v1/config/devices", "PUT /v1/config/devices/{id}", "DELETE /v1/config/devices/{id}",
		"GET /v1/configs", "GET /v1/configs/{name}", "PUT /v1/configs/{name}", "DELETE /v1/configs/{name}",
		"POST /v1/configs/{name}/promote", "POST /v1/configs/{name}/cancel",
		"POST /v1/sites", "POST /v1/sites/sheet", "DELETE /v1/sites/{site}",
	}
}

// hall is a gateway or a hub, with an admin and a seller who is an admin too.
type hall struct {
	*App
	t            *testing.T
	boss, seller string
	// prefix goes before the ids of its devices.
	prefix   string
	commands int
}

func startHall(t *testing.T, role Role, config string, flags map[string]string) *hall {
	sources := sourcesFor(t, config)
	maps.Copy(sources.Flags, flags)
	if role == (Gateway{}) {
		must(t, startApp(t, role, loader(sources)).Close()) // so that its devices are unconfirmed
	}
	h := &hall{App: startApp(t, role, loader(sources)), t: t}
	var err error
	h.boss, err = h.tokens.Create(tokens.Token{Name: "boss", Scope: tokens.Scope{Role: tokens.Admin}})
	must(t, err)
	h.seller, err = h.tokens.Create(tokens.Token{Name: "seller", Scope: tokens.Scope{Role: tokens.Admin, Groups: []string{"deli*"}}})
	must(t, err)
	return h
}

func (h *hall) ask(token, method, target, body string) (status int, reply string) {
	request := httptest.NewRequest(method, target, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	recorded := httptest.NewRecorder()
	h.server.ServeHTTP(recorded, request)
	return recorded.Code, recorded.Body.String()
}

func (h *hall) report(reports string) {
	h.t.Helper()
	if _, reply := h.ask(h.boss, "POST", "/v1/reports", "["+reports+"]"); strings.Contains(reply, `"error"`) {
		h.t.Fatal(reply)
	}
}

func (h *hall) command(token, name, args string) string {
	h.commands++
	_, reply := h.ask(token, "POST", "/v1/commands", fmt.Sprintf(`{"id":"%d","name":%q,"args":%s}`, h.commands, name, args))
	_, result, _ := strings.Cut(reply, `"ok":`)
	return result
}

func (h *hall) do(name, args string) {
	h.t.Helper()
	if result := h.command(h.boss, name, args); !strings.HasPrefix(result, "true") {
		h.t.Fatal(result)
	}
}

// fill gives both stalls a past and a present. The device "mover" has been in the other stall, and "leaver" is there now.
func (h *hall) fill() {
	const canary = `"name":"Canary","group":"Canary stall","kind":"terminal","state":"offline","reasons":["canary"],"detail":"canary",
		"info":{"model":"canary"},"levels":{"canary":3}`
	h.report(`{"device":"canary-switch","state":"offline"},{"device":"till","state":"offline","levels":{"paper":3}},
		{"device":"canary-1",` + canary + `},{"device":"canary-2",` + canary + `},{"device":"mover",` + canary + `},
		{"device":"gone","group":"Deli","state":"online"},{"device":"leaver","group":"Deli","state":"online"}`)
	for _, room := range []string{"site", "canary-1", "canary-2", "mover"} {
		h.do("note.save", `{"room":"`+room+`","text":"canary","base_version":0}`)
	}
	h.do("note.save", `{"room":"mover","text":"comes along","base_version":1}`)
	h.do("note.save", `{"room":"till","text":"mind the step","base_version":0}`)
	h.do("note.save", `{"room":"gone","text":"goes too","base_version":0}`)
	h.do("incident.ack", `{"device":"canary-1"}`)
	h.do("maintenance.start", `{"device":"canary-2","reason":"canary"}`)
	h.do("device.remove", `{"device":"canary-2"}`)
	h.do("device.remove", `{"device":"gone"}`)
	h.report(`{"device":"mover","name":"Scales","group":"Deli","kind":"other","state":"online","info":{"model":"m"},"levels":{}},
		{"device":"leaver",` + canary + `}`)
	h.do("note.save", `{"room":"leaver","text":"canary","base_version":0}`)
	h.relay.SetNotice(relay.Notice{Code: "alerts", Message: "Nobody was told of canary-1."})
}

func (h *hall) checkClean(what, text string) {
	h.t.Helper()
	if at := strings.Index(strings.ToLower(text), "canary"); at >= 0 {
		h.t.Errorf("%s gives a seller …%.300s", what, text[max(0, at-150):])
	}
}

// walkRoutes tries every route over HTTP, or with a channel those that it offers.
func (h *hall) walkRoutes(channel *sellerConn) {
	for _, route := range h.server.Routes() {
		method, path, _ := strings.Cut(route.Pattern, " ")
		ask := func(target, body string) (int, string) { return h.ask(h.seller, method, target, body) }
		if channel != nil {
			ask = func(target, _ string) (int, string) { return channel.get(target) }
		}
		requests, isOpen := sellerRequests()[route.Pattern]
		switch {
		case channel != nil && !route.OnChannel:
		case isOpen:
			for request, want := range requests {
				h.tryRoute(strings.Replace(path, "{site}", "shop", 1), request, want, ask)
			}
		case !slices.Contains(closedToSellers(), route.Pattern):
			h.t.Errorf("%s is new: say here what it gives a seller", route.Pattern)
		default:
			status, reply := ask(regexp.MustCompile(`{.*?}`).ReplaceAllString(path, "till"), "{}")
			if status != http.StatusForbidden || !strings.Contains(reply, "limited") || (route.Need != api.Admin && route.Need != api.UnlimitedViewer) {
				h.t.Errorf("%s gives a seller %d %.200s", route.Pattern, status, reply)
			}
		}
	}
}

func (h *hall) tryRoute(path, request, want string, ask func(target, body string) (int, string)) {
	target, body, _ := strings.Cut(request, " ")
	if strings.Contains(path, "{id}") {
		target = strings.Replace(path, "{id}", target, 1)
	} else {
		target = path + target
	}
	if !strings.Contains(target, "{other}") {
		_, reply := ask(strings.Replace(target, "{own}", h.prefix+"till", 1), body)
		h.checkClean(target, reply)
		if !strings.Contains(reply, want) || strings.Contains(reply, "leaver") {
			h.t.Errorf("%s %s gives %.900s, want %s", target, body, reply, want)
		}
		return
	}
	_, ofNone := ask(strings.Replace(target, "{other}", h.prefix+"never", 1), body)
	for _, id := range []string{"canary-1", "canary-2", "canary-switch", "leaver", "site"} {
		status, reply := ask(strings.Replace(target, "{other}", h.prefix+id, 1), body)
		if status != http.StatusNotFound || reply != strings.Replace(ofNone, "never", id, 1) {
			h.t.Errorf("%s of %s gives %d %.200s", target, id, status, reply)
		}
	}
}

// declaredIn gives the first group of each match of a pattern in the project's sources, so that a new name is found unasked.
func declaredIn(t *testing.T, files, pattern string) (names []string) {
	paths, _ := filepath.Glob("../../../" + files)
	for _, path := range paths {
		source, err := os.ReadFile(path)
		must(t, err)
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(source, -1) {
			names = append(names, string(match[1]))
		}
	}
	if len(names) == 0 {
		t.Fatalf("nothing in %s matches %s", files, pattern)
	}
	return names
}

// walkCommands sends every command that there is. Each takes a device, a room or the whole site, and ignores the other arguments.
func (h *hall) walkCommands(send func(name, args string) string) {
	for _, name := range declaredIn(h.t, "relay/commands/*.go", `handler\{name: "(.+?)"`) {
		const args = `{"device":"ID","room":"ID","text":"t","duration_ms":1}`
		ofNone := send(name, strings.ReplaceAll(args, "ID", "never"))
		if strings.HasPrefix(name, "site_") {
			if !strings.Contains(ofNone, "forbidden") {
				h.t.Errorf("%s gives %s", name, ofNone)
			}
			continue
		}
		for _, id := range []string{"canary-1", "canary-switch", "leaver", "site"} {
			result := send(name, strings.ReplaceAll(args, "ID", id))
			if !strings.Contains(result, "not_found") || result != strings.Replace(ofNone, "never", id, 1) {
				h.t.Errorf("%s on %s gives %s", name, id, result)
			}
		}
	}
}

func TestS18NoRouteOrMessageShowsASellerAnotherStall(t *testing.T) {
	t.Parallel()
	nats := startNATS(t)
	hub := startHall(t, Hub{}, "", map[string]string{"hub.nats": nats, "hub.site_silence": "5s"})
	hub.prefix = "shop:"
	shop := startHall(t, Gateway{}, hallConfig, map[string]string{"uplink.url": nats, "uplink.max_role": "admin"})
	hubHas := func(text string) {
		rig.Await(t, text, func() error {
			_, reply := hub.ask(hub.boss, "GET", "/v1/snapshot", "")
			return rig.Unless(strings.Contains(reply, text), reply)
		})
	}
	hubHas(`"id":"shop","site":"shop","state":"online"`)
	types := map[string]bool{}
	live := &sellerConn{Conn: shop.dial(shop.seller, client.WebSocket, ""), hall: shop, types: types}
	live.send(`{"type":"snapshot"}`)
	live.until(`"type":"unconfirmed"`)
	shop.fill()
	live.until(`"device.removed","entity":"device/leaver"`)
	hubHas("Nobody was told")
	hubHas("note/shop:leaver")

	shop.walkRoutes(nil)
	hub.walkRoutes(nil)
	shop.walkCommands(func(name, args string) string { return shop.command(shop.seller, name, args) })
	shop.walkWrites(shop.walkMessages(shop.dial(shop.seller, client.WebSocket, ""), types))
	shop.walkMessages(shop.dial(shop.seller, client.WebRTC, ""), types)
	guest := shop.walkMessages(hub.dial(hub.seller, client.WebRTC, "shop"), types)
	shop.walkWrites(guest)
	onHub := hub.walkMessages(hub.dial(hub.seller, client.WebSocket, ""), types)

	live.until(`"heartbeat"`)
	must(t, shop.Close())
	onHub.until("last_known")
	rig.Await(t, "the site to be forgotten", func() error {
		status, reply := hub.ask(hub.boss, "POST", "/v1/sites/shop/forget", "")
		return rig.Unless(status == http.StatusOK, reply)
	})
	onHub.until("site.removed")
	live.until(`"closing"`)

	fromClients := []string{"replay", "ack", "stats", "command", "typing", "get", "get_ack"}
	messages := declaredIn(t, "rtc/wire/*.go", `\bType\w+ += "(.+)"`)
	for _, name := range slices.Concat(messages, declaredIn(t, "relay/event/*.go", `\w+ += "([a-z_]+\.[a-z_]+)"`)) {
		if !types[name] && !slices.Contains(fromClients, name) {
			t.Errorf("no seller was sent a %q: if it is new, have this test cause one", name)
		}
	}
}
