//go:build unix

package demo

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"siterelay/cmd/test/rig"
	"siterelay/relay/answers"
	"siterelay/relay/event"
	"siterelay/rtc/client"
)

func TestTheChainTellsItsStoryTakesActionsAndLeavesNothing(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ready := make(chan ChainStarted, 1)
	stopped := make(chan error, 1)
	flags := map[string]string{"listen": anyLoopbackPort}
	go func() { stopped <- RunChain(ctx, flags, "test", func(s ChainStarted) { ready <- s }) }()
	var started ChainStarted
	select {
	case started = <-ready:
	case err := <-stopped:
		t.Fatal(err)
	}
	url, token, _ := strings.Cut(started.OperatorLink, "/#token=")
	hub, err := client.NewGateway(client.Endpoint{URL: url, Token: token})
	must(t, err)
	defer hub.Close()

	rig.Await(t, "each shop's part", func() error {
		var reply struct {
			Sites []struct {
				event.Site
				Verdict string
			}
		}
		must(t, hub.Do(ctx, http.MethodGet, "/v1/sites", nil, &reply))
		var told strings.Builder
		for _, site := range reply.Sites {
			fmt.Fprintln(&told, site.ID, site.State, site.Reasons, site.Config.State, site.Verdict)
		}
		for _, part := range []string{
			"high-street online [] applied yes",
			"old-town online [] refused",
			"riverside unknown [not_joined]",
			"station online [] applied no",
			"university online [] unmanaged",
		} {
			if !strings.Contains(told.String(), part) {
				return fmt.Errorf("no %q in\n%s", part, &told)
			}
		}
		return nil
	})

	rig.Await(t, "the shops' past at the hub", func() error {
		var lost struct{ Rows []answers.LostRow }
		must(t, hub.Do(ctx, http.MethodGet, "/v1/trade/lost?site=station", nil, &lost))
		known := func(row answers.LostRow) bool {
			return row.LostMS > 15*time.Minute.Milliseconds() && row.UnknownMS < day.Milliseconds()
		}
		return rig.Unless(slices.ContainsFunc(lost.Rows, known), fmt.Sprintf("%+v", lost.Rows))
	})

	var result struct{ OK bool }
	command := map[string]any{"type": "command", "id": "1", "name": "maintenance.start", "args": map[string]any{"device": "station:till-1-terminal"}}
	must(t, hub.Do(ctx, http.MethodPost, "/v1/commands", command, &result))
	if !result.OK {
		t.Error("a shop refused an operator's action")
	}

	stop()
	must(t, <-stopped)
	if _, err := os.Stat(filepath.Dir(started.DataDir)); !os.IsNotExist(err) {
		t.Errorf("its folder is left: %v", err)
	}
}
