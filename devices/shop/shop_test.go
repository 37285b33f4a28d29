package shop

import (
	"slices"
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
				if err := f.set(fault); err != nil {
					t.Error(err)
				}
				if got := drivertest.Probe(t, driver, 5*time.Second); fault == "" && len(got.Reasons) > 0 || fault != "" && !slices.Equal(got.Reasons, []string{fault}) {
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
		if n := len(s.troubled); n < 1 || n > len(s.Devices())/4 {
			t.Fatalf("%d devices are in trouble", n)
		}
		affected[s.troubled[0].ID] = true
		_ = s.change()
	}
	if len(affected) != len(s.Devices()) {
		t.Errorf("only %v ever went wrong", affected)
	}
}
