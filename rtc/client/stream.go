package client

import (
	"cmp"
	"encoding/json"
	"strconv"
	"time"

	"siterelay/relay/event"
	"siterelay/rtc/wire"
)

// answerTimeout is how long a request waits for its next page before it is made again.
const answerTimeout = 10 * time.Second

// request is the one snapshot or replay that a client is waiting for.
type request struct {
	kind       string
	req        json.Number
	progressAt time.Duration
	replay     Replay
}

// snapshot gathers pages aside, so that half of one is never shown.
type snapshot struct {
	cursor     event.Cursor
	nextPage   int
	state      *state
	progressAt time.Duration
}

// sendRequest asks for a replay or a snapshot. With no state to replay onto, it asks for a snapshot.
func (c *Core) sendRequest(kind string, now time.Duration, step *Step) {
	if c.state == nil {
		kind = wire.TypeSnapshot
	}
	c.requests++
	message := wire.Request{Type: kind, Req: json.Number(strconv.FormatInt(c.requests, 10)), Compress: c.Compress}
	message.Unconfirmed = c.unconfirmed.behind()
	if kind == wire.TypeReplay {
		message.Epoch = c.cursor.Epoch
		message.Seq = new(c.cursor.Seq)
	}
	c.session.pending = &request{kind: kind, req: message.Req, progressAt: now}
	c.session.snapshot = nil
	step.Send = append(step.Send, encode(message))
}

// repeatOverdueRequest ends the wait for a page that is not coming, because it was unreadable or lost.
func (c *Core) repeatOverdueRequest(now time.Duration, step *Step) {
	switch s := c.session; {
	case c.Silent(now): // the connection is about to be given up
	case s.pending != nil && now-s.pending.progressAt >= answerTimeout:
		c.sendRequest(s.pending.kind, now, step)
	case s.pending == nil && s.snapshot != nil && now-s.snapshot.progressAt >= answerTimeout:
		c.sendRequest(wire.TypeSnapshot, now, step)
	}
}

func (c *Core) onGap(requestType string, now time.Duration, step *Step) {
	c.counts.Gaps++
	c.sendRequest(requestType, now, step)
}

// noteProgress puts off repeating the pending request. Any page shows that the gateway is at work, also one that
// answers an earlier request: on a slow link those take a while to drain.
func (s *session) noteProgress(now time.Duration) {
	if s.pending != nil {
		s.pending.progressAt = now
	}
}

// accepts reports whether a page with this req is to be read. One with no req was sent unasked.
func (s *session) accepts(req json.Number) bool {
	return s.pending == nil || req == "" || req == s.pending.req
}

func (c *Core) onSnapshot(page wire.Snapshot, now time.Duration, step *Step) {
	s := c.session
	if page.Epoch == "" || page.Seq < 0 {
		return
	}
	s.noteProgress(now)
	if !s.accepts(page.Req) {
		return
	}
	s.acks.urgent = true
	at := event.Cursor{Epoch: page.Epoch, Seq: page.Seq}
	older := at.Epoch == c.cursor.Epoch && at.Seq < c.cursor.Seq
	if older && s.pending == nil {
		return
	}
	if page.Page == 0 {
		s.snapshot = &snapshot{cursor: at, state: newState()}
	}
	next := s.snapshot
	sameSnapshot := next != nil && next.cursor == at
	switch {
	case next == nil && s.pending == nil:
		return // a stray page; if the start of its snapshot was lost, the next frame shows a gap
	case sameSnapshot && page.Page < next.nextPage:
		return // a repeat
	case !sameSnapshot || page.Page != next.nextPage:
		c.onGap(wire.TypeSnapshot, now, step)
		return
	}
	next.nextPage = page.Page + 1
	next.progressAt = now
	for _, raw := range page.Events {
		if e, ok := decodeEvent(raw); ok {
			next.state.apply(e)
		}
	}
	if !page.Done {
		return
	}
	s.pending = nil
	s.snapshot = nil
	if older {
		return
	}
	c.state = next.state
	c.cursor = at
	step.Applied = c.state.events()
	step.Snapshot = cmp.Or(page.Reason, wire.Requested)
}

func (c *Core) onReplay(page wire.ReplayResponse, now time.Duration, step *Step) {
	s := c.session
	s.noteProgress(now)
	if !s.accepts(page.Req) || c.state == nil || page.Seq < page.After {
		return
	}
	s.acks.urgent = true
	repeated := page.Seq <= c.cursor.Seq
	complete := c.advance(page.After, page.Seq, page.Events, now, step)
	if !complete || s.pending == nil {
		return
	}
	whole := &s.pending.replay
	if page.Count > 0 && !repeated {
		if whole.Count == 0 {
			whole.From = page.From
		}
		whole.Count += page.Count
		whole.To = page.To
	}
	if page.Done {
		step.Replayed = whole
		s.pending = nil
	}
}

func (c *Core) onEvents(frame wire.Events, size int, now time.Duration, step *Step) {
	if c.session.pending != nil || frame.Seq < frame.After {
		return
	}
	c.session.acks.add(len(frame.Events), size)
	c.advance(frame.After, frame.Seq, frame.Events, now, step)
}

// advance applies a frame and moves the cursor. If something is missing, it asks for it and reports false.
func (c *Core) advance(after, seq int64, events []json.RawMessage, now time.Duration, step *Step) bool {
	if after > c.cursor.Seq {
		c.onGap(wire.TypeReplay, now, step)
		return false
	}
	skipped := false
	for _, raw := range events {
		e, ok := decodeEvent(raw)
		if !ok {
			continue
		}
		switch order := c.state.classify(e, c.cursor.Seq); order {
		case duplicate:
			c.counts.Duplicates++
		case late:
			c.counts.Late++
		default:
			// An event is its entity's whole state, so even one that skips a version is better than what is held.
			skipped = skipped || order == skipsVersion
			c.state.apply(e)
			step.Applied = append(step.Applied, e)
		}
	}
	c.cursor = event.Cursor{Epoch: c.session.welcome.Epoch, Seq: max(c.cursor.Seq, seq)}
	if c.session.snapshot != nil && c.session.snapshot.cursor.Seq <= c.cursor.Seq {
		c.session.snapshot = nil
	}
	if skipped {
		c.onGap(wire.TypeSnapshot, now, step)
	}
	return !skipped
}
