package alerts

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/relay"
)

func hooked() Options { return Options{Webhooks: []Webhook{{URL: "http://localhost/hook"}}} }

func TestS1OneAlertForEachChangeOfState(t *testing.T) {
	site := relay.Site{Devices: []relay.Device{{ID: "a"}, {ID: "b"}}}
	withGateway(t, relay.Options{Site: site}, hooked(), func(g *gateway) {
		g.report("a", devices.Online, devices.Online, devices.Degraded, devices.Online)
		for range 2 {
			g.send(relay.Report{Device: "a", State: devices.Offline, ID: "once"})
		}
		g.send(relay.Report{Device: "a", State: devices.Offline, Reasons: []string{"cover_open"}})
		g.report("b", devices.Offline, devices.Unknown, devices.Online)
		g.report("new-well", devices.Online)
		g.report("new-ill", devices.Degraded)
		g.configure(relay.Site{})
		g.configure(site)
		g.report("a", devices.Online)
		g.expect("a online>degraded", "a degraded>online", "a online>offline",
			"b unknown>offline", "b offline>unknown", "b unknown>online", "new-ill unknown>degraded", "device.removed")
	})
}

func TestWebhookRetriesInOrderAcrossARestart(t *testing.T) {
	withGateway(t, relay.Options{}, hooked(), func(g *gateway) {
		g.report("a", devices.Online, devices.Degraded)
		g.expect("a online>degraded")
		g.answer(http.StatusFound)
		g.report("a", devices.Offline, devices.Online)
		g.expect("a online>degraded")
		g.restart()
		g.answer(0)
		g.expect("a online>degraded", "a degraded>offline", "a offline>online")
		g.restart()
		g.expect("a online>degraded", "a degraded>offline", "a offline>online")

		taken, attempts := g.calls()
		if len(attempts) < 8 || len(attempts) > 20 {
			g.Errorf("%d attempts are no back-off", len(attempts))
		}
		for _, retry := range attempts[1 : len(attempts)-1] {
			if got, want := retry.header.Get("webhook-id"), taken[1].header.Get("webhook-id"); got != want || got == "" {
				g.Errorf("a retry has the id %q, want %q", got, want)
			}
		}
	})
}

func TestWebhookSignature(t *testing.T) {
	for _, secret := range []string{"open sesame", "whsec_" + base64.StdEncoding.EncodeToString([]byte("open sesame"))} {
		options := hooked()
		options.Webhooks[0].Secret = secret
		withGateway(t, relay.Options{}, options, func(g *gateway) {
			g.report("a", devices.Offline)
			taken, _ := g.calls()
			mac := hmac.New(sha256.New, []byte("open sesame"))
			fmt.Fprintf(mac, "%s.%d.%s", taken[0].header.Get("webhook-id"), time.Now().Unix(), taken[0].body)
			expectLines(g.T, taken[0].header.Values("webhook-signature"), "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
		})
	}
}

func TestTrimmedBacklogIsOneGapThenCurrentState(t *testing.T) {
	withGateway(t, relay.Options{KeepEvents: 5}, hooked(), func(g *gateway) {
		g.report("steady", devices.Online)
		g.answer(http.StatusServiceUnavailable)
		g.report("a", devices.Offline)
		synctest.Wait()
		g.report("b", devices.Degraded)
		for range 20 {
			g.report("a", devices.Degraded, devices.Online)
		}
		g.expect()
		g.answer(0)
		g.expect("a unknown>offline", "alerts.gap", "b unknown>degraded", "a offline>online")
		g.report("steady", devices.Offline) // Its event before is long gone.
		g.expect("a unknown>offline", "alerts.gap", "b unknown>degraded", "a offline>online", "steady online>offline")
	})
}

func TestARemovalInAGapIsTold(t *testing.T) {
	withGateway(t, relay.Options{KeepEvents: 5, Site: relay.Site{Devices: []relay.Device{{ID: "a"}}}}, hooked(), func(g *gateway) {
		g.report("a", devices.Offline)
		g.expect("a unknown>offline")
		g.alerter.Apply(Options{})
		g.configure(relay.Site{})
		for range 20 {
			g.report("b", devices.Degraded, devices.Online)
		}
		g.alerter.Apply(g.options)
		g.expect("a unknown>offline", "alerts.gap", "device.removed")
	})
}

func TestWebhookKeepsToOpeningHours(t *testing.T) {
	var night atomic.Bool
	site := relay.Site{Closed: func(string, time.Time) bool { return night.Load() }}
	withGateway(t, relay.Options{Site: site}, hooked(), func(g *gateway) {
		g.report("a", devices.Online)
		g.report("b", devices.Online)
		night.Store(true)
		g.report("a", devices.Offline, devices.Online)
		g.report("b", devices.Offline)
		g.expect()
		night.Store(false)
		g.expect("b online>offline")
	})
}

func TestNewWebhookIsOwedNoHistory(t *testing.T) {
	withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
		g.report("a", devices.Online, devices.Offline)
		g.alerter.Apply(Options{Site: "shop", Webhooks: hooked().Webhooks})
		g.report("a", devices.Online)
		g.expect("a offline>online")
	})
}
