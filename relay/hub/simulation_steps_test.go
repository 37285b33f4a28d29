package hub

import (
	"context"
	"fmt"
	"os"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/commands"
	"siterelay/relay/tokens"
)

// The steps that a schedule is made of.

// freezeLength ends between the uplink's timers, since timers that are due together fire in any order.
const freezeLength = 12*time.Second + 7*time.Millisecond

func pick[T any](c *chain, choices ...T) T { return choices[c.rng.IntN(len(choices))] }

func (c *chain) someTime() time.Duration {
	return pick(c, 0, 300*time.Millisecond, 2*time.Second, 7*time.Second, 25*time.Second)
}

// deviceIDs names the site's devices: one that is polled, one that must report in time, and one that is not in the config.
func deviceIDs() []string { return []string{"polled", "silence", "free"} }

func (c *chain) changeDevice() {
	id := pick(c, deviceIDs()...)
	state := pick(c, devices.Online, devices.Online, devices.Offline, devices.Degraded)
	c.logf("%s is %s", id, state)
	if id == "polled" {
		c.site.relay.Observe(id, devices.Reading{State: state})
		c.site.polledSinceStart = true
		return
	}
	report := relay.Report{Device: id, State: state, Group: pick(c, "", "", "Bar", "Deli"), Detail: pick(c, "", "x")}
	_, err := c.site.relay.Report(c.t.Context(), []relay.Report{report})
	c.must(err)
}

func (c *chain) newCommand(name, args string) commands.Command {
	return commands.Command{Actor: "ana", Scope: tokens.Scope{Role: tokens.Admin}, ID: c.uniqueName(), Name: name, Args: []byte(args)}
}

func (c *chain) sendCommand() {
	name := pick(c, "maintenance.start", "maintenance.end", "incident.ack", "device.remove")
	id := pick(c, deviceIDs()...)
	c.logf("%s %s", name, id)
	args := fmt.Sprintf(`{"device":%q,"duration_ms":%d}`, id, c.someTime().Milliseconds())
	_, _ = c.site.relay.Command(c.t.Context(), c.newCommand(name, args)) // some are refused
}

// closedOnce is opening hours that close one group, or all if that is "", for one span.
type closedOnce struct {
	group    string
	from, to time.Time
}

func (closedOnce) Groups() []string { return []string{"Bar"} }

func (h closedOnce) ClosedSpans(group string, from, to time.Time) [][2]time.Time {
	concerned := h.group == "" || h.group == group
	overlaps := from.Before(h.to) && to.After(h.from)
	if !concerned || !overlaps {
		return nil
	}
	return [][2]time.Time{{h.from, h.to}}
}

// changeHours closes the site, or only its bar, for half a minute that starts soon.
func (c *chain) changeHours() {
	from := c.site.relay.Now().Add(c.someTime())
	hours := closedOnce{group: pick(c, "", "Bar"), from: from, to: from.Add(30 * time.Second)}
	c.logf("%q closes at %s", hours.group, from.Sub(c.began)-c.site.skew)
	c.site.shop.Hours = hours
	c.must(c.site.relay.Configure(c.t.Context(), c.site.shop))
}

func (c *chain) restartSite() {
	c.logf("restart the site")
	c.stopSite()
	c.pass(c.someTime())
	c.startSite()
}

// cutPower starts the site from a copy of its files, which to the hub is another host, and with no last beat.
func (c *chain) cutPower() {
	c.logf("power cut")
	synctest.Wait()
	copied := c.newDir()
	c.must(os.CopyFS(copied, os.DirFS(c.site.dir)))
	lineWasDown := c.nats.lineDown
	c.nats.setLineDown(true)
	c.stopSite()
	c.nats.setLineDown(lineWasDown)
	c.pass(c.someTime())
	c.site.dir = copied
	c.startSite()
	// The hard case is a hub that restarts while it holds the new gateway's events back.
	if pick(c, false, false, true) {
		c.changeDevice()
		c.pass(time.Second)
		c.restartHub()
	}
}

// freezeSite holds up the site's writer. See CheckNow in startSite.
func (c *chain) freezeSite() {
	c.logf("freeze")
	site := c.site.relay
	check := c.newCommand("device.check", `{"device":"polled"}`)
	go func() { _, _ = site.Command(context.Background(), check) }()
	c.pass(freezeLength + 2*time.Second)
}

func (c *chain) toggleLine() {
	c.nats.setLineDown(!c.nats.lineDown)
	c.logf("the line is down: %t", c.nats.lineDown)
}

func (c *chain) toggleNATS() {
	c.nats.setServerDown(!c.nats.serverDown)
	c.logf("NATS is down: %t", c.nats.serverDown)
}

func (c *chain) restartHub() {
	c.logf("restart the hub")
	c.stopHub()
	c.pass(c.someTime())
	c.startHub()
}

// loseMessages ages some changes out of the stream while the hub is away.
func (c *chain) loseMessages() {
	c.logf("lose messages")
	c.lostMessages = true
	c.stopHub()
	for range 3 {
		step := pick(c, c.changeDevice, c.changeDevice, c.sendCommand)
		step()
		c.pass(c.someTime())
	}
	c.nats.ageOutAll()
	c.startHub()
}
