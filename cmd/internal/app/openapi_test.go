//go:build unix

package app

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/pion/webrtc/v4"

	"siterelay/cmd/test/rig"
	"siterelay/relay/tokens"
	"siterelay/rtc/client"
)

// checkedApp is an App whose every exchange is held against the OpenAPI file that it serves.
type checkedApp struct {
	*App
	t     *testing.T
	doc   *openapi3.T
	token string
	// succeeded holds the routes that have given a valid 200.
	succeeded map[string]bool
}

func startChecked(t *testing.T, role Role, settings map[string]string) *checkedApp {
	sources := sourcesFor(t, "site = 'shop'\nmanage = true")
	maps.Copy(sources.Flags, settings)
	d := &checkedApp{App: startApp(t, role, loader(sources)), t: t, succeeded: map[string]bool{}}
	reply := httptest.NewRecorder()
	d.server.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/openapi.yaml", nil))
	var err error
	d.doc, err = openapi3.NewLoader().LoadFromData(reply.Body.Bytes())
	d.must(err)
	d.token, err = d.tokens.Create(tokens.Token{Name: "boss", Scope: tokens.Scope{Role: tokens.Admin}})
	d.must(err)
	d.must(d.doc.Validate(t.Context()))
	// Clients ignore a field that they do not know. Here it means that the file is behind.
	for _, schema := range d.doc.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return d
}

func (d *checkedApp) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// call makes a request such as "GET /v1/devices/{id}?x=1". Its path parameter is the device "till", the site "shop" or the name "desk".
func (d *checkedApp) call(status int, request, body string) string {
	d.t.Helper()
	pattern, _, _ := strings.Cut(request, "?")
	method, path, _ := strings.Cut(pattern, " ")
	target := strings.NewReplacer(method+" ", "", "{id}", "till", "{site}", "shop", "{name}", "desk").Replace(request)
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+d.token)
	r.Header.Set("Content-Type", "application/json")
	item := d.doc.Paths.Value(path)
	input := &openapi3filter.RequestValidationInput{
		Request: r, PathParams: map[string]string{"id": "till", "site": "shop", "name": "desk"},
		Route:   &routers.Route{Spec: d.doc, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)},
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
	}
	if status == http.StatusOK {
		d.must(openapi3filter.ValidateRequest(d.t.Context(), input))
		d.succeeded[pattern] = true
	}
	reply := httptest.NewRecorder()
	d.server.ServeHTTP(reply, r)
	if reply.Code != status {
		d.t.Fatalf("%s: %d %s, want %d", request, reply.Code, reply.Body, status)
	}
	d.must(openapi3filter.ValidateResponse(d.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: reply.Code, Header: reply.Header(), Body: io.NopCloser(bytes.NewReader(reply.Body.Bytes())),
	}))
	return reply.Body.String()
}

func (d *checkedApp) await(request, text string) {
	rig.Await(d.t, text, func() error {
		reply := d.call(200, request, "")
		return rig.Unless(strings.Contains(reply, text), reply)
	})
}

func (d *checkedApp) offer() string {
	peer, err := webrtc.NewPeerConnection(webrtc.Configuration{})
	d.must(err)
	defer peer.Close()
	_, err = peer.CreateDataChannel("status", nil)
	d.must(err)
	offer, err := peer.CreateOffer(nil) // never applied, so nothing is gathered or sent
	d.must(err)
	text, err := json.Marshal(offer)
	d.must(err)
	return string(text)
}

func TestOpenAPIAndTheManualListTheRealRoutes(t *testing.T) {
	manual, err := os.ReadFile("../../../packaging/docs/http.md")
	if err != nil {
		t.Fatal(err)
	}
	// The hub needs a server's address, but no answer from it.
	notNATS := httptest.NewUnstartedServer(http.NotFoundHandler())
	notNATS.Config.ReadTimeout = time.Millisecond
	notNATS.Start()
	t.Cleanup(notNATS.Close)
	for _, kind := range []Role{Gateway{}, Hub{}} {
		d := startChecked(t, kind, map[string]string{"hub.nats": "nats://" + notNATS.Listener.Addr().String()})
		served, listed := map[string]string{}, map[string]string{}
		for _, route := range d.server.Routes() {
			served[route.Pattern] = route.Need.Name()
			if row := "| `" + route.Pattern + "` | " + cmp.Or(route.Need.Name(), "none") + " |"; !bytes.Contains(manual, []byte(row)) {
				t.Errorf("http.md lacks %s", row)
			}
		}
		for path, item := range d.doc.Paths.Map() {
			for method, operation := range item.Operations() {
				role, _ := operation.Extensions["x-role"].(string)
				if (role == "") != (operation.Security != nil) {
					t.Errorf("%s %s needs either a role or an empty security", method, path)
				}
				if d.Info().Hub || !slices.Contains(operation.Tags, "hub") {
					listed[method+" "+path] = role
				}
			}
		}
		if !maps.Equal(served, listed) {
			t.Errorf("%T:\nserved %v\nlisted %v", kind, served, listed)
		}
	}
}

const fullReport = `{"device":"till","state":"degraded","reasons":["paper_low"],"detail":"d","kind":"printer","name":"Till","group":"Stall",
	"info":{"model":"m"},"levels":{"paper":5},"reachable_only":true,"id":"r","version":1,"boot":"b","silence_ms":3600000}`

func TestOpenAPIDescribesAGatewaysReplies(t *testing.T) {
	d := startChecked(t, Gateway{}, nil)
	d.call(200, "POST /v1/reports", fullReport)
	d.call(200, "POST /v1/reports", `[`+fullReport+`,{"device":"site","state":"online"},{"device":"gone","state":"online"}]`)
	for i, command := range []string{
		`"incident.ack","args":{"device":"till"}`, `"maintenance.start","args":{"device":"till","reason":"r","duration_ms":60000}`,
		`"note.save","args":{"room":"site","text":"t","base_version":0}`, `"device.remove","args":{"device":"gone"}`, `"device.check","args":{"device":"x"}`,
	} {
		d.call(200, "POST /v1/commands", `{"id":"`+strconv.Itoa(i)+`","name":`+command+`}`)
	}
	gateway, err := client.NewGateway(client.Endpoint{URL: d.Info().URL, Token: d.token})
	d.must(err)
	defer gateway.Close()
	socket, err := gateway.DialWebSocket(t.Context())
	d.must(err)
	defer socket.Close()
	d.succeeded["GET /v1/socket"] = true
	d.await("GET /v1/clients", `"websocket"`)
	for _, path := range []string{
		"/healthz", "/openapi.yaml", "/metrics", "/v1/snapshot", "/v1/history", "/v1/history?device=till&limit=1&since=0&before=99",
		"/v1/devices/{id}", "/v1/devices/{id}/spans", "/v1/uptime?from=0", "/v1/uptime?format=csv", "/v1/gateway", "/v1/summary?group=Bar", "/v1/me", "/v1/origin",
		"/v1/trade", "/v1/trade/lost", "/v1/faults?by=device&min=0&supplies=true", "/v1/supplies?below=100",
		"/v1/alerts", "/v1/devices", "/v1/devices?state=maintenance&state=online&kind=printer&group=Stall&site=shop",
	} {
		d.call(200, "GET "+path, "")
	}
	d.call(200, "GET /v1/devices/{id}/heartbeat", "")
	d.call(200, "POST /v1/devices/{id}/heartbeat?silence=1h", "")
	d.call(422, "POST /v1/devices/{id}/heartbeat?silence=soon", "")
	d.call(200, "POST /v1/connect", d.offer())
	d.checkDrivers()
	d.call(200, "POST /v1/reload", "")
	d.callConfigRoutes()
	d.callAlertRoutes()
	d.callDeviceRoutes()
	checkPeopleReplies(d)
	d.callOIDCRoutes()
	d.callBackupRoutes()
	d.call(200, "POST /v1/typing", `{"enabled":null}`)
	d.call(400, "POST /v1/typing", `{"enable":false}`)
	d.call(200, "POST /v1/tokens", `{"name":"page","expires_in":60}`)
	_, code, _ := strings.Cut(d.call(200, "POST /v1/invitations", `{"name":"desk","role":"viewer"}`), "#invite=")
	code, _, _ = strings.Cut(code, `"`)
	d.call(200, "POST /v1/signin", `{"invitation":"`+code+`"}`)
	d.call(401, "POST /v1/signin", `{"invitation":"`+code+`"}`)
	d.call(200, "POST /v1/signout", "")
	d.call(400, "POST /v1/reports", "{")
	d.call(426, "GET /v1/socket", "")
	for _, route := range d.server.Routes() {
		if !d.succeeded[route.Pattern] {
			t.Errorf("no reply of %s is checked", route.Pattern)
		}
	}
}

// startNATS runs a server until the test ends, and gives its URL.
func startNATS(t *testing.T) string {
	dir := t.TempDir()
	nats := exec.Command(rig.Program(t, "nats-server"), "-a", "127.0.0.1", "-p", "-1", "-js", "-sd", dir, "--ports_file_dir", dir)
	if err := nats.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = nats.Process.Kill()
		_ = nats.Wait()
	})
	var ports struct{ NATS []string }
	rig.Await(t, "nats-server", func() error {
		files, _ := filepath.Glob(filepath.Join(dir, "*.ports"))
		text, _ := os.ReadFile(strings.Join(files, ""))
		return json.Unmarshal(text, &ports)
	})
	return ports.NATS[0]
}

func TestOpenAPIDescribesAHubsReplies(t *testing.T) {
	t.Parallel()
	nats := startNATS(t)
	silentTURN, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	defer silentTURN.Close()
	hub := startChecked(t, Hub{}, map[string]string{
		"hub.nats":            nats,
		"hub.site_silence":    "3s",
		"webrtc.turn_servers": "turn:" + silentTURN.LocalAddr().String(),
		"webrtc.turn_secret":  "s",
	})
	site := startChecked(t, Gateway{}, map[string]string{"uplink.url": nats, "uplink.manage": "true"})
	site.call(200, "POST /v1/reports", fullReport)
	hub.await("GET /v1/sites", `"degraded":1`)
	if refusal := hub.call(422, "POST /v1/devices/{id}/heartbeat", ""); !strings.Contains(refusal, "send this to the site itself") {
		t.Errorf("a hub answers a heartbeat with %s", refusal)
	}
	hub.call(200, "GET /v1/sites/{site}/ice", "")
	hub.callSiteConfigRoutes()
	hub.call(200, "POST /v1/sites/{site}/connect", hub.offer())
	site.must(site.Close())
	hub.await("GET /v1/snapshot", "last_known")
	hub.await("GET /v1/devices?site=shop&reason=site_unreachable", "last_known")
	hub.await("GET /v1/devices?state=degraded", `{"devices":[],"unknown_left_out":1`)
	hub.await("GET /v1/trade?site=shop", `"verdict":"unknown"`)
	hub.call(503, "POST /v1/sites/{site}/connect", hub.offer())
	hub.call(200, "POST /v1/sites/{site}/forget", "")
	hub.await("GET /v1/history", "site.removed")
}
