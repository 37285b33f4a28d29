package rtc

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/rtc/internal/session"
)

const metricPrefix = "siterelay_"

func (s *Server) registerMetrics() {
	s.reports = session.Counters("reports_total", "Reports by what became of them.", "result",
		relay.Applied, relay.Unchanged, relay.Duplicate, relay.Stale, relay.Rejected)
	s.refusals = session.Counters("http_refusals_total", "HTTP requests that got an error.", "code")
	s.registry = prometheus.NewRegistry()
	s.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	ours := prometheus.WrapRegistererWithPrefix(metricPrefix, s.registry)
	ours.MustRegister(s.sessions.Collectors()...)
	ours.MustRegister(s.reports, s.refusals)
}

// samples is one scrape. As a collector it describes nothing, so that registering it costs no second pass.
type samples []prometheus.Metric

func (*samples) Describe(chan<- *prometheus.Desc) {}

func (all *samples) Collect(out chan<- prometheus.Metric) {
	for _, sample := range *all {
		out <- sample
	}
}

// family gives the function that adds a sample of one metric.
func (all *samples) family(kind prometheus.ValueType, name, help string, labels ...string) func(int64, ...string) {
	description := prometheus.NewDesc(metricPrefix+name, help, labels, nil)
	return func(value int64, labels ...string) {
		*all = append(*all, prometheus.MustNewConstMetric(description, kind, float64(value), labels...))
	}
}

func (all *samples) gauge(name, help string, labels ...string) func(int64, ...string) {
	return all.family(prometheus.GaugeValue, name, help, labels...)
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

func (s *Server) sampleDevices(all *samples, caller Caller) {
	counts := map[devices.State]int64{}
	for _, device := range s.options.Relay.CurrentDevices() {
		counts[device.State] += oneIf(s.seesDevice(caller, device.ID))
	}
	count := all.gauge("devices", "Devices by state. An unconfirmed one is unknown.", "state")
	for _, state := range devices.States() {
		count(counts[state], string(state))
	}
}

func (s *Server) sampleSelf(all *samples) {
	r := s.options.Relay
	all.gauge("store_up", "1 while the gateway can store changes.")(oneIf(r.Health() == nil))
	all.gauge("notices", "Warnings that dashboards show about the gateway itself.")(int64(len(r.Notices())))
	all.gauge("typing_enabled", "1 while typing hints are on.")(oneIf(s.sessions.Typing().Enabled))
	all.gauge("log_events", "Events that the log holds.")(max(0, r.Head().Seq-r.Floor()))
	if u := s.options.Uplink; u != nil {
		all.gauge("uplink_up", "1 while NATS takes the gateway's events.")(oneIf(u.Up()))
		all.gauge("uplink_backlog_events", "Events that NATS has yet to acknowledge.")(u.Backlog())
	}
	if h := s.options.Hub; h != nil {
		messages, resyncs := h.Counts()
		count := all.family(prometheus.CounterValue, "hub_messages_total", "Sites' messages by what became of them.", "result")
		for result, n := range messages {
			count(n, result)
		}
		all.family(prometheus.CounterValue, "hub_resyncs_total", "Snapshots that the hub has asked sites for.")(resyncs)
	}
}

// sampleSites stands in for the shops, which Prometheus cannot reach.
func (s *Server) sampleSites(all *samples, caller Caller) {
	all.gauge("hub_up", "1 while the hub keeps up with NATS and its sites. At 0, no site's metrics are current.")(oneIf(s.options.Hub.Up()))
	up := all.gauge("site_up", "1 while the hub's copy of the site is current.", "site")
	count := all.gauge("site_devices", "A site's devices by state.", "site", "state")
	for _, site := range s.sitesOf(caller) {
		up(oneIf(site.State == devices.Online), site.ID)
		for _, state := range devices.States() {
			count(int64(site.Devices[state]), site.ID, string(state))
		}
	}
	state := all.gauge("device_state", "1 for each device's present state.", "site", "device", "kind", "state")
	level := all.gauge("device_level", "A device's last known level, from 0 to 100.", "site", "device", "level")
	for _, d := range s.options.Relay.CurrentDevices() {
		if !caller.MaySee(d.Site) {
			continue
		}
		id := d.ID[len(d.Site)+1:]
		state(1, d.Site, id, string(d.Kind), string(d.State))
		for name, value := range d.Levels {
			level(int64(value), d.Site, id, labelValue(name))
		}
	}
}

// labelValue escapes what a terminal would obey, in a way that keeps two names apart.
func labelValue(text string) string {
	quoted := strconv.QuoteToGraphic(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

func (s *Server) getMetrics(w http.ResponseWriter, r *http.Request, caller Caller) error {
	all, scrape := &samples{}, prometheus.NewRegistry()
	gatherers := prometheus.Gatherers{scrape}
	if s.sampleDevices(all, caller); s.options.Hub != nil {
		s.sampleSites(all, caller)
	}
	// The hub's own totals tell of every site.
	if !s.limited(caller) {
		s.sampleSelf(all)
		gatherers = append(gatherers, s.registry)
	}
	scrape.MustRegister(all)
	promhttp.HandlerFor(gatherers, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(w, r)
	return nil
}
