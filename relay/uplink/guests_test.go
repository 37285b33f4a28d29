package uplink

import (
	"context"
	"testing"

	"siterelay/relay/tokens"
)

func TestAGuestIsMarkedAsTheHubsOnceWhateverTheHubSends(t *testing.T) {
	u := New(Options{Relay: openRelay(t), Site: "shop", Admit: func(_ context.Context, guest Guest) (Visit, error) {
		return Visit{SDP: guest.Actor}, nil
	}})
	for sent, want := range map[string]string{"ana": "ana@hub", "ana@hub": "ana@hub", "local": "local@hub"} {
		if got := u.admit(t.Context(), &Guest{Grant: "g", Actor: sent, Role: tokens.Viewer}).SDP; got != want {
			t.Errorf("%q acts as %q, want %q", sent, got, want)
		}
	}
}
