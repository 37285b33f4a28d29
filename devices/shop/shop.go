// Package shop is a simulated shop: devices on loopback that speak their real protocols, and now and then go wrong.
// Open starts the whole shop of the demo, as plan.go lists it. Simulate starts one device, for benchmarks and tests.
package shop

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"siterelay/devices/drivers"
	"siterelay/relay/platform"
	"siterelay/relay/retry"
)

// Device is what a config would say about one of the shop's devices, and what its driver finds.
type Device struct {
	drivers.Device
	Name, Group string
	Profile
	// FirstFault is the reason for what is wrong with it when the shop opens, if anything.
	FirstFault string
}

// Shop owns the simulators.
type Shop struct {
	random   *rand.Rand
	pace     pace
	fixtures []*fixture
}

// pace is how often things go wrong in a shop.
type pace struct {
	step      time.Duration
	maxFaulty int
	// oneStepIn is how seldom a step that may break a device does.
	oneStepIn int
}

// fixture is one of the shop's devices, running.
type fixture struct {
	Device
	simulator *Simulator
	// stepsLeft is how long its fault will last. It is 0 for a healthy device.
	stepsLeft int
}

const (
	pollEvery = 2 * time.Second
	stepEvery = 8 * time.Second
	// The first faults last two minutes or more, so that whoever opens the demo sees them.
	firstFaultSteps = 15
	// Later ones last long enough for someone to say that they are on it.
	faultSteps = 4
	maxFaulty  = 5
)

// Open starts the devices, a few of them faulty. It keeps a made-up sysfs under dir. The seed decides what goes wrong later.
func Open(dir string, seed uint64) (*Shop, error) {
	return openFloor(floorPlan(dir), seed, pace{step: stepEvery, maxFaulty: maxFaulty, oneStepIn: 1})
}

func openFloor(floor []planned, seed uint64, pace pace) (*Shop, error) {
	s := &Shop{random: rand.New(rand.NewPCG(seed, 0)), pace: pace}
	for _, plan := range floor {
		// A system without UDP does without the SNMP printers.
		if err := s.start(plan); err != nil && !platform.IsUnsupported(err) {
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
	f := &fixture{Device: plan.device(), simulator: simulator}
	f.URL = simulator.URL
	f.Options = simulator.Options
	s.fixtures = append(s.fixtures, f)
	switch plan.firstFault {
	case "":
	case "paper_low":
		// Nobody changes this roll, so that there is always paper to order.
		f.stepsLeft = math.MaxInt
	default:
		f.stepsLeft = firstFaultSteps + s.random.IntN(firstFaultSteps)
	}
	return simulator.SetFault(plan.firstFault)
}

// Devices lists what a gateway should poll.
func (s *Shop) Devices() []Device {
	list := make([]Device, len(s.fixtures))
	for i, f := range s.fixtures {
		list[i] = f.Device
	}
	return list
}

// Run breaks and mends devices every few seconds, until ctx ends.
func (s *Shop) Run(ctx context.Context) {
	for retry.Sleep(ctx, s.pace.step) {
		// A simulator that cannot listen again stays off, and shows as such.
		_ = s.step()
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

// step mends the devices whose faults have lasted their time, and breaks another unless enough are faulty.
func (s *Shop) step() error {
	var err error
	var healthy []*fixture
	for _, f := range s.fixtures {
		if f.stepsLeft == 0 {
			healthy = append(healthy, f)
			continue
		}
		f.stepsLeft--
		if f.stepsLeft == 0 {
			err = errors.Join(err, f.simulator.SetFault(""))
		}
	}
	if len(s.fixtures)-len(healthy) >= s.pace.maxFaulty || s.random.IntN(s.pace.oneStepIn) > 0 {
		return err
	}
	f := healthy[s.random.IntN(len(healthy))]
	f.stepsLeft = faultSteps + s.random.IntN(faultSteps)
	return errors.Join(err, f.simulator.SetFault(f.Faults[s.random.IntN(len(f.Faults))].Reason))
}
