package drivertest

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"siterelay/devices"
)

// Probe runs one probe with a time-out, and fails the test if the driver overstays or the reading is malformed.
func Probe(t testing.TB, driver devices.Driver, limit time.Duration) devices.Reading {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	return probeUnder(ctx, t, driver, limit)
}

func probeUnder(ctx context.Context, t testing.TB, driver devices.Driver, limit time.Duration) devices.Reading {
	t.Helper()
	result := make(chan devices.Reading, 1)
	go func() { result <- driver.Probe(ctx) }()
	select {
	case got := <-result:
		malformed := slices.ContainsFunc(got.Reasons, func(r string) bool { return !devices.ValidReason(r) })
		if malformed || !slices.IsSorted(got.Reasons) || (got.State == devices.Online) != (len(got.Reasons) == 0) {
			t.Errorf("malformed reading %+v", got)
		}
		return got
	case <-time.After(limit + ampleTime):
		t.Fatal("the probe did not return when its context ended")
		return devices.Reading{}
	}
}

// Want fails the test unless the reading has this state and exactly these reasons.
func Want(t testing.TB, got devices.Reading, state devices.State, reasons ...string) {
	t.Helper()
	if got.State != state || !slices.Equal(got.Reasons, reasons) {
		t.Errorf("got %s %v (%s), want %s %v", got.State, got.Reasons, got.Detail, state, reasons)
	}
}

func wantState(t *testing.T, got devices.Reading, states ...devices.State) {
	t.Helper()
	if !slices.Contains(states, got.State) {
		t.Errorf("got %s %v (%s), want %v", got.State, got.Reasons, got.Detail, states)
	}
}

// WellFormed fails the test if a reading could not be stored or shown.
func WellFormed(t testing.TB, got devices.Reading) {
	t.Helper()
	ok := slices.Contains(devices.States(), got.State) && (got.State == devices.Online) == (len(got.Reasons) == 0) &&
		len(got.Reasons) <= devices.MaxReasons && slices.IsSorted(got.Reasons)
	for _, reason := range got.Reasons {
		ok = ok && devices.ValidReason(reason)
	}
	for key, level := range got.Levels {
		ok = ok && devices.ValidReason(key) && level >= 0 && level <= 100
	}
	if !ok {
		t.Errorf("malformed reading %+v", got)
	}
}

// WantText is Want for a state and its reasons in one string, such as "degraded paper_low".
func WantText(t testing.TB, got devices.Reading, want string) {
	t.Helper()
	words := strings.Fields(want)
	Want(t, got, devices.State(words[0]), words[1:]...)
}

// WantProbe probes once, with ample time, and checks the reading as WantText does.
func WantProbe(t testing.TB, driver devices.Driver, want string) devices.Reading {
	t.Helper()
	got := Probe(t, driver, 20*time.Second)
	WantText(t, got, want)
	return got
}
