package uplink

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/internal/backhaul"
)

// advance moves synctest's clock, and lets everything that is due happen.
func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func openRelay(t *testing.T) *relay.Relay {
	r, err := relay.Open(relay.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func report(t *testing.T, r *relay.Relay, device string) {
	if _, err := r.Report(t.Context(), []relay.Report{{Device: device, State: devices.Online}}); err != nil {
		t.Fatal(err)
	}
}

// fakeStream is a Link that notes each entry as "TYPE SEQ", or a coverage as "coverage ZONE".
type fakeStream struct {
	offline bool

	mu      sync.Mutex
	entries []string
}

func (s *fakeStream) IsConnected() bool              { return !s.offline }
func (*fakeStream) Publish(string, []byte) error     { return nil }
func (*fakeStream) FlushTimeout(time.Duration) error { return nil }

func (s *fakeStream) Store(_ context.Context, _, _ string, data []byte) error {
	var entry backhaul.Entry
	if err := json.Unmarshal(data, &entry); err != nil {
		return err
	}
	note := fmt.Sprint(entry.Type, " ", entry.Seq)
	if entry.Coverage != nil {
		note = strings.TrimSpace(entry.Type + " " + entry.Coverage.Zone)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries = append(s.entries, note)
	return nil
}

// serve runs a new uplink on the stream for the length of during, and gives what the stream got.
func (s *fakeStream) serve(t *testing.T, options Options, during func()) string {
	ctx, stop := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { New(options).Serve(ctx, s, nil) })
	advance(time.Second)
	during()
	advance(time.Second)
	stop()
	serving.Wait()
	return strings.Join(s.entries, ", ")
}

func expectEntries(t *testing.T, options Options, during func(), want string) {
	t.Helper()
	if got := new(fakeStream).serve(t, options, during); got != want {
		t.Errorf("the stream got %q, want %q", got, want)
	}
}

func TestTheCursorIsStoredOnlyWhenItMovesAndHoldsOnlyForItsSite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := openRelay(t)
		report(t, r, "till")
		shop := Options{Relay: r, Site: "shop"}
		(&fakeStream{offline: true}).serve(t, shop, func() {})
		if r.Checkpoint(checkpointName) != nil {
			t.Error("a cursor was stored before any acknowledgement")
		}
		expectEntries(t, shop, func() { report(t, r, "scanner") }, "snapshot 1, coverage, events 1")
		expectEntries(t, shop, func() {}, "start 2, coverage")
		expectEntries(t, Options{Relay: r, Site: "renamed"}, func() {
			if err := r.SaveCheckpoint(t.Context(), checkpointName, nil); err != nil {
				t.Fatal(err)
			}
			advance(2 * saveAfter)
		}, "snapshot 2, coverage")
		if r.Checkpoint(checkpointName) != nil {
			t.Error("an idle uplink wrote its cursor again")
		}
	})
}

func TestAStoredCursorKeepsItsFormat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := openRelay(t)
		report(t, r, "till")
		report(t, r, "scanner")
		format := `{"epoch":"` + r.Head().Epoch + `","seq":%d,"subject":"siterelay.log.shop"}`
		if err := r.SaveCheckpoint(t.Context(), "uplink", fmt.Appendf(nil, format, 1)); err != nil {
			t.Fatal(err)
		}
		expectEntries(t, Options{Relay: r, Site: "shop"}, func() {}, "start 1, coverage, events 1")
		if got := string(r.Checkpoint("uplink")); got != fmt.Sprintf(format, 2) {
			t.Errorf("stored %s", got)
		}
	})
}

func TestAHubHearsOfANewTimeZone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var zone atomic.Pointer[time.Location]
		zone.Store(time.UTC)
		expectEntries(t, Options{Relay: openRelay(t), Site: "shop", Zone: zone.Load}, func() {
			zone.Store(time.FixedZone("Europe/Berlin", 3600))
			advance(3 * idleInterval)
		}, "snapshot 0, coverage UTC, coverage Europe/Berlin")
	})
}

func TestAnIdleSiteSendsASnapshotEachDay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := new(fakeStream).serve(t, Options{Relay: openRelay(t), Site: "shop"}, func() { advance(snapshotInterval + time.Hour) })
		if strings.Count(got, "snapshot") != 2 {
			t.Errorf("the stream got %q", got)
		}
	})
}

func TestALongOutageIsANoticeThatLeavesStateLive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := openRelay(t)
		u := New(Options{Relay: r, Site: "shop"})
		go u.runTimers(t.Context())
		expect := func(after time.Duration, want bool) {
			t.Helper()
			advance(after)
			shown := false
			for _, notice := range r.Notices() {
				shown = shown || strings.Contains(notice.Message, "cannot reach the hub")
				if notice.Stale {
					t.Errorf("%+v marks the state as stale", notice)
				}
			}
			if shown != want {
				t.Errorf("the notices are %+v", r.Notices())
			}
		}
		u.health.connectionFailed(context.DeadlineExceeded)
		expect(noticeAfter/2, false)
		expect(noticeAfter, true)
		u.health.stored()
		expect(2*time.Second, false)
	})
}
