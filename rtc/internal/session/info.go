package session

import (
	"github.com/prometheus/client_golang/prometheus"

	"siterelay/relay/tokens"
	"siterelay/rtc/wire"
)

// Info is one connection as `siterelay clients` shows it.
type Info struct {
	ID          uint64      `json:"id"`
	Actor       string      `json:"actor"`
	Role        tokens.Role `json:"role"`
	Transport   string      `json:"transport"`
	Address     string      `json:"address"`
	ConnectedMS int64       `json:"connected_ms"`
	Phase       string      `json:"phase"`
	// Cursor is the last position acknowledged, and Lag how far that is behind the head.
	Cursor          int64 `json:"cursor"`
	Lag             int64 `json:"lag"`
	OldestUnackedMS int64 `json:"oldest_unacked_ms"`
	BufferedBytes   int   `json:"buffered_bytes"`
	TypingDropped   int64 `json:"typing_dropped"`
	Counts
}

// Counts are totals since a connection opened. Duplicates, Late and Gaps are as the client reports them.
type Counts struct {
	Status     Traffic `json:"status"`
	Typing     Traffic `json:"typing"`
	Duplicates int64   `json:"duplicates"`
	Late       int64   `json:"late"`
	Gaps       int64   `json:"gaps"`
}

// Traffic is what was sent on one channel.
type Traffic struct {
	Bytes    int64 `json:"bytes"`
	Messages int64 `json:"messages"`
}

func (t *Traffic) add(bytes int, to channelMetrics) {
	t.Bytes += int64(bytes)
	t.Messages++
	to.bytes.Add(float64(bytes))
	to.messages.Inc()
}

// maxStat bounds what one stats message can add to a count.
const maxStat = 1_000_000

func (s *Session) addStats(stats wire.Stats) {
	add := func(reported int64, total *int64, metric prometheus.Counter) {
		n := max(0, min(reported, maxStat))
		*total += n
		metric.Add(float64(n))
	}
	metrics := s.group.metrics
	add(stats.Duplicates, &s.counts.Duplicates, metrics.duplicates)
	add(stats.Late, &s.counts.Late, metrics.late)
	add(stats.Gaps, &s.counts.Gaps, metrics.gaps)
}

// Info describes the connection now.
func (s *Session) Info() Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.group.clock()
	return Info{
		ID:              s.id,
		Actor:           s.client.Actor,
		Role:            s.client.Scope.Role,
		Transport:       s.client.Transport,
		Address:         s.client.Address,
		ConnectedMS:     now - s.openedAt,
		Phase:           s.phase.String(),
		Cursor:          s.acked,
		Lag:             s.lag(),
		OldestUnackedMS: s.oldestUnackedAge(now),
		BufferedBytes:   s.status.Buffered(),
		TypingDropped:   s.droppedTyping.Load(),
		Counts:          s.counts,
	}
}

func (s *Session) lag() int64 {
	head := s.group.options.Relay.Head().Seq
	switch {
	case s.phase == waiting:
		return 0
	case s.phase == replaying, s.phase == live && !s.recovering:
		return head - s.acked
	}
	// A client that is getting a snapshot is not behind by the whole log.
	return head - s.target
}

func (s *Session) oldestUnackedAge(now int64) int64 {
	switch {
	case len(s.unacked) > 0:
		return now - s.unacked[0].at
	case s.stallTimerRuns:
		return now - s.progressAt
	}
	return 0
}
