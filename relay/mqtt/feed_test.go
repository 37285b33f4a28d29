//go:build unix

package mqtt

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"siterelay/cmd/test/peers"
	"siterelay/devices"
	"siterelay/relay"
)

func TestTopicsHoldTheDataOfEachLatestEvent(t *testing.T) {
	t.Parallel()
	broker := peers.StartMosquitto(t)
	w := broker.Watch()
	g := newGateway(t, broker.Address, "till.1").start()
	if then := whenOnline(w); then[deviceTopic("till.1")] == "" || then[tradeTopic] == "" || then[configTopic("site")] != "" {
		t.Errorf("online with %v", then)
	}

	g.set("till.1", devices.Offline, "unreachable")
	got := w.Await(deviceTopic("till.1"), `"state":"offline"`)
	if want := string(latestEvent(g.relay, "till.1").Data); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	w.Await(tradeTopic, `"verdict":"no"`)
	g.awaitHealthy()
	g.feed.Apply(g.options)

	g.configure()
	w.Await(deviceTopic("till.1"), "")
	w.Await(tradeTopic, "")
	g.stop()
	if left := broker.Watch().Retained(); left[statusTopic] != offline || len(left) != 2 {
		t.Errorf("a stop left %v", left)
	}
	w.Await(statusTopic, offline)
	if got := payloadsOf(w, statusTopic); !slices.Equal(got, []string{offline, online, offline}) {
		t.Errorf("the status was %v", got)
	}
}

func TestStoredStateIsUnknownUntilItIsConfirmed(t *testing.T) {
	t.Parallel()
	broker := peers.StartMosquitto(t)
	w := broker.Watch()
	g := newGateway(t, broker.Address, "till").start()
	g.set("till", devices.Degraded, "paper_low")
	confirmed := w.Await(deviceTopic("till"), "paper_low")
	g.stop()
	w.Await(statusTopic, offline)

	g.start()
	got := whenOnline(w)[deviceTopic("till")]
	for _, part := range []string{`"state":"unknown"`, `"unconfirmed":true`, `"last_known":{"state":"degraded","reasons":["paper_low"]}`} {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %s", got, part)
		}
	}
	head := g.relay.Head()
	g.set("till", devices.Degraded, "paper_low")
	w.Await(deviceTopic("till"), confirmed)
	if g.relay.Head() != head {
		t.Error("the report made an event, so this shows nothing")
	}
}

func TestStatusIsOfflineWhileStateIsNotCurrent(t *testing.T) {
	t.Parallel()
	broker := peers.StartMosquitto(t)
	w := broker.Watch()
	g := newGateway(t, broker.Address, "till").start()
	w.Await(statusTopic, online)
	g.relay.SetNotice(relay.Notice{Code: "test", Message: "Not current.", Stale: true})
	w.Await(statusTopic, offline)
	g.set("till", devices.Degraded, "paper_low")
	g.relay.SetNotice(relay.Notice{Code: "test"})
	if got := whenOnline(w)[deviceTopic("till")]; !strings.Contains(got, "paper_low") {
		t.Errorf("online with %s", got)
	}
}

func TestAShortSpellOfStaleStateWithinOnePassEndsWithTrueTopics(t *testing.T) {
	t.Parallel()
	broker := peers.StartMosquitto(t)
	link := newSlowLink(t, broker.Address)
	w := broker.Watch()
	g := newGateway(t, link.address, "till", "other").start()
	g.awaitHealthy()
	// The notice comes as a pass begins, and goes while that pass waits for the broker to take "offline".
	link.delay.Store(int64(200 * time.Millisecond))
	g.set("other", devices.Degraded, "cover_open")
	g.relay.SetNotice(relay.Notice{Code: "test", Message: "Not current.", Stale: true})
	w.Await(statusTopic, offline)
	g.set("till", devices.Degraded, "paper_low")
	g.relay.SetNotice(relay.Notice{Code: "test"})
	link.delay.Store(0)
	if got := whenOnline(w)[deviceTopic("till")]; !strings.Contains(got, "paper_low") {
		t.Errorf("online with %s", got)
	}
}

func TestOnlineIsRenewedAndExpires(t *testing.T) {
	t.Parallel()
	broker := peers.StartMosquitto(t)
	link := newSlowLink(t, broker.Address)
	w := broker.Watch()
	g := newGateway(t, link.address)
	g.timing.onlineLife = time.Second
	g.start()
	await(t, "a second online", func() bool { return len(payloadsOf(w, statusTopic)) >= 3 })
	link.delay.Store(int64(time.Hour))
	await(t, "the status to expire", func() bool { return broker.Watch().Retained()[statusTopic] == "" })
}

func TestEverythingReturnsAfterTheBrokerLosesIt(t *testing.T) {
	t.Parallel()
	broker := peers.StartMosquitto(t)
	g := newGateway(t, broker.Address, numbered(200)...)
	g.options.DiscoveryPrefix = "homeassistant"
	g.start().awaitHealthy()
	broker.Kill()
	g.awaitFailure("connection refused")
	g.set("till-7", devices.Degraded, "paper_low")
	if h := g.health(); h.Waiting != 1 || h.NextAttempt == 0 || h.Role != "mqtt" {
		t.Errorf("%+v", h)
	}
	broker.Start()
	g.awaitHealthy()
	got := broker.Watch().Retained()
	const others = 4 // the status, the verdict, the site's discovery and the watcher's own
	if len(got) != 2*200+others || got[statusTopic] != online || !strings.Contains(got[deviceTopic("till-7")], "paper_low") {
		t.Errorf("%d topics, with %s and %s", len(got), got[statusTopic], got[deviceTopic("till-7")])
	}
}

func TestADeviceRemovedWhileAwayIsEmptiedOnceThoughNothingCanBeReadBack(t *testing.T) {
	t.Parallel()
	broker := peers.StartMosquitto(t, "acl_file "+writeFile(t, "topic write #\n"))
	w := broker.Watch()
	g := newGateway(t, broker.Address, "old", "kept")
	g.options.DiscoveryPrefix = "homeassistant"
	g.start()
	if then := whenOnline(w); then[deviceTopic("old")] == "" || then[configTopic("old")] == "" {
		t.Fatalf("online with %v", then)
	}
	g.shop = shopWith("new", "kept")
	for range 2 {
		g.stop()
		w.Await(statusTopic, offline)
		g.start()
		if then := whenOnline(w); then[deviceTopic("old")]+then[configTopic("old")] != "" || then[configTopic("new")] == "" {
			t.Errorf("online with %v", slices.Sorted(maps.Keys(then)))
		}
		g.awaitHealthy()
	}
	if got := payloadsOf(w, deviceTopic("old")); len(got) != 2 {
		t.Errorf("its topic got %q", got)
	}
}

func TestDevicesThatTheGatewayNeverHadAreEmptied(t *testing.T) {
	t.Parallel()
	broker := peers.StartMosquitto(t)
	strays := []string{deviceTopic("lost"), configTopic("lost")}
	foreign := []string{"siterelay/other/device/lost", "homeassistant/device/lamp/config"}
	for _, topic := range slices.Concat(strays, foreign) {
		broker.Retain(topic, "{}")
	}
	w := broker.Watch()
	g := newGateway(t, broker.Address, "till")
	g.options.DiscoveryPrefix = "homeassistant"
	g.start()
	then := whenOnline(w)
	if then[strays[0]]+then[strays[1]] != "" || then[foreign[0]]+then[foreign[1]] != "{}{}" {
		t.Errorf("online with %v", slices.Sorted(maps.Keys(then)))
	}
}

func TestDiscoveryFollowsItsPrefixAndIsEmptiedWhenSwitchedOff(t *testing.T) {
	t.Parallel()
	broker := peers.StartMosquitto(t)
	w := broker.Watch()
	g := newGateway(t, broker.Address, "till")
	g.options.DiscoveryPrefix = "homeassistant"
	g.start()
	w.Await(configTopic("till"), "components")
	g.options.DiscoveryPrefix = "ha"
	g.feed.Apply(g.options)
	w.Await("ha/device/siterelay__shop__till/config", "components")
	g.stop()
	w.Await(statusTopic, offline)

	g.options.DiscoveryPrefix = ""
	g.start()
	for topic := range whenOnline(w) {
		if strings.HasSuffix(topic, "/config") {
			t.Errorf("%s is left", topic)
		}
	}
	g.awaitHealthy()
	g.feed.Apply(Options{})
	w.Await(statusTopic, offline)
	if stored := string(g.relay.Checkpoint("mqtt")); stored != "{}" || g.feed.Health() != nil {
		t.Errorf("with no feed, the checkpoint is %s and the health %v", stored, g.feed.Health())
	}
}

func TestChangesOfStateStoreNothingAndRepeatNoDiscovery(t *testing.T) {
	t.Parallel()
	broker := peers.StartMosquitto(t)
	w := broker.Watch()
	g := newGateway(t, broker.Address, "till")
	g.options.DiscoveryPrefix = "homeassistant"
	g.start().awaitHealthy()
	stored := string(g.relay.Checkpoint("mqtt"))
	for i := range 3 {
		g.set("till", devices.Degraded, fmt.Sprint("reason_", i))
		w.Await(deviceTopic("till"), fmt.Sprint("reason_", i))
	}
	g.report(relay.Report{Device: "till", State: devices.Online, Levels: map[string]*float64{"battery": new(50.0)}})
	w.Await(configTopic("till"), "level-battery")
	g.feed.Apply(Options{})
	w.Await(statusTopic, offline)
	if now := string(g.relay.Checkpoint("mqtt")); now != stored || len(payloadsOf(w, configTopic("till"))) != 2 {
		t.Errorf("the checkpoint went from %s to %s, with %d discoveries", stored, now, len(payloadsOf(w, configTopic("till"))))
	}
}

func TestStatusIsOfflineWhileTheBrokerIsFarBehind(t *testing.T) {
	t.Parallel()
	broker := peers.StartMosquitto(t)
	link := newSlowLink(t, broker.Address)
	w := broker.Watch()
	ids := numbered(1000)
	g := newGateway(t, link.address, ids...)
	g.timing.maxLag = 300 * time.Millisecond
	g.start().awaitHealthy()
	w.Await(statusTopic, online)

	link.delay.Store(int64(100 * time.Millisecond))
	var reports []relay.Report
	for _, id := range ids {
		reports = append(reports, relay.Report{Device: id, State: devices.Offline})
	}
	g.report(reports...)
	w.Await(statusTopic, offline)
	g.awaitFailure("behind")
	link.delay.Store(0)
	then := whenOnline(w)
	for _, id := range ids {
		if !strings.Contains(then[deviceTopic(id)], `"state":"offline"`) {
			t.Fatalf("online with %s", then[deviceTopic(id)])
		}
	}
	g.awaitHealthy()
}

func TestABrokerThatDoesNotAnswerGetsTheWillAtAStop(t *testing.T) {
	t.Parallel()
	broker := peers.StartMosquitto(t)
	link := newSlowLink(t, broker.Address)
	w := broker.Watch()
	g := newGateway(t, link.address, "till").start()
	g.awaitHealthy()
	link.delay.Store(int64(time.Hour))
	g.stop()
	await(t, "the will after the last message", func() bool {
		return slices.Equal(payloadsOf(w, statusTopic), []string{offline, online, offline, offline})
	})
}

func TestTheBrokerEndsUpTrueAfterAnyChangesAndRestarts(t *testing.T) {
	t.Parallel()
	broker := peers.StartMosquitto(t)
	ids := numbered(6)
	g := newGateway(t, broker.Address, ids...).start()
	random := rand.New(rand.NewPCG(14, 1))
	for round := range 4 {
		for range 15 {
			switch random.IntN(10) {
			case 0:
				broker.Kill()
				broker.Start()
			case 1:
				g.stop()
				g.start()
			case 2, 3:
				g.configure(ids[random.IntN(3) : 3+random.IntN(3)]...)
			case 4:
				g.options.DiscoveryPrefix = []string{"", "homeassistant"}[random.IntN(2)]
				g.feed.Apply(g.options)
			default:
				g.set(g.shop.Devices[random.IntN(len(g.shop.Devices))].ID, devices.States()[random.IntN(3)])
			}
		}
		w := broker.Watch()
		await(t, fmt.Sprint("the truth in round ", round), func() bool { return g.isTrue(w.Retained(), ids) })
	}
}

func (g *gateway) isTrue(retained map[string]string, ids []string) bool {
	states := map[string]devices.State{}
	for d := range g.relay.CurrentDevices() {
		states[d.ID] = d.State
	}
	return retained[statusTopic] == online && !slices.ContainsFunc(ids, func(id string) bool {
		state, exists := states[id]
		payload := retained[deviceTopic(id)]
		return exists != (payload != "") || (exists && stateIn(g.t, payload) != state) ||
			(exists && g.options.DiscoveryPrefix != "") != (retained[configTopic(id)] != "")
	})
}

func BenchmarkPublishing10000Devices(b *testing.B) {
	for name, prefix := range map[string]string{"state": "", "discovery": "homeassistant"} {
		b.Run(name, func(b *testing.B) {
			broker := peers.StartMosquitto(b)
			g := newGateway(b, broker.Address, numbered(10_000)...)
			g.options.DiscoveryPrefix = prefix
			g.start().awaitHealthy()
			for i := 0; b.Loop(); i++ {
				before := g.health().LastSuccess
				g.options.ClientID = fmt.Sprint("bench-", i)
				g.feed.Apply(g.options)
				await(b, "the new connection", func() bool { return g.health().LastSuccess > before })
			}
		})
	}
}
