package hub_test

import (
	"errors"
	"strings"
	"testing"

	"siterelay/rtc/client"
)

// A page takes site_unreachable to mean that the hub's copy may be out of date.
func TestASiteWithNoRoomForAConnectionIsNotCalledUnreachable(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	hub, site := startHub(t, server.url, ""), startSite(t, "harbour", server.url, "[limits]\npeers = 1")
	awaitEqual(t, hub, sites{"harbour": site})
	admin := as(t, hub, hub.Admin)
	watch(t, admin, "harbour").await("welcome to harbour")
	_, err := admin.Open(t.Context(), "POST", "/v1/sites/harbour/connect", map[string]string{"type": "offer", "sdp": ""})
	refusal, refused := errors.AsType[*client.HTTPError](err)
	if !refused || refusal.Code != "unavailable" || !strings.Contains(refusal.Message, "limits.peers") {
		t.Errorf("got %#v", err)
	}
}
