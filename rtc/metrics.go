package rtc

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/rtc/internal/session"
)

func (s *Server) registerMetrics() {
	s.reports = session.Counters("reports_total", "Reports by what became of them.", "result",
		relay.Applied, relay.Unchanged, relay.Duplicate, relay.Stale, relay.Rejected)
	s.refusals = session.Counters("http_refusals_total", "HTTP requests that got an error.", "code")
	s.registry = prometheus.NewRegistry()
	s.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	ours := prometheus.WrapRegistererWithPrefix("siterelay_", s.registry)
	ours.MustRegister(s.sessions.Collectors()...)
	ours.MustRegister(s.reports, s.refusals, prometheus.CollectorFunc(s.collectState))
}

func (s *Server) collectState(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value int64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, float64(value))
	}
	r := s.options.Relay
	counts := map[devices.State]int64{}
	for _, device := range r.Devices() {
		counts[device.State]++
	}
	for _, state := range devices.States() {
		gauge("devices", "Devices by state.", counts[state], prometheus.Labels{"state": string(state)})
	}
	oneIf := map[bool]int64{true: 1}
	gauge("store_up", "1 while the gateway can store changes.", oneIf[r.Health() == nil], nil)
	gauge("notices", "Warnings that dashboards show about the gateway itself.", int64(len(r.Notices())), nil)
	gauge("typing_enabled", "1 while typing hints are on.", oneIf[s.sessions.Typing().Enabled], nil)
	gauge("log_events", "Events that the log holds.", max(0, r.Head().Seq-r.Floor()), nil)
}

func (s *Server) getMetrics(w http.ResponseWriter, r *http.Request, _ Caller) error {
	promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(w, r)
	return nil
}
