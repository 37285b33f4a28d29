//go:build unix

package hub_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"siterelay/cmd/test/rig"
	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/rtc/client"
)

const (
	devicesPerSite = 40
	dashboards     = 5
	loadFor        = 20 * time.Second
	scrapeEvery    = 5 * time.Second
)

// BenchmarkHub takes a hub with NATS inside and default limits through a busy spell, a new config and a kill.
// Then it repeats the busy spell while one site sends more than its share.
// A figure in cpu-s or %core is the hub's own processor time, which other work on the machine changes little.
func BenchmarkHub(b *testing.B) {
	for _, count := range []int{50, 500} {
		b.Run(fmt.Sprint(count, "_sites"), func(b *testing.B) {
			c := startJoinedChain(b, count)
			b.ReportMetric(0, "ns/op")
			c.measureDelay("", c.shops)
			c.measureConfig()
			peak := peakMemory(b, c.hub)
			c.measureRestart()
			c.measureFlood()
			b.ReportMetric(max(peak, peakMemory(b, c.hub))/1e6, "peak-MB")
		})
	}
}

// measureDelay has each of the shops change one device a second, while dashboards watch and Prometheus scrapes.
// A delay runs from before the site's commit until a dashboard has applied the event.
func (c *joinedChain) measureDelay(prefix string, shops []*relay.Relay) {
	b := c.b
	ctx, stop := context.WithCancel(b.Context())
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	// Real sites and dashboards share no heap. Here one collection of all theirs would hold up every one.
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	timing := &stopwatch{prefix: prefix, began: time.Now()}
	for range dashboards {
		dashboard := client.New(clientOf(b, c.hub, c.hub.Admin), client.Options{Transport: client.WebRTC, Compress: true, OnUpdate: timing.note})
		watching.Go(func() { _ = dashboard.Run(ctx) })
		rig.Await(b, "a live dashboard", func() error {
			_, _, status := dashboard.State()
			return rig.Unless(status == client.Live, string(status))
		})
	}

	var load sync.WaitGroup
	busyBefore := cpuSeconds(b, c.hub)
	seconds := int(loadFor / time.Second)
	for _, shop := range shops {
		load.Go(func() {
			time.Sleep(rand.N(time.Second)) // real sites are not in step
			tick := time.Tick(time.Second)
			for second := range seconds {
				report := printerReport(second%devicesPerSite, prefix+time.Since(timing.began).String())
				if _, err := shop.Report(ctx, []relay.Report{report}); err != nil {
					b.Error(err)
				}
				<-tick
			}
		})
	}
	scrapes := time.Tick(scrapeEvery)
	for range loadFor / scrapeEvery {
		c.hub.Request("/metrics", nil)
		<-scrapes
	}
	load.Wait()
	var delays []time.Duration
	rig.Await(b, "every change on every dashboard", func() error {
		delays = timing.sorted()
		return rig.Unless(len(delays) == len(shops)*seconds*dashboards, fmt.Sprint(len(delays), " arrived"))
	})
	b.ReportMetric(delays[len(delays)/2].Seconds()*1000, prefix+"p50-ms")
	b.ReportMetric(delays[len(delays)*99/100].Seconds()*1000, prefix+"p99-ms")
	b.ReportMetric(100*(cpuSeconds(b, c.hub)-busyBefore)/loadFor.Seconds(), prefix+"%core")
}

// measureConfig runs until the hub has every site's word that it has applied a file.
func (c *joinedChain) measureConfig() {
	file := writeFile(c.b, c.b.TempDir(), "groups.toml", someConfig)
	busyBefore, began := cpuSeconds(c.b, c.hub), time.Now()
	said := c.hub.Run("sites", "apply", file, "--sites", "*", "--wait")
	c.b.ReportMetric(time.Since(began).Seconds(), "config-s")
	c.b.ReportMetric(cpuSeconds(c.b, c.hub)-busyBefore, "config-cpu-s")
	if !strings.Contains(said, fmt.Sprintf("Applied at %d sites", len(c.shops))) {
		c.b.Fatal(said)
	}
}

// measureRestart runs from the start of a hub that was killed, until it has a change that each site made meanwhile.
func (c *joinedChain) measureRestart() {
	const mark = "while the hub was away"
	c.hub.Stop(syscall.SIGKILL)
	for _, shop := range c.shops {
		_, err := shop.Report(c.b.Context(), []relay.Report{printerReport(0, mark)})
		must(c.b, err)
	}
	began := time.Now()
	c.hub.Serve()
	c.awaitCurrent()
	c.b.ReportMetric(time.Since(began).Seconds(), "restart-s")
	c.b.ReportMetric(cpuSeconds(c.b, c.hub), "restart-cpu-s")
	if got := strings.Count(c.hub.Request("/v1/snapshot", nil), mark); got != len(c.shops) {
		c.b.Fatalf("the hub calls itself current with the changes of %d sites", got)
	}
}

// measureFlood has the first shop change a thousand devices a second, and times the others.
func (c *joinedChain) measureFlood() {
	ctx, stop := context.WithCancel(c.b.Context())
	var flooding sync.WaitGroup
	defer flooding.Wait()
	defer stop()
	flooding.Go(func() {
		ticks := time.Tick(time.Second * devicesPerSite / 1000)
		for round := 0; ctx.Err() == nil; round++ {
			_, _ = c.shops[0].Report(ctx, allPrinters(fmt.Sprintf("round %0190d", round))) // It fails only as ctx ends.
			<-ticks
		}
	})
	c.measureDelay("flooded-", c.shops[1:])
	if slowed := strings.Count(c.hub.Request("/v1/sites", nil), `"slowed"`); slowed != 1 {
		c.b.Errorf("%d sites are slowed", slowed)
	}
}

func allPrinters(detail string) (reports []relay.Report) {
	for device := range devicesPerSite {
		reports = append(reports, printerReport(device, detail))
	}
	return reports
}

// printerReport has the time at which it was made as its detail.
func printerReport(device int, madeAt string) relay.Report {
	return relay.Report{
		Device: fmt.Sprint("till-", device),
		Name:   fmt.Sprint("Till ", device, " receipts"),
		Kind:   devices.Printer,
		State:  devices.Online,
		Detail: madeAt,
		Info:   map[string]string{"model": "TM-T88VI", "serial": fmt.Sprint("X4JB0", 10000+device), "firmware": "40.51"},
	}
}

// stopwatch gathers the delay of each report that a dashboard applies.
type stopwatch struct {
	// prefix begins the details that it times. The first snapshot holds an earlier load's.
	prefix string
	began  time.Time
	mu     sync.Mutex
	delays []time.Duration
}

func (s *stopwatch) note(update client.Update) {
	now := time.Since(s.began)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range update.Applied {
		var device event.Device
		_ = json.Unmarshal(e.Data, &device)
		stamp, isOurs := strings.CutPrefix(device.Detail, s.prefix)
		if made, err := time.ParseDuration(stamp); isOurs && err == nil {
			s.delays = append(s.delays, now-made)
		}
	}
}

func (s *stopwatch) sorted() []time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(slices.Values(s.delays))
}

// peakMemory gives the most bytes that the process has had resident.
func peakMemory(b *testing.B, g *rig.Gateway) float64 {
	var info struct{ PID int }
	must(b, json.Unmarshal([]byte(g.Request("/v1/gateway", nil)), &info))
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", info.PID))
	must(b, err)
	return 1024 * numberAfter(b, "VmHWM:", string(status))
}

func cpuSeconds(b *testing.B, g *rig.Gateway) float64 {
	return numberAfter(b, "process_cpu_seconds_total", g.Request("/metrics", nil))
}

func numberAfter(b *testing.B, name, text string) float64 {
	number, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + `\s+(\S+)`).FindStringSubmatch(text)[1], 64)
	must(b, err)
	return number
}
