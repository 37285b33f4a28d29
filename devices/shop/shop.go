// Package shop is a simulated shop: devices on loopback that speak their real protocols, and now and then go wrong.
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
	troubled []*fixture // oldest first
}

// fixture is one simulated device.
type fixture struct {
	Device
	// faults lists what can go wrong, as reasons. set takes one of them, or "" for healthy.
	faults []string
	set    func(fault string) error
	close  func() error
}

const (
	pollEvery    = 2 * time.Second
	changeEvery  = 8 * time.Second
	mostTroubled = 3
)

// Open starts the devices, two of them in trouble. It keeps a made-up sysfs under dir. The seed decides what goes wrong later.
func Open(dir string, seed uint64) (*Shop, error) {
	s := &Shop{random: rand.New(rand.NewPCG(seed, 0))}
	for _, item := range floorPlan(dir) {
		f, err := item.start()
		if err == nil {
			f.ID, f.Name, f.Group, f.Kind = item.id, item.name, item.group, item.kind
			f.Interval, f.Timeout, f.Failures = pollEvery, pollEvery, 2
			s.fixtures = append(s.fixtures, f)
			err = s.trouble(f, item.firstFault)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("simulate %s: %w", item.id, err), s.Close())
		}
	}
	return s, nil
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
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(changeEvery):
			// A simulator that cannot listen again stays off, and shows as such.
			_ = s.change()
		}
	}
}

// Close stops the devices. Run must have returned.
func (s *Shop) Close() error {
	var err error
	for _, f := range s.fixtures {
		err = errors.Join(err, f.close())
	}
	return err
}

func (s *Shop) change() error {
	if n := len(s.troubled); n == mostTroubled || n > 1 && s.random.IntN(2) == 0 {
		oldest := s.troubled[0]
		s.troubled = s.troubled[1:]
		return oldest.set("")
	}
	healthy := slices.DeleteFunc(slices.Clone(s.fixtures), func(f *fixture) bool { return slices.Contains(s.troubled, f) })
	f := healthy[s.random.IntN(len(healthy))]
	return s.trouble(f, f.faults[s.random.IntN(len(f.faults))])
}

func (s *Shop) trouble(f *fixture, fault string) error {
	if fault != "" {
		s.troubled = append(s.troubled, f)
	}
	return f.set(fault)
}
