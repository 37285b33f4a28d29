package hub_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"siterelay/cmd/test/rig"
	"siterelay/rtc/client"
)

func TestS14ATokenLimitedToSitesSeesNoOther(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	hub := startHub(t, server.url, "")
	north, south := startSite(t, "north-1", server.url, ""), startSite(t, "south", server.url, "")
	all := sites{"north-1": north, "south": south}
	north.Set("till", "online")
	south.Set("till", "offline")
	command(t, south, "note.save", map[string]any{"room": "site", "text": "For the south alone"})
	awaitEqual(t, hub, all)
	regional := as(t, hub, hub.Run("token", "create", "regional", "--role", "admin", "--sites", "north-*"))
	dashboard := watch(t, regional, "")
	dashboard.await("admin regional, hub true, typing false")
	north.Set("till", "offline")
	awaitEqual(t, hub, all)
	fill(south, 1000, "degraded")
	fill(south, 1000, "offline")
	awaitEqual(t, hub, all)
	north.Set("till", "degraded", "paper_low")
	dashboard.await("paper_low")
	if strings.Contains(dashboard.heard(), "south") {
		t.Errorf("the dashboard heard of the south:\n%.2000s", dashboard.heard())
	}

	var minted struct{ Token string }
	must(t, regional.Do(t.Context(), "POST", "/v1/tokens", struct{}{}, &minted))
	for _, path := range []string{"/v1/snapshot", "/v1/history", "/v1/sites", "/v1/uptime", "/v1/uptime?format=csv", "/metrics"} {
		for _, token := range []string{"", minted.Token} {
			caller := regional
			if token != "" {
				caller = as(t, hub, token)
			}
			if _, text := ask(t, caller, "GET "+path, nil); strings.Contains(text, "south") || !strings.Contains(text, "north-1") {
				t.Errorf("%s: %.500s", path, text)
			}
		}
		if !strings.Contains(hub.Request(path, nil), "south") {
			t.Errorf("%s hides the south from a token with no limit", path)
		}
	}
	_, metrics := ask(t, regional, "GET /metrics", nil)
	for sample, want := range map[string]bool{
		`devices{state="offline"} 0`: true, `device_state{device="till",kind="other",site="north-1",state="degraded"} 1`: true, "log_events": false,
	} {
		if strings.Contains(metrics, "siterelay_"+sample) != want {
			t.Errorf("the metrics have %s: %t", sample, !want)
		}
	}
	offer := map[string]string{"type": "offer", "sdp": "junk"}
	for route, own := range map[string]int{
		"GET /v1/devices/%s:till": 200, "GET /v1/devices/%s:till/spans": 200, "GET /v1/history?device=%s:till": 200,
		"GET /v1/history?device=%s:site": 200, "GET /v1/sites/%s/ice": 200, "POST /v1/sites/%s/connect": 400,
	} {
		for site, want := range map[string]int{"north-1": own, "south": 404, "north-2": 404} {
			if status, text := ask(t, regional, fmt.Sprintf(route, site), offer); status != want {
				t.Errorf("%s for %s: %d %.200s, want %d", route, site, status, text, want)
			}
		}
	}
	for _, route := range []string{"GET /v1/clients", "GET /v1/gateway", "POST /v1/reload", "POST /v1/typing", "POST /v1/sites/south/forget"} {
		if status, text := ask(t, regional, route, struct{}{}); status != http.StatusForbidden {
			t.Errorf("%s: %d %.200s", route, status, text)
		}
	}

	// Paging through the history passes 2,000 events of the south, and loses none of the north's.
	var states []string
	for page := (struct {
		Events []struct{ Data struct{ ID, State string } }
		More   bool
		Next   int64
	}{More: true}); page.More; {
		_, text := ask(t, regional, fmt.Sprint("GET /v1/history?site=north-1&limit=1&before=", page.Next), nil)
		must(t, json.Unmarshal([]byte(text), &page))
		if len(page.Events) > 0 && page.Events[0].Data.ID == "north-1:till" {
			states = append(states, page.Events[0].Data.State)
		}
	}
	if got := strings.Join(states, " "); got != "degraded offline online" {
		t.Errorf("the pages gave %q", got)
	}
}

func TestD8ACursorIsResumedOnlyWithTheSitesThatItWasTakenWith(t *testing.T) {
	t.Parallel()
	hub := startHub(t, startNATS(t, t.TempDir()).url, "")
	callers := map[string]*client.Gateway{
		"north": as(t, hub, hub.Run("token", "create", "north", "--role", "viewer", "--sites", "north-*")),
		"south": as(t, hub, hub.Run("token", "create", "south", "--role", "viewer", "--sites", "south")),
		"all":   as(t, hub, hub.Run("token", "create", "all", "--role", "viewer")),
	}
	for before, taker := range callers {
		var cursor struct{ Epoch string }
		must(t, taker.Do(t.Context(), "GET", "/v1/snapshot", nil, &cursor))
		for after, resumer := range callers {
			conn, err := resumer.DialWebRTC(t.Context(), "")
			must(t, err)
			defer conn.Close()
			must(t, conn.Send(fmt.Appendf(nil, `{"type":"replay","epoch":%q,"seq":0}`, cursor.Epoch)))
			var answer struct{ Type, Epoch string }
			for answer.Type != "snapshot" && answer.Type != "replay_response" {
				frame, err := conn.Receive(t.Context())
				must(t, err)
				must(t, json.Unmarshal(frame.Data, &answer))
			}
			if same := before == after; (answer.Type == "replay_response") != same || (answer.Epoch == cursor.Epoch) != same {
				t.Errorf("a cursor %s of %s, resumed by %s: %+v", cursor.Epoch, before, after, answer)
			}
		}
	}
}

func TestTheHubsCopyIsReadOnlyAndItsFolderItsOwn(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	hub, site := startHub(t, server.url, ""), startSite(t, "harbour", server.url, "")
	site.Set("till", "offline")
	awaitEqual(t, hub, sites{"harbour": site})
	for path, body := range map[string]any{
		"/v1/reports":  []rig.Report{{Device: "till", State: "online"}},
		"/v1/commands": map[string]any{"id": "1", "name": "device.remove", "args": map[string]string{"device": "harbour:till"}},
	} {
		if reply := hub.Request(path, body); !strings.Contains(reply, "read-only copy") {
			t.Errorf("%s: %s", path, reply)
		}
	}
	awaitEqual(t, hub, sites{"harbour": site})
	if table := hub.Run("sites"); !strings.Contains(table, "harbour  online") {
		t.Errorf("sites printed:\n%s", table)
	}

	hub.Stop(syscall.SIGTERM)
	site.Stop(syscall.SIGTERM)
	for _, mistake := range []struct {
		g    *rig.Gateway
		args []string
		want string
	}{
		{hub, []string{"serve"}, "this is a hub's data"},
		{hub, []string{"hub"}, "--nats"},
		{site, []string{"hub", "--nats", server.url}, "a config of its own"},
		{site, []string{"hub", "--nats", server.url, "--config", hub.Config}, "this is a gateway's data"},
	} {
		if output, err := mistake.g.Command(mistake.args...).CombinedOutput(); err == nil || !strings.Contains(string(output), mistake.want) {
			t.Errorf("%v: %v: %s", mistake.args, err, output)
		}
	}
}
