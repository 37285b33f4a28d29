package cloud

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
	"siterelay/devices/internal/web"
	"siterelay/devices/internal/webtest"
)

const interval = 5 * time.Minute

// newProtocol is a vendor whose pages are online terminals' ids, then ">" and the next cursor.
func newProtocol() devices.Protocol {
	vendor := &Vendor{}
	list := List{Path: "/list", Cursor: "after", Location: "shop", Parse: func(body []byte) (map[string]devices.Reading, string, error) {
		ids, next, _ := strings.Cut(string(body), ">")
		readings := map[string]devices.Reading{}
		for id := range strings.FieldsSeq(ids) {
			readings[id] = devices.Reading{State: devices.Online}
		}
		return readings, next, nil
	}}
	return devices.Protocol{Open: func(target devices.Target) (devices.Driver, error) { return vendor.OpenListed(list, target) }}
}

func openAll(t *testing.T, peer *webtest.Peer, ids string) (drivers []devices.Driver) {
	protocol := newProtocol()
	for id := range strings.FieldsSeq(ids) {
		drivers = append(drivers, drivertest.Open(t, protocol, id, webtest.CloudOptions(peer.Addr)))
	}
	return drivers
}

// advance moves the fake clock, and lets all that is then due happen.
func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func wantRequests(t *testing.T, peer *webtest.Peer, want int) {
	t.Helper()
	if got := len(peer.Seen()); got != want {
		t.Errorf("%d requests, want %d", got, want)
	}
}

func TestDevicesProbedAtOnceShareOneRequest(t *testing.T) {
	for status, want := range map[int]string{
		200: "online",
		401: "unknown credentials_rejected",
		403: "unknown credentials_rejected",
		502: "unknown cloud_unreachable",
	} {
		peer := webtest.Always(t, status, "a b c d e")
		drivers := openAll(t, peer, "a b c d e")
		for pass := 1; pass <= 3; pass++ {
			var probes sync.WaitGroup
			for _, driver := range drivers {
				probes.Go(func() { drivertest.WantProbe(t, driver, want) })
			}
			probes.Wait()
			wantRequests(t, peer, pass)
		}
	}
}

func TestDevicesOutOfStepAreFreshAndCostNoMoreThanOne(t *testing.T) {
	const ids = "a b c d e f g h i j k l"
	var listing atomic.Value
	listing.Store(ids)
	peer := webtest.Serve(t, nil, func(*http.Request, []byte) web.Reply { return web.OK("", []byte(listing.Load().(string))) })
	synctest.Test(t, func(t *testing.T) {
		var states sync.Map
		poller := devices.NewPoller(devices.PollerOptions{Sink: func(id string, reading devices.Reading) { states.Store(id, reading.State) }})
		go poller.Run(t.Context())
		phases := rand.New(rand.NewPCG(1, 2))
		var list []devices.Polled
		for i, driver := range openAll(t, peer, ids) {
			list = append(list, devices.Polled{ID: strconv.Itoa(i), Driver: driver, Interval: interval, Fingerprint: "same"})
			poller.Set(list)
			advance(time.Duration(phases.Int64N(int64(interval))))
		}
		before := len(peer.Seen())
		advance(12 * interval)
		if requests := len(peer.Seen()) - before; requests < 10 || requests > 12 {
			t.Errorf("%d requests in 12 intervals", requests)
		}
		listing.Store("")
		poller.CheckNow("5")
		advance(failureTTL)
		for id, state := range states.Range {
			if state != devices.Unknown {
				t.Errorf("%s is still %s", id, state)
			}
		}
	})
}

func TestNeitherAnOldListNorAnOldFailureIsServed(t *testing.T) {
	for status, lasts := range map[int]time.Duration{http.StatusOK: 10 * time.Second, http.StatusBadGateway: failureTTL} {
		peer := webtest.Always(t, status, "a b")
		synctest.Test(t, func(t *testing.T) {
			for _, driver := range openAll(t, peer, "a b") {
				driver.Probe(t.Context())
				advance(lasts)
			}
		})
		wantRequests(t, peer, 2)
	}
}

func TestOtherKeysAndLocationsShareNothing(t *testing.T) {
	peer, protocol := webtest.Always(t, http.StatusOK, "a"), newProtocol()
	for _, differs := range []string{"", "api_key", "location"} {
		options := webtest.CloudOptions(peer.Addr)
		options[differs] = "other"
		drivertest.WantProbe(t, drivertest.Open(t, protocol, "a", options), "online")
	}
	wantRequests(t, peer, 3)
}

func TestRetryAfterPausesTheWholeAccount(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		header http.Header
		pause  time.Duration
	}{
		"seconds":     {429, http.Header{"Retry-After": {"600"}}, 10 * time.Minute},
		"a date":      {503, http.Header{"Retry-After": {"Wed, 21 Oct 2015 07:28:00 GMT"}, "Date": {"Wed, 21 Oct 2015 07:08:00 GMT"}}, 20 * time.Minute},
		"for ever":    {429, http.Header{"Retry-After": {"99999999999999999999"}}, maxPause},
		"unreadable":  {429, http.Header{"Retry-After": {"-5"}}, 0},
		"not offered": {500, nil, 0},
	} {
		var asked atomic.Int32
		peer := webtest.Serve(t, nil, func(*http.Request, []byte) web.Reply {
			if asked.Add(1) == 1 {
				return web.Reply{Status: c.status, Header: c.header}
			}
			return web.OK("", []byte("a b"))
		})
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				drivers := openAll(t, peer, "a b")
				first := drivertest.WantProbe(t, drivers[0], "unknown cloud_unreachable")
				if c.pause > 0 {
					advance(c.pause - time.Second)
					if later := drivertest.WantProbe(t, drivers[1], "unknown cloud_unreachable"); later.Detail != first.Detail {
						t.Errorf("detail changed from %q to %q", first.Detail, later.Detail)
					}
					wantRequests(t, peer, 1)
					advance(time.Second)
				}
				drivertest.WantProbe(t, drivers[0], "online")
				drivertest.WantProbe(t, drivers[1], "online")
				wantRequests(t, peer, 2)
			})
		})
	}
}

func TestPagesAreReadOnlyAsFarAsNeededAndNeverWithoutEnd(t *testing.T) {
	peer := webtest.Serve(t, nil, func(request *http.Request, _ []byte) web.Reply {
		page, _ := strconv.Atoi(request.URL.Query().Get("after"))
		return web.OK("", []byte("t"+strconv.Itoa(page)+">"+strconv.Itoa(page+1)))
	})
	drivers := openAll(t, peer, "t1 t0 t3 absent")
	for i, requests := range []int{2, 2, 4} {
		drivertest.WantProbe(t, drivers[i], "online")
		wantRequests(t, peer, requests)
	}
	drivertest.WantProbe(t, drivers[3], "unknown status_unavailable")
	wantRequests(t, peer, maxPages)
}

func TestAFailedPageSpoilsOnlyItsOwnTerminals(t *testing.T) {
	peer := webtest.Serve(t, nil, func(request *http.Request, _ []byte) web.Reply {
		if request.URL.Query().Has("after") {
			return web.Reply{Status: http.StatusBadGateway}
		}
		return web.OK("", []byte("a>more"))
	})
	drivers := openAll(t, peer, "b a")
	drivertest.WantProbe(t, drivers[0], "unknown cloud_unreachable")
	drivertest.WantProbe(t, drivers[1], "online")
}

func TestOneDevicesCancelIsNotAnothersReading(t *testing.T) {
	drivers := openAll(t, webtest.Always(t, http.StatusOK, "a b"), "a b")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 20 { // a cancelled probe may or may not get the lock
		drivertest.Want(t, drivers[0].Probe(ctx), devices.Unknown, "gateway_error")
	}
	drivertest.WantProbe(t, drivers[1], "online")
}

func TestTheKeyGoesOnlyToATrustedHost(t *testing.T) {
	elsewhere := webtest.Always(t, http.StatusOK, "a")
	redirecting := webtest.Serve(t, nil, func(*http.Request, []byte) web.Reply {
		return web.Reply{Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {"http://" + elsewhere.Addr + "/list"}}}
	})
	drivertest.WantProbe(t, openAll(t, redirecting, "a")[0], "unknown bad_reply")
	elsewhere.WantLines(t)

	selfSigned := webtest.Serve(t, webtest.Certificate(t), nil)
	drivertest.WantProbe(t, drivertest.Open(t, newProtocol(), "a", map[string]string{"api_key": "k", "api_url": "https://" + selfSigned.Addr}), "unknown cloud_unreachable")
	selfSigned.WantLines(t)
}

func TestWrongOptions(t *testing.T) {
	for name, values := range map[string][]string{
		"api_url":  {"http://api.example", "ftp://127.0.0.1", "api.example", "https://", "https://a.example/v1", "https://u:SECRET@a.example", "https://a.example?SECRET"},
		"api_key":  {"", "Bearer SECRET", "SECRET\r\nX: y", strings.Repeat("SECRET", 700)},
		"location": {"Main Street"},
	} {
		for _, value := range values {
			options := webtest.CloudOptions("127.0.0.1")
			options[name] = value
			_, err := newProtocol().Open(devices.Target{Address: "a", Options: options})
			if err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "SECRET") {
				t.Errorf("%s = %.40q: %v", name, value, err)
			}
		}
	}
}

func TestAWrongClockIsTheGatewaysFault(t *testing.T) {
	peer := webtest.Serve(t, webtest.Certificate(t), nil)
	synctest.Test(t, func(t *testing.T) {
		advance(200 * 365 * 24 * time.Hour)
		drivertest.WantProbe(t, drivertest.Open(t, newProtocol(), "a", map[string]string{"api_key": "k", "api_url": "https://" + peer.Addr}), "unknown gateway_error")
	})
}
