package shop

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"siterelay/devices/drivers"
	"siterelay/devices/internal/drivertest"
)

func open(t *testing.T) *Shop {
	s, err := Open(t.TempDir(), 1)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestEachFaultIsFoundByTheRealDriver(t *testing.T) {
	var all sync.WaitGroup
	for _, f := range open(t).fixtures {
		all.Go(func() {
			driver, protocol, err := drivers.Open(f.URL, f.Options)
			if err != nil || protocol.Kind != f.Kind {
				t.Errorf("%s: a %s, %v", f.ID, protocol.Kind, err)
				return
			}
			for _, fault := range slices.Concat([]string{""}, f.faults, []string{""}) {
				if err := f.simulator.SetFault(fault); err != nil {
					t.Error(err)
				}
				if got := drivertest.Probe(t, driver, 5*time.Second); !slices.Equal(got.Reasons, strings.Fields(fault)) {
					t.Errorf("%s with fault %q reads %+v", f.ID, fault, got)
				}
			}
		})
	}
	all.Wait()
}

func TestSomethingIsAlwaysWrongAndMostIsNot(t *testing.T) {
	s := open(t)
	affected := map[string]bool{}
	for range 200 {
		if n := len(s.faulty); n < 1 || n > len(s.Devices())/4 {
			t.Fatalf("%d devices are faulty", n)
		}
		affected[s.faulty[0].ID] = true
		_ = s.change()
	}
	if len(affected) != len(s.Devices()) {
		t.Errorf("only %v ever went wrong", affected)
	}
}

func TestALoneSimulatorJams(t *testing.T) {
	for _, scheme := range []string{"escl", "snmp", "ipp"} {
		simulator := drivertest.Start(t, func() (*Simulator, error) { return Simulate(scheme) })
		driver, _, err := drivers.Open(scheme+"://"+simulator.Addr(), simulator.Options)
		if err := errors.Join(err, simulator.SetFault("paper_jam")); err != nil {
			t.Fatal(err)
		}
		if got := drivertest.Probe(t, driver, time.Minute); !slices.Equal(got.Reasons, []string{"paper_jam"}) {
			t.Errorf("%s reads %+v", scheme, got)
		}
	}
	if _, err := Simulate("lpd"); err == nil {
		t.Error("an unknown scheme was accepted")
	}
}
