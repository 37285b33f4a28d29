// Package shop is a simulated shop: devices on loopback that speak their real protocols, and now and then go wrong.
// Open starts the whole shop of the demo, as plan.go lists it. Simulate starts one device, for benchmarks and tests.
package shop

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"siterelay/devices"
	"siterelay/devices/drivers"
	"siterelay/relay/retry"
)

// Device is what a config would say about one of the shop's devices.
type Device struct {
	drivers.Device
	Name, Group string
	Kind        devices.Kind
}

// Shop owns the simulators.
type Shop struct {
	random   *rand.Rand
	fixtures []*fixture
	faulty   []*fixture // oldest first
}

// fixture is one of the shop's devices, running.
type fixture struct {
	Device
	simulator *Simulator
	// faults lists what can go wrong, as reasons.
	faults []string
}

const (
	pollEvery   = 2 * time.Second
	changeEvery = 8 * time.Second
	maxFaulty   = 3
)

// Open starts the devices, two of them faulty. It keeps a made-up sysfs under dir. The seed decides what goes wrong later.
func Open(dir string, seed uint64) (*Shop, error) {
	s := &Shop{random: rand.New(rand.NewPCG(seed, 0))}
	for _, plan := range floorPlan(dir) {
		if err := s.start(plan); err != nil {
			return nil, errors.Join(fmt.Errorf("simulate %s: %w", plan.id, err), s.Close())
		}
	}
	return s, nil
}

func (s *Shop) start(plan planned) error {
	simulator, err := plan.start()
	if err != nil {
		return err
	}
	polled := drivers.Device{
		ID:       plan.id,
		URL:      simulator.URL,
		Options:  simulator.Options,
		Interval: pollEvery,
		Timeout:  pollEvery,
		Failures: 2,
	}
	f := &fixture{
		Device:    Device{Device: polled, Name: plan.name, Group: plan.group, Kind: plan.kind},
		simulator: simulator,
		faults:    plan.faults,
	}
	s.fixtures = append(s.fixtures, f)
	return s.setFault(f, plan.firstFault)
}

// Devices lists what a gateway should poll.
func (s *Shop) Devices() []Device {
	list := make([]Device, len(s.fixtures))
	for i, f := range s.fixtures {
		list[i] = f.Device
	}
	return list
}

// Run breaks or mends a device every few seconds, until ctx ends.
func (s *Shop) Run(ctx context.Context) {
	for retry.Sleep(ctx, changeEvery) {
		// A simulator that cannot listen again stays off, and shows as such.
		_ = s.change()
	}
}

// Close stops the devices. Run must have returned.
func (s *Shop) Close() error {
	var err error
	for _, f := range s.fixtures {
		err = errors.Join(err, f.simulator.Close())
	}
	return err
}

// change mends the device that has been faulty longest, or breaks a healthy one.
func (s *Shop) change() error {
	if n := len(s.faulty); n == maxFaulty || n > 1 && s.random.IntN(2) == 0 {
		oldest := s.faulty[0]
		s.faulty = s.faulty[1:]
		return oldest.simulator.SetFault("")
	}
	healthy := slices.DeleteFunc(slices.Clone(s.fixtures), func(f *fixture) bool { return slices.Contains(s.faulty, f) })
	f := healthy[s.random.IntN(len(healthy))]
	return s.setFault(f, f.faults[s.random.IntN(len(f.faults))])
}

func (s *Shop) setFault(f *fixture, fault string) error {
	if fault != "" {
		s.faulty = append(s.faulty, f)
	}
	return f.simulator.SetFault(fault)
}
