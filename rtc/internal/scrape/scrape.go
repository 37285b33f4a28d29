// Package scrape builds Prometheus metrics. Samples holds those that are read afresh for each request,
// because they depend on what its caller may see.
package scrape

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
)

// Prefix begins the name of each of our metrics.
const Prefix = "siterelay_"

// Samples is the metrics of one scrape, as a prometheus.Collector.
type Samples struct {
	metrics []prometheus.Metric
	// bulk has the text of each BulkGauge, which only Serve gives.
	bulk []*bytes.Buffer
}

// Add adds one sample of a metric, with a value for each of its labels.
type Add func(value int64, labelValues ...string)

// Time adds Unix milliseconds as seconds. Zero means never, and adds no sample, which would read as 1970.
func (add Add) Time(unixMilli int64, labelValues ...string) {
	if unixMilli != 0 {
		add(unixMilli/1000, labelValues...)
	}
}

// Gauge begins a gauge. Its name is without the Prefix.
func (s *Samples) Gauge(name, help string, labels ...string) Add {
	return s.begin(prometheus.GaugeValue, name, help, labels)
}

// Counter begins a counter. Its name is without the Prefix.
func (s *Samples) Counter(name, help string, labels ...string) Add {
	return s.begin(prometheus.CounterValue, name, help, labels)
}

func (s *Samples) begin(kind prometheus.ValueType, name, help string, labels []string) Add {
	description := prometheus.NewDesc(Prefix+name, help, labels, nil)
	return func(value int64, labelValues ...string) {
		s.metrics = append(s.metrics, prometheus.MustNewConstMetric(description, kind, float64(value), labelValues...))
	}
}

// Describe sends nothing, so that registering the samples costs no second pass.
func (*Samples) Describe(chan<- *prometheus.Desc) {}

// Collect sends the samples that were added.
func (s *Samples) Collect(out chan<- prometheus.Metric) {
	for _, metric := range s.metrics {
		out <- metric
	}
}

// OneIf gives a condition as the value of a gauge.
func OneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// LabelValue escapes a terminal's control characters, in a way that keeps two names apart.
func LabelValue(text string) string {
	quoted := strconv.QuoteToGraphic(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

// Counters makes a labelled counter that shows each value from the start, so that a rate sees its first increase.
func Counters(name, help, label string, values ...string) *prometheus.CounterVec {
	counters := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	for _, value := range values {
		counters.WithLabelValues(value)
	}
	return counters
}
