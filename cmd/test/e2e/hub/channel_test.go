package hub_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"siterelay/cmd/test/rig"
	"siterelay/rtc/client"
	"siterelay/rtc/wire"
)

// getOnChannel opens a connection to a hub, or through it to a site, and gives the first page of the answer to a GET.
func getOnChannel(t *testing.T, hub *client.Gateway, site, path string) wire.GetResponse {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	conn, err := hub.DialWebRTC(ctx, site)
	must(t, err)
	defer conn.Close()
	must(t, conn.Send(fmt.Appendf(nil, `{"type":"get","id":1,"path":%q}`, path)))
	for {
		frame, err := conn.Receive(ctx)
		must(t, err)
		var page wire.GetResponse
		if json.Unmarshal(frame.Data, &page) == nil && page.Type == wire.TypeGetResponse {
			return page
		}
	}
}

func TestS18TheChannelKeepsATokenToItsSites(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	hub := startHub(t, server.url, "")
	const silent = "[[device]]\nid = \"till\"\nurl = \"push:\"\nsilence = \"1h\"\n"
	all := sites{"north": startSite(t, "north", server.url, silent), "south": startSite(t, "south", server.url, silent)}
	for _, site := range all {
		site.Set("till", "online")
	}
	awaitEqual(t, hub, all)
	regional := as(t, hub, hub.Run("token", "create", "regional", "--role", "viewer", "--sites", "north"))
	limited, whole := watch(t, regional, ""), watch(t, as(t, hub, hub.Admin), "")

	for _, path := range []string{"/v1/history", "/v1/uptime", "/v1/devices/north:till"} {
		if body := getOnChannel(t, regional, "", path).Body; strings.Contains(body, "south") || !strings.Contains(body, "north:till") {
			t.Errorf("%s: %.500s", path, body)
		}
	}
	for _, path := range []string{"/v1/devices/south:till", "/v1/devices/south:till/spans", "/v1/history?site=south", "/v1/uptime?site=south"} {
		if page := getOnChannel(t, regional, "", path); page.Status != 404 {
			t.Errorf("%s: %d %.500s", path, page.Status, page.Body)
		}
	}
	if page := getOnChannel(t, regional, "north", "/v1/devices/till"); page.Status != 200 || !strings.Contains(page.Body, `"device/till"`) {
		t.Errorf("the site itself answers %d %.500s", page.Status, page.Body)
	}

	for _, site := range all {
		site.Stop(syscall.SIGTERM)
		site.Serve()
	}
	awaitUnconfirmed := func(v *viewer, want ...string) {
		t.Helper()
		rig.Await(t, fmt.Sprint(want), func() error {
			return rig.Unless(slices.Equal(v.Unconfirmed(), want), fmt.Sprint(v.Unconfirmed()))
		})
	}
	awaitUnconfirmed(whole, "north:till", "south:till")
	awaitUnconfirmed(limited, "north:till")
	all["north"].Set("till", "online")
	awaitUnconfirmed(whole, "south:till")
	awaitUnconfirmed(limited)
}
