package alerts

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/relay"
)

// gateway is a real relay and alerter on synctest's clock. Only the network is a stand-in.
type gateway struct {
	*testing.T
	store   relay.Options
	options Options
	relay   *relay.Relay
	alerter *Alerter

	mu sync.Mutex
	// status is the receiver's answer; zero is 200.
	status          int
	retryAfter      string
	taken, attempts []call
}

type call struct {
	header http.Header
	body   []byte
}

func withGateway(t *testing.T, store relay.Options, options Options, test func(g *gateway)) {
	store.Dir, options.Site = t.TempDir(), "shop"
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2030, 1, 5, 0, 0, 0, 0, time.UTC))) // Opening hours need a clock that is set.
		g := &gateway{T: t, store: store, options: options}
		g.start()
		defer g.stop()
		test(g)
	})
}

func (g *gateway) start() {
	var err error
	if g.relay, err = relay.Open(g.store); err != nil {
		g.Fatal(err)
	}
	g.alerter = New(g.relay, slog.New(slog.DiscardHandler))
	g.alerter.client.Transport = g
	g.alerter.Apply(g.options)
}

func (g *gateway) stop() {
	g.alerter.Close()
	g.relay.Close()
}

func (g *gateway) restart() {
	g.stop()
	g.start()
}

func (g *gateway) RoundTrip(r *http.Request) (*http.Response, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	body, err := io.ReadAll(r.Body)
	g.attempts = append(g.attempts, call{r.Header, body})
	reply := httptest.NewRecorder()
	if g.status != 0 {
		reply.Header().Set("Retry-After", g.retryAfter)
		reply.WriteHeader(g.status)
	} else {
		g.taken = append(g.taken, call{r.Header, body})
	}
	return reply.Result(), err
}

func (g *gateway) answer(status int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.status = status
}

func (g *gateway) calls() (taken, attempts []call) {
	synctest.Wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.taken), slices.Clone(g.attempts)
}

func (g *gateway) report(id string, states ...devices.State) {
	for _, state := range states {
		g.send(relay.Report{Device: id, State: state})
	}
}

func (g *gateway) send(report relay.Report) {
	if _, err := g.relay.Report(g.Context(), []relay.Report{report}); err != nil {
		g.Fatal(err)
	}
}

func (g *gateway) configure(site relay.Site) {
	if err := g.relay.Configure(g.Context(), site); err != nil {
		g.Fatal(err)
	}
}

// expect waits out every hold and retry. A webhook's message is "ID FROM>TO", or else its type.
func (g *gateway) expect(want ...string) {
	g.Helper()
	time.Sleep(4 * time.Minute)
	taken, _ := g.calls()
	var got []string
	for _, c := range taken {
		var m hookMessage
		if json.Unmarshal(c.body, &m) != nil {
			got = append(got, string(c.body))
		} else if m.Type == "device.transition" && m.Site == "shop" {
			got = append(got, fmt.Sprintf("%s %s>%s", strings.TrimPrefix(m.Event.Entity, "device/"), m.From, m.To))
		} else {
			got = append(got, m.Type)
		}
	}
	expectLines(g.T, got, want...)
}

func phone() Options {
	channel := people()
	channel.Type, channel.URL = "ntfy", "http://localhost/topic"
	return Options{Channels: []Channel{channel}}
}

func TestNothingRepeatsAfterARestartOrReload(t *testing.T) {
	withGateway(t, relay.Options{}, phone(), func(g *gateway) {
		g.report("a", devices.Online, devices.Offline)
		g.expect("a is offline.")
		g.restart()
		g.expect("a is offline.")
		g.options.Channels[0].Hold /= 2
		g.alerter.Apply(g.options)
		g.expect("a is offline.")

		g.report("a", devices.Online)
		g.report("b", devices.Offline)
		g.restart()
		g.expect("a is offline.", "b is offline.\na is back online.")
	})
}

func TestNarrowedFilterIsNoRecovery(t *testing.T) {
	for name, narrow := range map[string]func(*Channel){
		"states": func(c *Channel) { c.States = []devices.State{devices.Offline} },
		"groups": func(c *Channel) { c.Groups = []string{"Bar"} },
	} {
		t.Run(name, func(t *testing.T) {
			withGateway(t, relay.Options{}, phone(), func(g *gateway) {
				g.report("a", devices.Degraded)
				g.expect("a needs attention.")
				narrow(&g.options.Channels[0])
				g.alerter.Apply(g.options)
				g.expect("a needs attention.")
				g.report("a", devices.Online)
				g.expect("a needs attention.", "a is back online.")
			})
		})
	}
}

func TestTroubleBetweenTwoRetriesIsInTheBacklog(t *testing.T) {
	withGateway(t, relay.Options{}, phone(), func(g *gateway) {
		g.retryAfter = "600"
		g.answer(http.StatusTooManyRequests)
		g.report("a", devices.Offline)
		g.expect()
		g.answer(0)
		g.report("b", devices.Offline)
		time.Sleep(2 * time.Minute)
		g.report("b", devices.Online)
		g.expect()
		g.expect("a is offline. For 11 min.\nb works again, after being offline.")
	})
}

func TestReloadKeepsAnUnchangedChannelsHold(t *testing.T) {
	withGateway(t, relay.Options{}, phone(), func(g *gateway) {
		g.report("a", devices.Offline)
		for range 7 {
			time.Sleep(10 * time.Second)
			g.alerter.Apply(g.options)
		}
		if taken, _ := g.calls(); len(taken) != 1 {
			g.Errorf("%d messages after the hold", len(taken))
		}
	})
}

func TestDeviceRemovedWhileStoppedIsClosedOff(t *testing.T) {
	site := relay.Site{Devices: []relay.Device{{ID: "a", Name: "Till"}, {ID: "never-read"}}}
	withGateway(t, relay.Options{Site: site}, phone(), func(g *gateway) {
		g.report("a", devices.Offline)
		g.expect("Till is offline.")
		g.store.Site = relay.Site{}
		g.restart()
		g.expect("Till is offline.", "Till was removed, and is no longer watched.")
	})
}

func TestBacklogIsOneDigestAndDashboardsAreTold(t *testing.T) {
	withGateway(t, relay.Options{}, phone(), func(g *gateway) {
		noticed := func() bool {
			return slices.ContainsFunc(g.relay.Notices(), func(n relay.Notice) bool { return n.Code == "alerts" && !n.Stale })
		}
		g.answer(http.StatusBadGateway)
		g.report("a", devices.Offline)
		g.expect()
		g.report("a", devices.Online)
		g.report("b", devices.Degraded)
		g.expect()
		if !noticed() {
			g.Error("no notice of the dead channel")
		}
		g.answer(0)
		g.expect("b needs attention. For 4 min.\na works again, after being offline.")
		if noticed() {
			g.Error("the notice outlasts the fault")
		}
	})
}

func TestChannelWritesOnlyWhenItSpeaks(t *testing.T) {
	withGateway(t, relay.Options{}, phone(), func(g *gateway) {
		g.report("a", devices.Online, devices.Offline, devices.Online)
		g.expect()
		g.restart()
		if saved := g.relay.Checkpoint(g.options.Channels[0].key()); saved != nil {
			g.Errorf("wrote %s", saved)
		}
	})
}

func TestHeartbeatStopsWithTheRelay(t *testing.T) {
	withGateway(t, relay.Options{}, Options{HeartbeatURL: "http://localhost/ping", HeartbeatInterval: time.Minute}, func(g *gateway) {
		time.Sleep(150 * time.Second)
		g.relay.Close()
		g.expect("", "", "")
	})
}
