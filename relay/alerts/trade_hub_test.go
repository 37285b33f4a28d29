package alerts

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/coverage"
	"siterelay/relay/event"
	"siterelay/relay/hub"
	"siterelay/relay/trade/board"
)

// chain is a hub's real log, board and alerter. The test plays the part that reads NATS.
type chain struct {
	*gateway
	mirror *relay.Mirror
	// hours is by site and then as daily has it. A site named "clockless" does not trust its clock.
	hours map[string]map[string][]int
}

func (c *chain) HoursVersion(string) int64 { return 1 }

func (c *chain) AnyHoursVersion() int64 { return 1 }

func (c *chain) Present(site string) hub.Present {
	present := hub.Present{FromSite: true, Current: true}
	if site != "clockless" {
		present.TradingHours = c.Coverage(site).TradingHours
	}
	return present
}

func (c *chain) Coverage(site string) coverage.Record {
	closed := func(grace time.Duration) coverage.Hours {
		hours := coverage.Hours{}
		skew := int64(len(site)) * 3000 // Each site's clock is a little off.
		for group := range c.hours[site] {
			for _, span := range (daily{time.UTC, grace, c.hours[site]}).ClosedSpans(group, startTime(), startTime().AddDate(0, 0, 3)) {
				hours[group] = hours[group].Add(coverage.Span{From: span[0].UnixMilli() + skew, To: span[1].UnixMilli() + skew})
			}
		}
		return hours
	}
	return coverage.Record{Hours: closed(15 * time.Minute), TradingHours: closed(0), Zone: "UTC+01:00"}
}

func withChain(t *testing.T, options Options, hours map[string]map[string][]int, test func(c *chain)) {
	dir := t.TempDir()
	options.Site = "hub"
	synctest.Test(t, func(t *testing.T) {
		advance(time.Until(startTime().Add(8 * time.Hour)))
		mirror, err := relay.OpenMirror(relay.Options{Dir: dir})
		if err != nil {
			t.Fatal(err)
		}
		defer mirror.Close()
		c := &chain{gateway: &gateway{T: t}, mirror: mirror, hours: hours}
		verdicts := board.New(board.Options{Relay: mirror.Relay, Hub: c})
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { verdicts.Run(ctx) })
		defer running.Wait()
		defer cancel()
		alerter := New(mirror.Relay, slog.New(slog.DiscardHandler), Sources{Board: verdicts, Hub: true, Zone: func() *time.Location { return time.UTC }})
		defer alerter.Close()
		alerter.newClient = func(string) *http.Client { return &http.Client{Transport: c.gateway} }
		alerter.Apply(options)
		test(c)
	})
}

func (c *chain) put(eventType, entity string, data any) {
	encoded, err := event.Marshal(data)
	if err == nil {
		err = c.mirror.Commit(func(s relay.Stage) { s.Put(event.Event{Type: eventType, Entity: entity, Data: encoded}) })
	}
	if err != nil {
		c.Fatal(err)
	}
}

func (c *chain) setSite(site string, state devices.State) {
	c.put(event.SiteStatus, event.SitePrefix+site, event.Site{ID: site, Site: site, State: state, Since: time.Now().UnixMilli()})
}

func (c *chain) setTerminal(site, group string, state devices.State) {
	d := event.Device{ID: site + ":" + group, Site: site, Kind: devices.Terminal, Group: group, State: state, Since: time.Now().UnixMilli()}
	c.put(event.DeviceStatus, event.DevicePrefix+d.ID, d)
}

// addSites gives each site a working terminal in the groups Deli and Bar.
func (c *chain) addSites() {
	for site := range c.hours {
		c.setSite(site, devices.Online)
		c.setTerminal(site, "Deli", devices.Online)
		c.setTerminal(site, "Bar", devices.Online)
	}
}

func TestAHubChecksEachSiteBeforeItsOwnOpening(t *testing.T) {
	nine, ten := map[string][]int{"": {9, 17}}, map[string][]int{"": {10, 17}}
	withChain(t, checking(), map[string]map[string][]int{"quay": nine, "north": nine, "well": nine, "late": ten}, func(c *chain) {
		c.addSites()
		c.setSite("north", devices.Offline)
		c.setTerminal("quay", "Bar", devices.Offline)
		c.setTerminal("late", "Bar", devices.Offline)
		c.runUntil("Jan 5 10:05")
		c.expectNew("08:30 Before opening at 10:00:\n[quay] Bar cannot take cards: its only terminal has been offline for 30 min.\n"+
			"Cannot tell whether north can take cards: the site has been out of reach for 30 min.",
			"09:30 Before opening at 11:00:\n[late] Bar cannot take cards: its only terminal has been offline for 1 h 30 min.")
	})
}

func TestALostSiteIsToldOnceItShouldBeOpen(t *testing.T) {
	hours := map[string]map[string][]int{"north": {"": {9, 17}}, "quay": {"": {12, 17}, "bar": {9, 23}}}
	withChain(t, tradeChannel(), hours, func(c *chain) {
		c.addSites()
		c.setSite("north", devices.Offline)
		c.setSite("quay", devices.Offline)
		c.runUntil("Jan 5 09:20")
		c.setSite("north", devices.Online)
		c.runUntil("Jan 5 09:25")
		const why = " can take cards: the site has been out of reach for 1 h 16 min."
		c.expectNew("09:16 Cannot tell whether north"+why+"\n[quay] Cannot tell whether Bar"+why, "09:21 Resolved: north can take cards.")
	})
}

func TestAHubThatCannotFollowItsSitesSaysSoOnce(t *testing.T) {
	options := tradeChannel()
	options.Channels[0].Hold = 0
	hours := map[string]map[string][]int{"north": {"": {7, 17}}, "quay": {"": {7, 17}}, "shut": {"": {12, 17}}}
	withChain(t, options, hours, func(c *chain) {
		blindFor := func(length time.Duration) {
			c.mirror.SetNotice(relay.Notice{Code: "hub", Message: "No NATS.", Stale: true})
			advance(length)
			c.mirror.SetNotice(relay.Notice{Code: "hub"})
		}
		c.addSites()
		blindFor(15 * time.Second) // As after every start.
		c.runUntil("Jan 5 08:05")
		blindFor(5 * time.Minute)
		c.runUntil("Jan 5 08:15")
		const why = " can take cards: the hub has been unable to follow its sites for under a minute."
		c.expectNew("08:05 Cannot tell whether north"+why+"\nCannot tell whether quay"+why,
			"08:10 Resolved: north can take cards.\nResolved: quay can take cards.")
	})
}

func TestASiteWhoseClockIsNotTrustedCountsAsOpen(t *testing.T) {
	withChain(t, tradeChannel(), map[string]map[string][]int{"clockless": {"": {9, 17}}}, func(c *chain) {
		c.addSites()
		c.setTerminal("clockless", "Bar", devices.Offline)
		c.runUntil("Jan 5 08:10")
		c.expectNew("08:01 [clockless] Bar cannot take cards: its only terminal has been offline for 1 min.")
	})
}

func TestASiteThatIsSwitchedOffDuringItsMaintenanceIsToldOnlyAfterIt(t *testing.T) {
	withChain(t, tradeChannel(), map[string]map[string][]int{"north": {"": {7, 17}}}, func(c *chain) {
		c.addSites()
		refit := &event.SiteMaintenance{By: "ana", Until: c.at("Jan 5 09:00").UnixMilli()}
		status := event.Site{ID: "north", Site: "north", State: devices.Offline, Since: time.Now().UnixMilli(), SiteMaintenance: refit}
		c.put(event.SiteStatus, event.SitePrefix+"north", status)
		c.runUntil("Jan 5 09:05")
		c.expectNew("09:01 Cannot tell whether north can take cards: the site has been out of reach for 1 h 1 min.")
	})
}
