package hub

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/uptime"
)

// The real gateway, uplink and hub under seeded schedules of faults. Only NATS and the clock are made up.
var (
	firstSeed = flag.Uint64("seed", 1, "the first schedule's seed")
	schedules = flag.Uint64("schedules", 40, "how many schedules to run")
)

func TestH1S17AHubsUptimeEqualsItsSites(t *testing.T) {
	count := *schedules
	if testing.Short() {
		count = min(count, 6)
	}
	for seed := *firstSeed; seed < *firstSeed+count && !t.Failed(); seed++ {
		dir, err := os.MkdirTemp("/dev/shm", "chain")
		if err != nil {
			dir = t.TempDir()
		}
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)))
			c := &chain{t: t, seed: seed, rng: rand.New(rand.NewPCG(seed, 0)), root: dir, began: time.Now()}
			defer c.stop()
			c.play()
		})
		os.RemoveAll(dir)
	}
}

func pick[T any](c *chain, choices ...T) T { return choices[c.rng.IntN(len(choices))] }

func (c *chain) someTime() time.Duration {
	return pick(c, 0, 300*time.Millisecond, 2*time.Second, 7*time.Second, 25*time.Second)
}

func (c *chain) play() {
	c.skew, c.hubKeeps = pick(c, 0, 0, 0, -3*time.Hour, 10*time.Minute), pick[int64](c, 10_000, 10_000, 10_000, 12)
	c.config = relay.Site{Devices: []relay.Device{{ID: "polled", Polled: true, Group: "Bar"}, {ID: "silence", Silence: 20 * time.Second}}}
	c.siteDir = c.newPath()
	c.startHub()
	c.startSite()
	c.pass(2 * time.Second)
	from := c.hubRelay.Now().UnixMilli()
	deck := slices.Repeat([]func(){c.change}, 6)
	for _, fault := range []func(){c.command, c.changeHours, c.restartSite, c.powerCut, c.freeze, c.toggleLine, c.toggleNATS, c.restartHub} {
		deck = append(deck, slices.Repeat([]func(){fault}, pick(c, 0, 1, 1))...)
	}
	// The rest of the schedules lose nothing, so their figures must be equal.
	deck = append(deck, slices.Repeat([]func(){c.loseMessages}, pick(c, 0, 0, 2))...)
	for range 40 {
		pick(c, deck...)()
		c.pass(c.someTime())
	}
	c.logf("calm")
	c.nats.set(true, true)
	c.pass(80 * time.Second)
	if status, _ := c.hub.Status("shop"); status.State != devices.Online {
		c.failf("the site ends %+v", status)
	}
	c.compareUptime(uptime.Period{From: from, To: c.hubRelay.Now().UnixMilli() - 5000})
}

func (c *chain) change() {
	id, state := pick(c, "polled", "silence", "free"), pick(c, devices.Online, devices.Online, devices.Offline, devices.Degraded)
	c.logf("%s is %s", id, state)
	if id == "polled" {
		c.site.Observe(id, devices.Reading{State: state})
		c.polledSinceStart = true
		return
	}
	_, err := c.site.Report(c.t.Context(), []relay.Report{{Device: id, State: state, Group: pick(c, "", "", "Bar", "Deli"), Detail: pick(c, "", "x")}})
	c.must(err)
}

func (c *chain) command() {
	name, id := pick(c, "maintenance.start", "maintenance.end", "incident.ack", "device.remove"), pick(c, "polled", "silence", "free")
	c.logf("%s %s", name, id)
	args := fmt.Appendf(nil, `{"device":%q,"duration_ms":%d}`, id, c.someTime().Milliseconds())
	_, _ = c.site.Command(c.t.Context(), relay.Command{Actor: "ana", Role: "admin", ID: c.newPath(), Name: name, Args: args}) // some are refused
}

// changeHours closes the site, or only its bar, for half a minute that starts soon.
func (c *chain) changeHours() {
	from, only := c.site.Now().Add(c.someTime()), pick(c, "", "Bar")
	to := from.Add(30 * time.Second)
	c.logf("%q closes at %s", only, from.Sub(c.began)-c.skew)
	c.config.GroupsWithHours = []string{"Bar"}
	c.config.Closed = func(group string, at time.Time) bool {
		return (only == "" || only == group) && !at.Before(from) && at.Before(to)
	}
	c.config.ClosedSpans = func(group string, _, _ time.Time) [][2]time.Time {
		if only != "" && only != group {
			return nil
		}
		return [][2]time.Time{{from, to}}
	}
	c.must(c.site.Configure(c.t.Context(), c.config))
}

// checkUnconfirmed holds the hub to the schedule's own record of whether the polled device has been read in this start.
func (c *chain) checkUnconfirmed() {
	record, found := c.hubRelay.Latest("device/shop:polled")
	if !found || !c.hub.Up() || c.site == nil || c.polledSinceStart || c.starts == 1 || c.heardEpoch != c.site.Head().Epoch {
		return
	}
	shown := c.hubRelay.Devices()
	masked := slices.ContainsFunc(shown, func(d event.Device) bool { return slices.Contains(d.Reasons, event.SiteUnreachable) })
	if !masked && !slices.Contains(c.hubRelay.Snapshot().Unconfirmed, "shop:polled") {
		c.failf("S17: the hub shows %s as current", record.JSON)
	}
}

// compareUptime wants equal figures. Only a hub that has lost events may know less, and then it must say unwatched.
func (c *chain) compareUptime(p uptime.Period) {
	skew := c.skew.Milliseconds()
	own, atHub := uptime.Source{Relay: c.site}, uptime.Source{Relay: c.hubRelay, Site: c.hub.Coverage}
	whole := !c.lostMessages && c.hubRelay.Floor() == 0
	for _, id := range []string{"polled", "silence", "free"} {
		want, _, err := own.Timeline(c.t.Context(), id, uptime.Period{From: p.From + skew, To: p.To + skew})
		c.must(err)
		got, _, err := atHub.Timeline(c.t.Context(), "shop:"+id, p)
		c.must(err)
		c.logf("%s at its site: %s\nat the hub: %s", id, c.describe(want, skew), c.describe(got, 0))
		for _, w := range want.Spans {
			for _, g := range got.Spans {
				if overlap := min(g.To, w.To-skew) - max(g.From, w.From-skew); overlap > 0 && g.Bucket != w.Bucket && (whole || g.Bucket != uptime.Unwatched) {
					c.failf("H1: %s is %s at the hub and %s at its site for %d ms from %s", id, g.Bucket, w.Bucket, overlap,
						time.UnixMilli(max(g.From, w.From-skew)).Sub(c.began))
				}
			}
		}
	}
	if !whole {
		return
	}
	want, err := own.Report(c.t.Context(), uptime.Period{From: p.From + skew, To: p.To + skew})
	c.must(err)
	got, err := atHub.Report(c.t.Context(), p)
	c.must(err)
	if !slices.EqualFunc(got.Groups, want.Groups, func(g, w uptime.Group) bool { return g.Group == w.Group && maps.Equal(g.MS, w.MS) }) {
		c.failf("H1: the hub's groups are %v, and the site's %v", got.Groups, want.Groups)
	}
}

func (c *chain) describe(timeline uptime.Timeline, skew int64) (text string) {
	for _, span := range timeline.Spans {
		text += fmt.Sprint(time.UnixMilli(span.From-skew).Sub(c.began), " ", span.Bucket, ", ")
	}
	return text
}
