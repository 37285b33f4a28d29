//go:build unix

package hub_test

import (
	"strings"
	"syscall"
	"testing"

	"siterelay/cmd/test/rig"
)

func TestTheHubsCopyIsReadOnlyAndItsFolderItsOwn(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	hub, site := startHub(t, server.url, ""), startSite(t, "harbour", server.url, "")
	site.Set("till", "offline")
	awaitEqual(t, hub, sites{"harbour": site})
	if reply := hub.Request("/v1/reports", []rig.Report{{Device: "till", State: "online"}}); !strings.Contains(reply, "read-only copy") {
		t.Errorf("a report gets %s", reply)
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
		{site, []string{"hub", "--nats", server.url}, "a config of its own"},
		{site, []string{"hub", "--nats", server.url, "--config", hub.Config}, "this is a gateway's data"},
	} {
		if output, err := mistake.g.Command(mistake.args...).CombinedOutput(); err == nil || !strings.Contains(string(output), mistake.want) {
			t.Errorf("%v: %v: %s", mistake.args, err, output)
		}
	}
}
