package alerts

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"siterelay/devices"
	"siterelay/relay/event"
)

// shop drives a judge through time, and keeps what it said as "ELAPSED BODY".
type shop struct {
	judge
	start, now time.Time
	said       []string
}

func people() Channel {
	return Channel{Name: "ops", Hold: time.Minute, States: []devices.State{devices.Offline, devices.Degraded, devices.Unknown}}
}

func newShop(channel Channel) *shop {
	start := time.Unix(1e9, 0)
	return &shop{judge: judge{Channel: channel, subjects: map[string]*subject{}}, start: start, now: start}
}

func (s *shop) put(d event.Device) {
	s.observe(change{d, event.Event{Type: event.DeviceStatus, Entity: event.DevicePrefix + d.ID}}, s.now)
}

func (s *shop) set(id string, state devices.State, reasons ...string) {
	s.put(event.Device{ID: id, State: state, Reasons: reasons})
}

func (s *shop) wait(d time.Duration) {
	end := s.now.Add(d)
	for at, ok := s.next(s.now); ok && !at.After(end); at, ok = s.next(s.now) {
		if at.After(s.now) {
			s.now = at
		}
		findings := s.due(s.now)
		s.said = append(s.said, fmt.Sprint(s.now.Sub(s.start), " ", compose("shop", "", findings, s.now).body))
		s.sent(findings, s.now)
	}
	s.now = end
}

func (s *shop) expect(t *testing.T, want ...string) {
	t.Helper()
	s.wait(time.Hour)
	expectLines(t, s.said, want...)
}

func expectLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestRollChangePagesNobody(t *testing.T) {
	s := newShop(people())
	for range 6 {
		s.set("a", devices.Offline, "cover_open")
		s.wait(4 * time.Second)
		s.set("a", devices.Online)
		s.wait(2 * time.Second)
	}
	s.expect(t)
	if s.next(s.now); len(s.subjects) != 0 {
		t.Error("a well device is still remembered")
	}
}

func TestHourlyRollChangesAreNoFlappingUnderALongHold(t *testing.T) {
	channel := people()
	channel.Hold = 15 * time.Minute
	s := newShop(channel)
	for range 8 {
		s.set("a", devices.Offline, "cover_open")
		s.wait(20 * time.Second)
		s.set("a", devices.Online)
		s.wait(time.Hour)
	}
	s.expect(t)
}

func TestOutagesJustUnderALongHoldAreStillHeardOf(t *testing.T) {
	channel := people()
	channel.Hold = 15 * time.Minute
	s := newShop(channel)
	for range 5 {
		s.set("a", devices.Offline)
		s.wait(14 * time.Minute)
		s.set("a", devices.Online)
		s.wait(time.Minute)
	}
	s.wait(time.Hour)
	s.expect(t, "1h0m0s a keeps failing and recovering. Now offline. More once it has settled.", "2h29m0s a is back online.")
}

func TestFumblingBeforeAnOutageIsNoFlapping(t *testing.T) {
	s := newShop(people())
	for range 5 {
		s.set("a", devices.Online)
		s.set("a", devices.Offline, "cover_open")
		s.wait(5 * time.Second)
	}
	s.wait(155 * time.Second)
	s.set("a", devices.Online)
	s.expect(t, "1m20s a is offline: cover open.", "4m0s a is back online.")
}

func TestTroubleIsAnnouncedOnceAndSoIsItsEnd(t *testing.T) {
	s := newShop(people())
	s.set("a", devices.Degraded, "paper_low")
	s.wait(10 * time.Minute)
	s.set("a", devices.Offline, "paper_out")
	s.wait(10 * time.Minute)
	s.set("a", devices.Offline, "cover_open")
	s.wait(10 * time.Minute)
	s.set("a", devices.Maintenance)
	s.wait(10 * time.Minute)
	s.set("a", devices.Online)
	s.expect(t, "1m0s a needs attention: paper low.", "11m0s a is offline: out of paper.", "41m0s a is back online.")
}

func TestFilters(t *testing.T) {
	s := newShop(Channel{Hold: time.Minute, States: []devices.State{devices.Offline}, Groups: []string{"bar"}})
	s.put(event.Device{ID: "a", Group: "Bar", State: devices.Offline})
	s.put(event.Device{ID: "b", Group: "Bar", State: devices.Degraded})
	s.put(event.Device{ID: "c", Group: "Deli", State: devices.Offline})
	s.wait(time.Hour)
	s.put(event.Device{ID: "a", Group: "Bar", State: devices.Degraded, Reasons: []string{"paper_low"}})
	s.put(event.Device{ID: "c", Group: "Deli", State: devices.Online})
	s.expect(t, "1m0s [Bar] a is offline.", "1h1m0s [Bar] a works again, but needs attention: paper low.")
}

func TestBurstIsOneDigestThatFitsAPhone(t *testing.T) {
	s := newShop(people())
	for i := range 400 {
		s.set(fmt.Sprint("till-", i), devices.Offline, "unreachable")
		s.wait(100 * time.Millisecond)
	}
	s.wait(time.Hour)
	if len(s.said) != 1 || len(s.said[0]) > 4000 || !strings.HasSuffix(s.said[0], " more.") {
		t.Errorf("%d messages: %.200q", len(s.said), s.said)
	}
}

func TestFlappingIsOneMessageAndTheFinalState(t *testing.T) {
	const unsteady = " a keeps failing and recovering. Now offline. More once it has settled."
	for period, want := range map[time.Duration][]string{
		20 * time.Second: {"2m40s" + unsteady, "18m0s a is back online."},
		2 * time.Minute:  {"1m0s a is offline.", "3m0s a is back online.", "5m0s" + unsteady, "1h23m0s a is back online."},
	} {
		s := newShop(people())
		for range 20 {
			s.set("a", devices.Offline)
			s.wait(period)
			s.set("a", devices.Online)
			s.wait(period)
		}
		s.expect(t, want...)
	}
}

func TestChildrenFoldIntoTheirDeadParent(t *testing.T) {
	s := newShop(people())
	s.set("till", devices.Offline)
	s.wait(20 * time.Second)
	s.set("switch", devices.Offline)
	s.put(event.Device{ID: "till", State: devices.Offline, Cause: "switch"})
	s.put(event.Device{ID: "scanner", State: devices.Offline, Cause: "till"})
	s.wait(10 * time.Minute)
	s.put(event.Device{ID: "late", State: devices.Offline, Cause: "switch"})
	s.wait(10 * time.Minute)
	s.set("switch", devices.Online)
	s.set("till", devices.Offline)
	s.set("late", devices.Offline)
	s.wait(30 * time.Second)
	s.set("till", devices.Online)
	s.set("scanner", devices.Online)
	s.expect(t, "1m20s switch is offline. Down with it: scanner, till.", "21m20s late is offline.\nswitch is back online.")
}

func TestChildIsAnnouncedWhenItsParentIsFilteredOut(t *testing.T) {
	channel := people()
	channel.Groups = []string{"Bar"}
	s := newShop(channel)
	s.set("switch", devices.Offline)
	s.put(event.Device{ID: "till", Group: "Bar", State: devices.Offline, Cause: "switch"})
	s.expect(t, "1m0s [Bar] till is offline.")
}

func TestMaintenanceOfAParentCoversItsChildren(t *testing.T) {
	s := newShop(people())
	s.put(event.Device{ID: "switch", State: devices.Maintenance, Maintenance: &event.Maintenance{State: devices.Online}})
	s.wait(10 * time.Minute)
	s.put(event.Device{ID: "switch", State: devices.Maintenance, Maintenance: &event.Maintenance{State: devices.Offline}})
	s.put(event.Device{ID: "till", State: devices.Offline, Cause: "switch"})
	s.put(event.Device{ID: "scanner", State: devices.Offline, Cause: "till"})
	s.wait(10 * time.Minute)
	s.set("other", devices.Offline)
	s.wait(10 * time.Minute)
	s.set("switch", devices.Offline)
	s.expect(t, "21m0s other is offline.", "31m0s switch is offline. Down with it: scanner, till.")
}

func TestChildGetsAHoldOfItsOwnAfterItsParentsMaintenance(t *testing.T) {
	channel := people()
	channel.Groups = []string{"Bar"}
	s := newShop(channel)
	s.put(event.Device{ID: "switch", State: devices.Maintenance, Maintenance: &event.Maintenance{State: devices.Offline}})
	s.put(event.Device{ID: "till", Group: "Bar", State: devices.Offline, Cause: "switch"})
	s.wait(time.Hour)
	s.set("switch", devices.Online)
	s.put(event.Device{ID: "till", Group: "Bar", State: devices.Offline})
	s.expect(t, "1h1m0s [Bar] till is offline.")
}

func TestLongTroubleIsGivenInPlainUnits(t *testing.T) {
	expectLines(t, []string{span(4*time.Minute + 59*time.Second), span(time.Hour), span(946 * time.Minute), span(170 * time.Hour)},
		"4 min", "1 h", "15 h 46 min", "7 days")
}

func TestOnlyADeviceNotBackAtOpeningIsAnnounced(t *testing.T) {
	s := newShop(people())
	s.put(event.Device{ID: "a", State: devices.Offline, Expected: true})
	s.put(event.Device{ID: "b", State: devices.Offline, Expected: true})
	s.wait(12 * time.Hour)
	s.set("a", devices.Online)
	s.set("b", devices.Offline)
	s.expect(t, "12h1m0s b is offline.")
}

func TestBrokenDeviceBehindAnUnsteadyLineIsNotFlapping(t *testing.T) {
	s := newShop(people())
	for range 8 {
		s.set("a", devices.Offline)
		s.wait(90 * time.Second)
		s.set("a", devices.Unknown, reasonSiteUnreachable)
		s.wait(20 * time.Second)
	}
	s.set("a", devices.Offline)
	s.expect(t, "1m0s a is offline.")
}

func TestSilentSiteIsOneAlert(t *testing.T) {
	s := newShop(people())
	site := func(state devices.State, reasons ...string) {
		s.observe(change{event.Device{ID: "quay", State: state, Reasons: reasons}, event.Event{Type: siteStatus, Entity: "site/quay"}}, s.now)
	}
	broken := event.Device{ID: "quay:b", Name: "Till", State: devices.Offline}
	s.put(broken)
	s.wait(time.Hour)
	site(devices.Offline, reasonSiteUnreachable)
	s.set("quay:a", devices.Unknown, reasonSiteUnreachable)
	s.set("quay:b", devices.Unknown, reasonSiteUnreachable)
	s.wait(time.Hour)
	site(devices.Online)
	s.set("quay:a", devices.Online)
	s.put(broken)
	s.expect(t, "1m0s quay: Till is offline.", "1h1m0s Site quay is offline: site unreachable.", "2h1m0s Site quay is back online.")
}

func TestPeopleEndUpKnowingTheTruth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		channel := people()
		channel.Hold = rapid.SampledFrom([]time.Duration{0, time.Second, time.Minute}).Draw(t, "hold")
		s, truth := newShop(channel), map[string]devices.State{}
		for range rapid.IntRange(1, 60).Draw(t, "steps") {
			id := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "id")
			truth[id] = rapid.SampledFrom([]devices.State{devices.Online, devices.Degraded, devices.Offline}).Draw(t, "state")
			s.set(id, truth[id])
			s.wait(time.Duration(rapid.IntRange(0, 400).Draw(t, "seconds")) * time.Second)
		}
		s.wait(time.Hour)
		for id, state := range truth {
			last := ""
			for _, line := range strings.Split(strings.Join(s.said, "\n"), "\n") {
				if _, rest, found := strings.Cut(" "+line, " "+id+" "); found {
					last = rest
				}
			}
			want := map[devices.State]string{devices.Online: "is back online.", devices.Degraded: "needs attention.", devices.Offline: "is offline."}[state]
			if last != want && (last != "" || state != devices.Online) {
				t.Fatalf("%s is %s, but people heard %q", id, state, s.said)
			}
		}
	})
}
