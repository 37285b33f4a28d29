package board

import (
	"slices"
	"testing"
	"time"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/coverage"
	"siterelay/relay/event"
	"siterelay/relay/hub"
	"siterelay/relay/trade"
)

// chain is a hub's copy of the site harbour, written as a hub writes it. cmd/test/e2e/hub runs the real one.
type chain struct {
	*Board
	t       *testing.T
	mirror  *relay.Mirror
	present hub.Present
	version int64
}

func (c *chain) AnyHoursVersion() int64        { return c.version }
func (c *chain) HoursVersion(string) int64     { return c.version }
func (c *chain) Present(string) hub.Present    { return c.present }
func (*chain) Coverage(string) coverage.Record { return coverage.Record{Zone: "Asia/Tokyo"} }

func (c *chain) setPresent(present hub.Present) {
	c.present = present
	c.version++
}

func openChain(t *testing.T) *chain {
	mirror, err := relay.OpenMirror(relay.Options{Dir: t.TempDir()})
	must(t, err)
	t.Cleanup(mirror.Close)
	c := &chain{t: t, mirror: mirror, present: hub.Present{FromSite: true, Current: true}}
	c.Board = New(Options{Relay: mirror.Relay, Hub: c, Zone: utc})
	c.setSite(devices.Online)
	c.View()
	return c
}

func (c *chain) put(e event.Event, data any) {
	encoded, err := event.Marshal(data)
	must(c.t, err)
	e.Data = encoded
	must(c.t, c.mirror.Commit(func(stage relay.Stage) { stage.Put(e) }))
}

func (c *chain) setSite(state devices.State, reasons ...string) {
	status := event.Site{ID: "harbour", Site: "harbour", State: state, Reasons: reasons, Since: time.Now().UnixMilli()}
	c.put(event.Event{Type: event.SiteStatus, Entity: "site/harbour"}, status)
}

func (c *chain) setTill(byHub bool, data any) {
	c.put(event.Event{Type: event.DeviceStatus, Entity: "device/harbour:till", Hub: byHub}, data)
}

func till(state devices.State) event.Device {
	return event.Device{ID: "harbour:till", Site: "harbour", Kind: devices.Terminal, Group: "Deli", State: state, Since: time.Now().UnixMilli()}
}

func TestV1ASiteThatIsNotOnlineIsUnknownAndComesBackWithItsSince(t *testing.T) {
	fromNoon(t, func(t *testing.T) {
		c := openChain(t)
		offline := till(devices.Offline)
		c.setTill(false, offline)
		if row := rowOf(c.View().Rows, "Deli"); row.Site != "harbour" || !slices.Equal(row.Because, []string{"harbour:till"}) {
			t.Fatalf("%+v", row)
		}
		advance(time.Minute)
		c.setSite(devices.Offline, event.SiteUnreachable)
		expectSince(t, c.Board, "Deli", trade.Unknown, time.Minute)
		c.setTill(true, offline.Masked(at(time.Minute), false))
		advance(time.Minute)
		expectText(t, c.View().Rows, "Deli", "Cannot tell whether Deli can take cards: the site has been out of reach for 1 min.")
		c.setSite(devices.Online)
		c.setTill(true, offline)
		expectSince(t, c.Board, "Deli", trade.No, 0)
	})
}

func TestAVerdictThatOutlastsABlindMomentKeepsItsSince(t *testing.T) {
	fromNoon(t, func(t *testing.T) {
		c := openChain(t)
		c.setTill(false, till(devices.Offline))
		advance(time.Minute)
		c.setTill(false, till(devices.Maintenance))
		c.setPresent(hub.Present{FromSite: true})
		expectSince(t, c.Board, "Deli", trade.Unknown, time.Minute)
		advance(time.Minute)
		c.setSite(devices.Unknown, event.SiteOutOfSync)
		expectSince(t, c.Board, "Deli", trade.Unknown, time.Minute)
		c.setSite(devices.Online)
		c.setPresent(hub.Present{FromSite: true, Current: true})
		expectSince(t, c.Board, "Deli", trade.No, 0)
	})
}

func TestAHubSaysWhyItCannotTell(t *testing.T) {
	fromNoon(t, func(t *testing.T) {
		c := openChain(t)
		const cannotTell = "Cannot tell whether harbour can take cards: "
		// The site has no device yet, and may have terminals that the hub has not heard of.
		for reason, want := range map[string]string{
			event.SiteDuplicate:        "two gateways have been using the site's name for 1 min.",
			event.SiteOutOfSync:        "the hub has yet to catch up with the site.",
			event.SiteTooLarge:         "the site has more devices or text than the hub takes.",
			devices.ReasonGatewayError: "the gateway has been unable to record changes for 1 min.",
		} {
			c.setSite(devices.Unknown, reason)
			advance(time.Minute)
			expectText(t, c.View().Rows, "", cannotTell+want)
		}
		c.setSite(devices.Online)
		if rows := c.View().Rows; len(rows) > 0 {
			t.Fatalf("a site with no terminal has %v", rows)
		}
		c.setTill(false, till(devices.Online))
		c.setPresent(hub.Present{FromSite: true})
		expectText(t, c.View().Rows, "", cannotTell+"the hub has yet to catch up with the site.")
		c.setPresent(hub.Present{FromSite: true, Current: true})
		expectText(t, c.View().Rows, "", "harbour can take cards.")
		c.mirror.SetNotice(relay.Notice{Code: "nats", Message: "away", Stale: true})
		c.View()
		advance(time.Minute)
		expectText(t, c.View().Rows, "", cannotTell+"the hub has been unable to follow its sites for 1 min.")
	})
}

func TestALostSiteKeepsItsHoursAndNeedsUntilItIsForgotten(t *testing.T) {
	fromNoon(t, func(t *testing.T) {
		c := openChain(t)
		needs := trade.SiteNeeds{"": {Needs: trade.Needs{}}, "deli": {Name: "Deli", Needs: trade.Needs{"printer": 1}}}
		hours := coverage.Hours{"": {{From: at(-time.Hour), To: at(time.Minute)}}}
		c.setPresent(hub.Present{FromSite: true, Current: true, Needs: needs, TradingHours: hours})
		c.setSite(devices.Offline, event.SiteUnreachable)
		expectText(t, c.View().Rows, "Deli", "Deli is closed: it opens on Tue 1 Jan at 21:01.")
		advance(2 * time.Minute)
		expectSince(t, c.Board, "Deli", trade.Unknown, time.Minute)
		if rows := c.View().Rows; len(rows) != 1 {
			t.Fatalf("the rows are %v", rows)
		}
		c.put(event.Event{Type: event.SiteRemoved, Entity: "site/harbour"}, event.Site{ID: "harbour", Site: "harbour"})
		if rows := c.View().Rows; len(rows) > 0 || len(c.sites) > 0 {
			t.Fatalf("%d sites are left, with %v", len(c.sites), rows)
		}
	})
}

func TestASiteThatSendsNoHoursIsClosedWhileItsTerminalsAreExpectedToBeOff(t *testing.T) {
	fromNoon(t, func(t *testing.T) {
		c := openChain(t)
		off := till(devices.Offline)
		off.Expected = true
		c.setTill(false, off)
		// A site that does send them also marks a device in the grace after opening.
		expectSince(t, c.Board, "Deli", trade.No, 0)
		c.setPresent(hub.Present{Current: true})
		advance(time.Minute)
		expectSince(t, c.Board, "Deli", trade.Closed, 0)
		expectText(t, c.View().Rows, "", "harbour is closed.")
		off.Expected = false
		c.setTill(false, off)
		expectSince(t, c.Board, "Deli", trade.No, time.Minute)
	})
}
