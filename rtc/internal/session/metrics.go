package session

import (
	"github.com/prometheus/client_golang/prometheus"

	"siterelay/rtc/internal/scrape"
	"siterelay/rtc/wire"
)

type metrics struct {
	recovery                            prometheus.Histogram
	gaps, duplicates, late              prometheus.Counter
	resumes, typingDropped, disconnects *prometheus.CounterVec
	sentBytes, sentMessages             *prometheus.CounterVec
	status, typing                      channelMetrics
}

type channelMetrics struct{ bytes, messages prometheus.Counter }

func newMetrics() *metrics {
	counter := func(name, help string) prometheus.Counter {
		return prometheus.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	m := &metrics{
		recovery: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "recovery_seconds", Help: "Time from a request for a snapshot or replay until its end is acknowledged.",
			Buckets: []float64{.01, .05, .1, .25, .5, 1, 2, 5, 10, 30},
		}),
		gaps:       counter("gaps_total", "Gaps that clients noticed."),
		duplicates: counter("duplicates_total", "Repeated events that clients ignored."),
		late:       counter("late_total", "Overtaken events that clients ignored."),
		resumes: scrape.Counters("resumes_total", "Replays, and snapshots by their reason.", "outcome",
			"replay", wire.Requested, wire.UnknownCursor, wire.Trimmed, wire.Lagged),
		typingDropped: scrape.Counters("typing_dropped_total", "Typing messages and frames that were given up.", "reason",
			dropRate, dropMalformed, dropForbidden, dropOff, dropNoRoom, dropReordered, dropFull, dropCongestion),
		disconnects: scrape.Counters("disconnects_total", "Connections that ended.", "reason",
			Gone, wire.SlowConsumer, wire.Shutdown, wire.RateLimited, wire.InternalError, wire.Revoked, wire.ProtocolError),
		sentBytes:    scrape.Counters("sent_bytes_total", "Bytes of messages sent, after compression.", "channel"),
		sentMessages: scrape.Counters("sent_messages_total", "Messages sent.", "channel"),
	}
	channel := func(label string) channelMetrics {
		return channelMetrics{bytes: m.sentBytes.WithLabelValues(label), messages: m.sentMessages.WithLabelValues(label)}
	}
	m.status = channel(wire.StatusLabel)
	m.typing = channel(wire.TypingLabel)
	return m
}

// Collectors gives the metrics of all sessions, without the product's prefix.
func (g *Group) Collectors() []prometheus.Collector {
	worst := func(name, help string, of func(Info) float64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() (value float64) {
			for _, s := range g.Sessions() {
				value = max(value, of(s.Info()))
			}
			return value
		})
	}
	m := g.metrics
	return []prometheus.Collector{
		m.recovery, m.gaps, m.duplicates, m.late, m.resumes, m.typingDropped, m.disconnects, m.sentBytes, m.sentMessages,
		worst("status_oldest_unacked_seconds", "Age of the oldest status message that any client has not acknowledged.",
			func(i Info) float64 { return float64(i.OldestUnackedMS) / 1000 }),
		worst("status_queue_depth", "Events that the client furthest behind has not acknowledged.",
			func(i Info) float64 { return float64(i.Lag) }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "clients", Help: "Open connections."},
			func() float64 { return float64(g.count()) }),
	}
}
