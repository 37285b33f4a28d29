package session

import (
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

// Counts are totals since a connection opened. Duplicates, Late and Gaps are the client's own word.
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
	t.Bytes, t.Messages = t.Bytes+int64(bytes), t.Messages+1
	to.bytes.Add(float64(bytes))
	to.messages.Inc()
}

func (c *Counts) addStats(stats wire.Stats, to *metrics) {
	believed := func(n int64) int64 { return max(0, min(n, 1_000_000)) }
	duplicates, late, gaps := believed(stats.Duplicates), believed(stats.Late), believed(stats.Gaps)
	c.Duplicates, c.Late, c.Gaps = c.Duplicates+duplicates, c.Late+late, c.Gaps+gaps
	to.duplicates.Add(float64(duplicates))
	to.late.Add(float64(late))
	to.gaps.Add(float64(gaps))
}

// Info describes the connection now.
func (s *Session) Info() Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.group.clock()
	info := Info{
		ID: s.id, Actor: s.client.Actor, Role: s.client.Role, Transport: s.client.Transport, Address: s.client.Address,
		ConnectedMS: now - s.opened, Phase: s.phase.String(), Cursor: s.acked,
		BufferedBytes: s.status.Buffered(), TypingDropped: s.droppedTyping.Load(), Counts: s.counts,
	}
	// A client that is getting a snapshot is not behind by the whole log.
	if head := s.group.options.Relay.Head().Seq; s.phase == replaying || s.phase == live && s.recovering == 0 {
		info.Lag = head - s.acked
	} else if s.phase != waiting {
		info.Lag = head - s.target
	}
	if len(s.unacked) > 0 {
		info.OldestUnackedMS = now - s.unacked[0].at
	} else if s.owing {
		info.OldestUnackedMS = now - s.progress
	}
	return info
}

// Closed gives why the session ended, or "" while it is open.
func (s *Session) Closed() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}
