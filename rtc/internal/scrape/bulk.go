package scrape

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// BulkGauge is Gauge for a metric with a sample for each device of a chain. Its labels must be in alphabetical order.
// It is kept as text, since Prometheus's library takes about a kilobyte for each sample.
func (s *Samples) BulkGauge(name, help string, labels ...string) Add {
	name = Prefix + name
	text := &bytes.Buffer{}
	s.bulk = append(s.bulk, text)
	return func(value int64, labelValues ...string) {
		if text.Len() == 0 {
			fmt.Fprintf(text, "# HELP %[1]s %s\n# TYPE %[1]s gauge\n", name, help)
		}
		line := append(text.AvailableBuffer(), name...)
		separator := "{"
		for i, label := range labels {
			line = append(line, separator+label+`="`+labelEscaper.Replace(labelValues[i])+`"`...)
			separator = ","
		}
		line = strconv.AppendInt(append(line, "} "...), value, 10)
		text.Write(append(line, '\n'))
	}
}

// Serve answers a scrape with the samples and those of some collectors, in the text format.
func (s *Samples) Serve(w http.ResponseWriter, r *http.Request, others ...prometheus.Collector) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(append(others, s)...)
	r = r.Clone(r.Context())
	r.Header.Del("Accept")
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(w, r)
	for _, text := range s.bulk {
		_, _ = text.WriteTo(w) // The scraper has gone.
	}
}
