package hub_test

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"siterelay/cmd/test/rig"
)

func TestS14AHubsUserActsAtASiteInTheRoleThatItAllows(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	hub := startHub(t, server.url, "")
	open, wary := startSite(t, "open", server.url, `max_role = "operator"`), startSite(t, "wary", server.url, "")
	all := sites{"open": open, "wary": wary}
	awaitEqual(t, hub, all)
	chief, note := as(t, hub, hub.Token("chief", "admin")), map[string]any{"room": "site", "text": "From head office"}

	atWary := watch(t, chief, "wary")
	atWary.await("welcome to wary, viewer chief@hub, hub false")
	if _, err := atWary.Command(t.Context(), "note.save", note); err == nil || !strings.Contains(err.Error(), "operator role") {
		t.Errorf("a note at a site that allows only viewers: %v", err)
	}
	var minted struct{ Token string }
	must(t, chief.Do(t.Context(), "POST", "/v1/tokens", map[string]string{"name": "portal"}, &minted))
	reader := watch(t, as(t, hub, minted.Token), "open")
	reader.await("welcome to open, viewer portal@hub")
	atOpen := watch(t, chief, "open")
	atOpen.await("welcome to open, operator chief@hub")

	// With NATS gone, only a direct path can carry these.
	server.kill()
	rig.Await(t, "the typing hint", func() error {
		atOpen.Typing("site", true)
		return rig.Unless(strings.Contains(reader.heard(), "leases [{site chief@hub"), reader.heard())
	})
	_, err := atOpen.Command(t.Context(), "note.save", note)
	must(t, err)
	reader.await(`"text":"From head office","by":"chief@hub"`)
	offer := map[string]string{"type": "offer", "sdp": ""}
	if status, text := ask(t, chief, "POST /v1/sites/open/connect", offer); status != http.StatusServiceUnavailable {
		t.Errorf("opening a site without NATS: %d %s", status, text)
	}
	server.start()
	awaitEqual(t, hub, all)

	hub.Run("token", "revoke", "chief")
	for _, session := range []*viewer{atWary, atOpen, reader} {
		session.await("ended: the gateway closed the connection (revoked)")
	}
}

func TestS14ASessionLastsOnlyWhileItsOwnHubVouchesForIt(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	hub, other, site := startHub(t, server.url, ""), startHub(t, server.url, ""), startSite(t, "harbour", server.url, "")
	awaitEqual(t, hub, sites{"harbour": site})
	awaitEqual(t, other, sites{"harbour": site})
	stayer := watch(t, as(t, hub, hub.Admin), "harbour")
	leaver := watch(t, as(t, hub, hub.Token("leaver", "viewer")), "harbour")
	orphan := watch(t, as(t, other, other.Admin), "harbour")
	other.Stop(syscall.SIGKILL)

	hub.Stop(syscall.SIGKILL)
	hub.Run("token", "revoke", "leaver")
	hub.Serve()
	leaver.await("ended: the gateway closed the connection (revoked)")
	// By then the stayer has outlived a whole lease, which a restarted hub renewed.
	orphan.await("closed the connection (hub_lost)")
	site.Set("till", "offline", "cover_open")
	if stayer.await("cover_open"); strings.Count(stayer.heard(), "welcome") != 1 {
		t.Errorf("a valid user was cut off:\n%s", stayer.heard())
	}
}

func TestATURNServerThatDoesNotAnswerCostsNoDirectPath(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	mute, err := net.ListenPacket("udp", rig.LAN+":0")
	must(t, err)
	defer mute.Close()
	hub := startHub(t, server.url, fmt.Sprintf("[webrtc]\nturn_servers = [\"turn:%s\"]\nturn_secret = \"hub-alone\"", mute.LocalAddr()))
	awaitEqual(t, hub, sites{"harbour": startSite(t, "harbour", server.url, "")})
	if servers := hub.Request("/v1/sites/harbour/ice", nil); !strings.Contains(servers, `"credential"`) || strings.Contains(servers, "hub-alone") {
		t.Errorf("the servers are %s", servers)
	}
	watch(t, as(t, hub, hub.Admin), "harbour")
}
