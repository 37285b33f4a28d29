package rtc

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/tokens"
	"siterelay/relay/visible"
	"siterelay/rtc/api"
	"siterelay/rtc/internal/scrape"
	"siterelay/rtc/internal/session"
)

// maxSampledGroups bounds the series of verdicts, since any sender can name a new group.
const maxSampledGroups = 10_000

// serverMetrics is what is counted as it happens. The rest is sampled at each scrape.
type serverMetrics struct {
	registry *prometheus.Registry
	reports  *prometheus.CounterVec
	refusals *prometheus.CounterVec
}

func newServerMetrics(sessions *session.Group) *serverMetrics {
	m := &serverMetrics{
		registry: prometheus.NewRegistry(),
		reports: scrape.Counters("reports_total", "Reports by what became of them.", "result",
			relay.Applied, relay.Unchanged, relay.Duplicate, relay.Stale, relay.Rejected),
		refusals: scrape.Counters("http_refusals_total", "HTTP requests that got an error.", "code"),
	}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	ours := prometheus.WrapRegistererWithPrefix(scrape.Prefix, m.registry)
	ours.MustRegister(sessions.Collectors()...)
	ours.MustRegister(m.reports, m.refusals)
	return m
}

func (s *Server) getMetrics(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	samples := &scrape.Samples{}
	s.sampleDevices(samples, caller.Scope)
	s.sampleTrade(samples, caller.Scope)
	s.sites.Sample(samples, caller.Scope)
	var totals []prometheus.Collector
	// The server's own totals would tell of what a limited caller may not see.
	if caller.SeesAll() {
		s.sampleServer(samples)
		s.sampleReceivers(samples)
		totals = append(totals, s.metrics.registry)
	}
	samples.Serve(w, r, totals...)
	return nil
}

func (s *Server) sampleDevices(samples *scrape.Samples, scope tokens.Scope) {
	counts := map[devices.State]int64{}
	for device := range sampledDevices(s.options.Relay, scope) {
		counts[device.State]++
	}
	add := samples.Gauge("devices", "Devices by state. An unconfirmed one is unknown.", "state")
	for _, state := range devices.States() {
		add(counts[state], string(state))
	}
}

// sampleTrade gives every whole site, and the worst of the groups.
func (s *Server) sampleTrade(samples *scrape.Samples, scope tokens.Scope) {
	add := samples.Gauge("trade_verdict", "1 for each group's present verdict on trade. A whole site has no group.", "site", "group", "verdict")
	var groups int64
	view := visible.To(scope, s.options.Relay)
	for _, row := range s.options.Board.View().Rows {
		if !view.HasGroup(row.Site, row.Group) {
			continue
		}
		if row.Group != "" {
			groups++
		}
		if row.Group == "" || groups <= maxSampledGroups {
			add(1, row.Site, scrape.LabelValue(row.Group), string(row.Verdict))
		}
	}
	samples.Gauge("trade_groups_omitted", "Groups that trade_verdict leaves out, which have the best verdicts.")(max(0, groups-maxSampledGroups))
}

func (s *Server) sampleServer(samples *scrape.Samples) {
	r := s.options.Relay
	samples.Gauge("store_up", "1 while the gateway can store changes.")(scrape.OneIf(r.Health() == nil))
	samples.Gauge("notices", "Warnings that dashboards show about the gateway itself.")(int64(len(r.Notices())))
	samples.Gauge("typing_enabled", "1 while typing hints are on.")(scrape.OneIf(s.sessions.Typing().Enabled))
	samples.Gauge("log_events", "Events that the log holds.")(max(0, r.Head().Seq-r.Floor()))
	if uplink := s.options.Uplink; uplink != nil {
		samples.Gauge("uplink_up", "1 while NATS takes the gateway's events.")(scrape.OneIf(uplink.Up()))
		samples.Gauge("uplink_backlog_events", "Events that NATS has yet to acknowledge.")(uplink.Backlog())
	}
}
