package session

import (
	"context"
	"fmt"
	"testing"
	"time"

	"siterelay/relay"
	"siterelay/relay/commands"
	"siterelay/rtc/wire"
)

func TestOnAHubASlowSiteHoldsUpOnlyItsOwnCommandsAndNoneForLong(t *testing.T) {
	carry := func(_ context.Context, command commands.Command) (int64, error) {
		if commands.SiteOf(command) == "slow" {
			time.Sleep(8 * time.Second)
		}
		return 0, nil
	}
	withGateway(t, relay.Options{}, Options{Hub: true, Carry: carry}, func(g *gateway) {
		p := g.live("ana")
		for i, site := range []string{"slow", "slow", "slow", "quick"} {
			p.write(`{"type":"command","id":"%d","name":"incident.ack","args":{"device":"%s:a"}}`, i, site)
		}
		results := func() (got []string) {
			for _, result := range p.out.take(wire.TypeResult) {
				got = append(got, fmt.Sprint(result.ID, result.Error.Code))
			}
			return got
		}
		equal(t, "at once", fmt.Sprint(results()), "[3]")
		advance(16 * time.Second)
		equal(t, "later", fmt.Sprint(results()), "[0 1 2unavailable]")
	})
}
