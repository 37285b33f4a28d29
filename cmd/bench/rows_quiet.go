//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/devices/shop"
	"siterelay/relay/event"
)

// hold keeps clients connected to a server for a while. Losing one, or getting any event, is an error.
func (b *bench) hold(ctx context.Context, srv server, clients, head int, length time.Duration, connected func()) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if err := subscribeAll(ctx, srv, clients, 10, head, nil, fail); err != nil {
		return err
	}
	connected()
	waitForProfile := srv.profile(ctx, length)
	return errors.Join(sleep(ctx, length), waitForProfile())
}

func busyShare(name string, cpu time.Duration, since time.Time) figure {
	return measured(name+" CPU", 100*cpu.Seconds()/time.Since(since).Seconds(), "% of a core")
}

// wear runs several days, so that it includes their share of moving the WAL into the database.
func (b *bench) wear(ctx context.Context) ([]figure, error) {
	const deviceCount, changesADay, marksADay = 40, 400, 144
	g, err := b.filledGateway(ctx, deviceCount)
	if err != nil {
		return nil, err
	}
	defer g.close()
	changes := b.scaled(10 * changesADay)
	before, beforeErr := g.written()
	err = fill(ctx, g, deviceCount, deviceCount+changes, 1, 1, nil)
	after, afterErr := g.written()
	each := float64(after-before) / float64(changes)
	forTotals, totalsErr := b.totalsWear(ctx, deviceCount, changesADay)
	return []figure{
		measured("written for one change", each, "bytes"),
		measured("written for a day's totals", float64(forTotals), "bytes"),
		sized("a day, with each still-watching mark as a change", int64(each*(changesADay+marksADay))+forTotals).atMost(8.1),
	}, errors.Join(err, beforeErr, afterErr, totalsErr)
}

// totalsWear cannot wait for midnight. It compares a run that has days to store with one that has none.
// A save also writes the changes of the days before, so it is of several days, and errs on the high side.
func (b *bench) totalsWear(ctx context.Context, deviceCount, changesADay int) (int64, error) {
	const days, changesAnIncident = 5, 2
	market, err := newMarket(deviceCount, days, changesADay/changesAnIncident/deviceCount)
	if err != nil {
		return 0, err
	}
	g, err := b.gatewayWithPast(ctx, market)
	if err != nil {
		return 0, err
	}
	defer g.close()
	var written [2]int64
	for i := range written {
		err = errors.Join(err, g.awaitQuiet(ctx, b.duration/10))
		run := g.process
		err = errors.Join(err, g.restart(ctx))
		written[i] = run.writtenInAll()
	}
	return written[0] - written[1], err
}

func (b *bench) idle(ctx context.Context) ([]figure, error) {
	figures, err := b.idleCost(ctx, b.startGateway)
	if err != nil {
		return nil, err
	}
	figures[0] = figures[0].atMost(110)
	if b.natsBinary == "" {
		return figures, nil
	}
	theirs, err := b.idleCost(ctx, b.startNATS)
	return append(figures, theirs...), err
}

func (b *bench) idleCost(ctx context.Context, start starter) ([]figure, error) {
	const deviceCount = 40
	srv, err := start(ctx, deviceCount)
	if err != nil {
		return nil, err
	}
	defer srv.close()
	if err := fill(ctx, srv, 0, deviceCount, 100, 100, nil); err != nil {
		return nil, err
	}
	var cpu time.Duration
	var began time.Time
	err = b.hold(ctx, srv, b.scaled(500), deviceCount, 2*b.duration, func() {
		cpu = srv.cpu()
		began = time.Now()
	})
	resident, residentErr := srv.resident()
	return []figure{sized(srv.name()+" resident", resident), busyShare(srv.name(), srv.cpu()-cpu, began)}, errors.Join(err, residentErr)
}

// simulate starts the ith device of a shop, and gives its lines of config.
func simulate(i int) (config string, device io.Closer, err error) {
	mix := []string{"ipp", "snmp", "zvt", "escpos", "escpos"}
	simulator, err := shop.Simulate(mix[i%len(mix)])
	if err != nil {
		return "", nil, err
	}
	config = fmt.Sprintf("url = %q", simulator.URL)
	for name, value := range simulator.Options {
		config += fmt.Sprintf("\noptions.%s = %q", name, value)
	}
	return config, simulator, nil
}

// simulateAll gives the config of that many simulated devices. Call closeAll even after an error.
func simulateAll(deviceCount int) (config string, closeAll func(), err error) {
	var started []io.Closer
	closeAll = func() {
		for _, device := range started {
			device.Close()
		}
	}
	var text strings.Builder
	for i := range deviceCount {
		lines, device, err := simulate(i)
		if err != nil {
			return "", closeAll, err
		}
		started = append(started, device)
		fmt.Fprintf(&text, "[[device]]\nid = \"device-%d\"\n%s\n", i, lines)
	}
	return text.String(), closeAll, nil
}

func (b *bench) polling(ctx context.Context) ([]figure, error) {
	deviceCount := b.scaled(200)
	config, closeDevices, err := simulateAll(deviceCount)
	defer closeDevices()
	if err != nil {
		return nil, err
	}
	g, err := b.newGateway(ctx, deviceCount, config)
	if err != nil {
		return nil, err
	}
	defer g.close()
	for deadline := time.Now().Add(maxWait); g.allOnline(ctx) != nil && time.Now().Before(deadline); {
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
	length := 12 * b.duration // two rounds of the slowest default interval
	waitForProfile := g.profile(ctx, length)
	cpu := g.cpu()
	began := time.Now()
	err = sleep(ctx, length)
	busy := busyShare("siterelay", g.cpu()-cpu, began).atMost(1)
	resident, residentErr := g.resident()
	return []figure{busy, sized("resident", resident)}, errors.Join(err, residentErr, waitForProfile(), g.allOnline(ctx))
}

func (g *gateway) allOnline(ctx context.Context) error {
	var snapshot struct{ Events []struct{ Data event.Device } }
	if err := g.admin.Do(ctx, http.MethodGet, "/v1/snapshot", nil, &snapshot); err != nil {
		return err
	}
	for _, e := range snapshot.Events {
		if e.Data.State != devices.Online {
			return fmt.Errorf("%s is %s: %s", e.Data.ID, e.Data.State, e.Data.Detail)
		}
	}
	if len(snapshot.Events) != g.deviceCount {
		return fmt.Errorf("%d of %d devices are listed", len(snapshot.Events), g.deviceCount)
	}
	return nil
}

func (b *bench) size(context.Context) ([]figure, error) {
	path, err := exec.LookPath(b.binary)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return []figure{sized("siterelay", info.Size()).atMost(30)}, nil
}
