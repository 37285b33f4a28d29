//go:build unix

package backup

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestAHubsSitesAreInABackupAndItsStreamIsNot(t *testing.T) {
	t.Parallel()
	const (
		path     = "var/data/roster.json"
		backedUp = `{"authority":"ours","sites":{"harbour":{},"closed":{}}}`
		later    = `{"authority":"ours","sites":{"harbour":{}}}`
	)
	file := newGateway(t, map[string]string{path: backedUp, "var/data/nats/jetstream/1.blk": "stream"}).backUp()
	for _, c := range []struct {
		name, present, want string
		needsReplace        bool
	}{
		{"a first start", `{"authority":"new","sites":{}}`, backedUp, false},
		{"a removal since", later, later, false},
		{"damage since", later[:30], backedUp, true},
		{"another hub", `{"authority":"other","sites":{"market":{}}}`, backedUp, true},
	} {
		m := blankMachine(t)
		m.write(map[string]string{path: c.present})
		afterwards := time.Now().Add(time.Minute)
		must(t, os.Chtimes(m.path(path), afterwards, afterwards))
		request := m.request(file)
		if c.needsReplace {
			_, err := Restore(t.Context(), request)
			wantError(t, err, "roster.json")
			request.Replace = true
		}
		_, err := Restore(t.Context(), request)
		must(t, err)
		if got, _ := os.ReadFile(m.path(path)); string(got) != c.want {
			t.Errorf("after %s it is %s", c.name, got)
		}
		for name := range m.contents() {
			if strings.Contains(name, "jetstream") {
				t.Errorf("%s was restored", name)
			}
		}
	}
}
