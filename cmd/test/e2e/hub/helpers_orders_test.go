//go:build unix

package hub_test

import (
	"strings"
	"testing"

	"siterelay/cmd/test/rig"
)

// someConfig is a file that a site takes from its hub.
const someConfig = "[[group]]\nname = \"Tills\"\n"

// checkOrdersArrive has the hub send a site config, a command and a guest.
func checkOrdersArrive(t *testing.T, hub *rig.Gateway, site string) {
	t.Helper()
	said := hub.Run("sites", "apply", writeFile(t, t.TempDir(), "groups.toml", someConfig), "--sites", site, "--wait")
	if !strings.Contains(said, "Applied at 1 site") {
		t.Fatal(said)
	}
	command(t, hub, "note.save", map[string]any{"room": site + ":site", "text": "Roof leaks"})
	watch(t, clientOf(t, hub, hub.Admin), site).await("welcome to " + site)
}
