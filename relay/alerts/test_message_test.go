package alerts

import (
	"strings"
	"testing"

	"siterelay/relay/alerts/senders"
)

func TestFailuresHoldNoSecret(t *testing.T) {
	const url = "http://u:hunter2@127.0.0.1:0/hunter2" // nothing can listen on port 0
	for _, outcome := range Test(t.Context(), Options{Webhooks: []Webhook{{URL: url}}, Channels: []Channel{{Target: senders.Target{Type: "slack", URL: url}}}}) {
		if outcome.Error == "" || strings.Contains(outcome.Receiver+outcome.Error, "hunter2") {
			t.Errorf("%+v", outcome)
		}
	}
}
