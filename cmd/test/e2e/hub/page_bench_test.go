//go:build unix

package hub_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"siterelay/cmd/test/rig"
	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/natsconn"
	"siterelay/relay/uplink"
)

const (
	chainSites   = 500
	chainDevices = chainSites * devicesPerSite
	churnFor     = 10 * time.Second
	pageIsLive   = `document.body.dataset.status === 'live'`
)

// pageStopwatch notes the page's longest task, and when it has first painted live state.
// The browser reports only tasks of 50 ms or more, so 0 means that there was none.
const pageStopwatch = `
	globalThis.longest = 0;
	new PerformanceObserver((list) => list.getEntries().forEach((task) => longest = Math.max(longest, task.duration))).observe({ type: 'longtask' });
	globalThis.painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))));
	const watch = () => (document.body?.dataset.status === 'live' && $('.row, .card, .report-table')
		? setTimeout(() => globalThis.liveAt = performance.now()) : requestAnimationFrame(watch));
	requestAnimationFrame(watch);
	globalThis.delays = [];
	for (const type of ['keydown', 'click']) {
		addEventListener(type, ({ timeStamp }) => delays.push(new Promise((resolve) => setTimeout(resolve)).then(painted).then((at) => at - timeStamp)), true);
	}`

// BenchmarkChainPage measures each screen of a hub with default limits, 500 sites and 20,000 devices, in Chromium.
// A figure in cpu-ms is the time that the page's thread ran, which other work on the machine changes little.
func BenchmarkChainPage(b *testing.B) {
	hub, shops := startLargeChain(b)
	checkServesAll(b, hub)
	browser := rig.Chromium(b)
	for _, screen := range []struct{ name, path, filter string }{
		{"sites", "/", ""},
		{"devices", "/?page=devices", ".chip[data-standing=online]"},
		{"wall", "/wall", ""},
		{"reports", "/?page=reports&report=uptime", ""},
	} {
		b.Run(screen.name, func(b *testing.B) {
			page := browser.Open("about:blank", pageStopwatch)
			defer page.Do(chromedp.Navigate("about:blank"))
			page.Do(chromedp.Navigate(hub.URL + screen.path + "#token=" + hub.Admin))
			page.Wait(`globalThis.liveAt`)
			rig.Call(page, performance.Enable, performance.EnableParams{TimeDomain: performance.EnableTimeDomainThreadTicks})
			page.Do(chromedp.Reload())
			page.Wait(`globalThis.liveAt`)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(rig.Eval[float64](page, `liveAt`), "live-ms")
			b.ReportMetric(pageCPU(page), "live-cpu-ms")
			if rig.Eval[bool](page, `$('.search') !== null`) {
				// No moment is left between the focus and the first key, which is the worst case.
				page.Run(`$('.search').focus()`)
				measureInputs(b, page, "first-key", func() { page.Type("x") })
				var keys []func()
				for _, key := range "4jb0123" + strings.Repeat(kb.Backspace, 8) {
					keys = append(keys, func() { page.Type(string(key)) })
				}
				measureInputs(b, page, "key", keys...)
			}
			if screen.filter != "" {
				press := func() { page.Click(screen.filter) }
				measureInputs(b, page, "filter", press, press)
			}
			measureChurn(b, page, shops)
			rig.Call(page, heapprofiler.CollectGarbage, cdp.Empty{})
			usage := rig.Call(page, runtime.GetHeapUsage, cdp.Empty{})
			b.ReportMetric((usage.UsedSize+usage.EmbedderHeapUsedSize)/1e6, "heap-MB")
			b.ReportMetric(rig.Eval[float64](page, `$$('*').length`), "elements")
		})
	}
}

// measureInputs reports the slowest of some inputs, from the input until its result is painted.
func measureInputs(b *testing.B, page *rig.Page, name string, inputs ...func()) {
	var slowest, mostCPU float64
	for _, input := range inputs {
		before := pageCPU(page)
		input()
		slowest = max(slowest, rig.Eval[float64](page, `delays.pop()`))
		mostCPU = max(mostCPU, pageCPU(page)-before)
	}
	b.ReportMetric(slowest, name+"-ms")
	b.ReportMetric(mostCPU, name+"-cpu-ms")
}

// measureChurn has each site change the state of one device a second.
func measureChurn(b *testing.B, page *rig.Page, shops []*relay.Relay) {
	page.Run(`await new Promise(requestIdleCallback); longest = 0`)
	before, began := pageCPU(page), time.Now()
	var load sync.WaitGroup
	for site, shop := range shops {
		load.Go(func() {
			time.Sleep(rand.N(time.Second)) // real sites are not in step
			tick := time.Tick(time.Second)
			var report relay.Report
			for second := range int(churnFor / time.Second) {
				if second%2 == 0 {
					report = chainReport(site, 1+rand.N(devicesPerSite-1))
					report.State, report.Reasons = devices.Offline, []string{"unreachable"}
				} else {
					report.State, report.Reasons = devices.Online, nil
				}
				if _, err := shop.Report(b.Context(), []relay.Report{report}); err != nil {
					b.Error(err)
				}
				<-tick
			}
		})
	}
	load.Wait()
	b.ReportMetric(100*(pageCPU(page)-before)/float64(time.Since(began).Milliseconds()), "churn-%core")
	b.ReportMetric(rig.Eval[float64](page, `painted().then(() => longest)`), "churn-longest-ms")
	page.Wait(pageIsLive)
}

// pageCPU gives the milliseconds that the page's thread has run.
func pageCPU(page *rig.Page) float64 {
	for _, metric := range rig.Call(page, performance.GetMetrics, cdp.Empty{}).Metrics {
		if metric.Name == "TaskDuration" {
			return metric.Value * 1000
		}
	}
	return 0
}

// startLargeChain gives a hub that has every device. The sites are real relays and uplinks in this process.
func startLargeChain(b *testing.B) (*rig.Gateway, []*relay.Relay) {
	server := startNATS(b, b.TempDir())
	hub := startHub(b, server.url, "")
	// Real sites have a disk each. These would queue for the hub's.
	memory, err := os.MkdirTemp("/dev/shm", "sites")
	must(b, err)
	b.Cleanup(func() { os.RemoveAll(memory) })
	var shops []*relay.Relay
	for site := range chainSites {
		shop, err := relay.Open(relay.Options{Dir: filepath.Join(memory, strconv.Itoa(site))})
		must(b, err)
		b.Cleanup(shop.Close)
		var reports []relay.Report
		for device := range devicesPerSite {
			reports = append(reports, chainReport(site, device))
		}
		_, err = shop.Report(b.Context(), reports)
		must(b, err)
		shops = append(shops, shop)
	}
	ctx, stop := context.WithCancel(b.Context())
	var links sync.WaitGroup
	b.Cleanup(links.Wait)
	b.Cleanup(stop)
	for site, shop := range shops {
		link := uplink.New(uplink.Options{Relay: shop, Site: fmt.Sprint("shop-", site), Access: natsconn.Access{URL: server.url}})
		links.Go(func() { link.Run(ctx) })
	}
	// The metrics of so many devices are costly to make, so they are read only once a second.
	eachSecond := time.Tick(time.Second)
	rig.Await(b, "every site", func() error {
		<-eachSecond
		return rig.Unless(hub.Metric("site_up") == chainSites, "")
	})
	return hub, shops
}

// chainReport gives one of a shop's devices: a terminal, two printers and a scanner at each of ten tills. Its first has a fault.
func chainReport(site, device int) relay.Report {
	kind := []devices.Kind{devices.Printer, devices.Terminal, devices.Printer, devices.Scanner}[device%4]
	report := relay.Report{
		Device:  fmt.Sprint("device-", device),
		Name:    fmt.Sprint("Till ", device/4, " ", kind, " ", device%4),
		Kind:    kind,
		Group:   fmt.Sprint("Floor ", device/10),
		State:   devices.Online,
		Details: &event.Details{Address: fmt.Sprintf("10.%d.%d.%d:9100", site/250, site%250, 10+device)},
		Info:    map[string]string{"model": "TM-T88VI", "serial": fmt.Sprintf("X4JB%06d", site*devicesPerSite+device), "firmware": "40.51"},
	}
	if device == 0 {
		report.State, report.Reasons = devices.Degraded, []string{"paper_low"}
	}
	return report
}

// checkServesAll fails unless each way of reading a hub gives every device.
func checkServesAll(b *testing.B, hub *rig.Gateway) {
	for way, text := range map[string]string{
		"GET /v1/devices":  hub.Request("/v1/devices", nil),
		"GET /v1/snapshot": hub.Request("/v1/snapshot", nil),
		"status --json":    hub.Run("status", "--json"),
	} {
		if got := strings.Count(text, "X4JB"); got < chainDevices {
			b.Fatalf("%s has %d of %d devices", way, got, chainDevices)
		}
	}
	watch := hub.Command("watch", "--json")
	output, err := watch.StdoutPipe()
	must(b, err)
	must(b, watch.Start())
	giveUp := time.AfterFunc(rig.Patience, func() { _ = watch.Process.Kill() })
	defer giveUp.Stop()
	seen := 0
	for lines := bufio.NewScanner(output); seen < chainDevices && lines.Scan(); {
		seen += strings.Count(lines.Text(), "X4JB")
	}
	_ = watch.Process.Kill()
	_ = watch.Wait()
	if seen < chainDevices {
		b.Fatalf("watch has %d of %d devices", seen, chainDevices)
	}
}
