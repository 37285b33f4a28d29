package rules

import (
	"testing"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/dedupe"
)

func TestCauseIsAnOfflineParentUnlessTheDeviceAnswered(t *testing.T) {
	for _, c := range []struct {
		state        devices.State
		reasons      []string
		parent, want string
	}{
		{devices.Offline, []string{"unreachable"}, "switch", "switch"},
		{devices.Offline, []string{"paper_out", "silent"}, "switch", "switch"},
		{devices.Offline, nil, "switch", "switch"},
		{devices.Unknown, []string{"gateway_error"}, "switch", "switch"},
		{devices.Offline, []string{"paper_out"}, "switch", ""},
		{devices.Degraded, nil, "switch", ""},
		{devices.Offline, []string{"unreachable"}, "", ""},
	} {
		if got := causeOf(c.state, c.reasons, c.parent); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestWhichOutagesAreExpected(t *testing.T) {
	closed := circumstances{closed: true}
	justStarted := circumstances{justStarted: true}
	for name, c := range map[string]struct {
		state             devices.State
		reasons           []string
		circumstances     circumstances
		wasExpected, want bool
	}{
		"closed":                  {state: devices.Offline, circumstances: closed, want: true},
		"closed, and online":      {state: devices.Online, circumstances: closed},
		"closed, and urgent":      {state: devices.Degraded, reasons: []string{"case_tampered"}, circumstances: closed},
		"opened":                  {state: devices.Offline, wasExpected: true},
		"last night's at a start": {state: devices.Offline, circumstances: justStarted, wasExpected: true, want: true},
		"a new one at a start":    {state: devices.Offline, circumstances: justStarted},
	} {
		if got := isExpected(c.state, c.reasons, c.wasExpected, c.circumstances); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAgeOfAReading(t *testing.T) {
	const now = 900
	jammed := []string{"jam", "open"}
	plain := event.Device{State: devices.Offline, Reasons: jammed, Since: 100}
	underMaintenance := func(since int64) event.Device {
		return event.Device{
			State:       devices.Maintenance,
			Since:       500,
			Incident:    &event.Incident{Since: 50},
			Maintenance: &event.Maintenance{State: devices.Offline, Reasons: jammed, Since: since},
		}
	}
	for name, c := range map[string]struct {
		old     event.Device
		state   devices.State
		reasons []string
		want    int64
	}{
		"unchanged":                       {plain, devices.Offline, jammed, 100},
		"a reason went":                   {plain, devices.Offline, []string{"jam"}, 100},
		"a reason came":                   {plain, devices.Offline, []string{"hot", "jam"}, now},
		"another state":                   {plain, devices.Degraded, jammed, now},
		"under maintenance":               {underMaintenance(100), devices.Offline, jammed, 100},
		"under a maintenance of format 1": {underMaintenance(0), devices.Offline, jammed, 50},
	} {
		draft := Edit(&Device{Device: c.old})
		draft.setReading(devices.Reading{State: c.state, Reasons: c.reasons})
		if got := readingSince(draft, now); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestWhichReportsAreStale(t *testing.T) {
	known := senderState{Counter: new(int64(5)), Boots: []dedupe.Key{1, 2}}
	for name, c := range map[string]struct {
		report Report
		fresh  bool
	}{
		"no version":             {Report{}, true},
		"a higher version":       {Report{Version: new(int64(6)), Boot: 2}, true},
		"the same version":       {Report{Version: new(int64(5))}, false},
		"a heartbeat of it":      {Report{Repeats: new(int64(5))}, true},
		"a late heartbeat":       {Report{Repeats: new(int64(4))}, false},
		"a new boot counts anew": {Report{Version: new(int64(0)), Boot: 3}, true},
		"an earlier boot":        {Report{Version: new(int64(99)), Boot: 1}, false},
	} {
		if _, fresh := known.afterReport(&c.report); fresh != c.fresh {
			t.Errorf("%s: fresh is %v", name, fresh)
		}
	}
}

func TestWhichLossesOfDevicesLookAccidental(t *testing.T) {
	for _, c := range []struct {
		lost, configured int
		atStart, want    bool
	}{
		{0, 0, true, false}, {1, 50, true, true}, {1, 50, false, false}, {1, 1, false, true}, {2, 4, false, false}, {2, 3, false, true},
	} {
		if got := looksAccidental(c.lost, c.configured, c.atStart); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestPrivateDataKeepsItsStoredForm(t *testing.T) {
	const stored = `{"configured":true,"polled":true,"named":true,"grouped":true,"counter":0,"boots":[18446744073709551615],"silence":9}`
	value, err := decoder{}.Decode(event.Event{Type: event.DeviceStatus, Data: []byte(`{"id":"a"}`)}, []byte(stored), clock.Moment{})
	if err != nil {
		t.Fatal(err)
	}
	if got := string(encode(value.(*Device).private)); got != stored {
		t.Errorf("got %s", got)
	}
}
