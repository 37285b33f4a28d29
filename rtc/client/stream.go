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

func (c *Core) ask(kind string, now time.Duration, step *Step) {
	if c.state == nil {
		kind = wire.TypeSnapshot
	}
	c.requests++
	message := wire.Request{Type: kind, Req: json.Number(strconv.FormatInt(c.requests, 10)), Compress: c.Compress}
	message.Unconfirmed = c.unconfirmed.behind()
	if kind == wire.TypeReplay {
		message.Epoch, message.Seq = c.cursor.Epoch, new(c.cursor.Seq)
	}
	c.line.pending, c.line.snapshot = &request{kind: kind, req: message.Req, progressAt: now}, nil
	step.Send = append(step.Send, encode(message))
}

// askAgain ends the wait for a page that is not coming, because it was unreadable or lost.
func (c *Core) askAgain(now time.Duration, step *Step) {
	switch l := c.line; {
	case c.Silent(now):
	case l.pending != nil && now-l.pending.progressAt >= answerTimeout:
		c.ask(l.pending.kind, now, step)
	case l.pending == nil && l.snapshot != nil && now-l.snapshot.progressAt >= answerTimeout:
		c.ask(wire.TypeSnapshot, now, step)
	}
}

func (c *Core) onGap(remedy string, now time.Duration, step *Step) {
	c.counts.Gaps++
	c.ask(remedy, now, step)
}

// awaits reports whether a page with this req is to be read. One with none is the gateway's own idea.
// Any page shows that the gateway is at work: on a slow link an earlier request's take a while to drain.
func (l *line) awaits(req json.Number, now time.Duration) bool {
	if l.pending == nil {
		return true
	}
	l.pending.progressAt = now
	return req == "" || req == l.pending.req
}

func (c *Core) onSnapshot(page wire.Snapshot, now time.Duration, step *Step) {
	l := c.line
	if page.Epoch == "" || page.Seq < 0 || !l.awaits(page.Req, now) {
		return
	}
	l.acks.urgent = true
	at := event.Cursor{Epoch: page.Epoch, Seq: page.Seq}
	older := at.Epoch == c.cursor.Epoch && at.Seq < c.cursor.Seq
	if older && l.pending == nil {
		return
	}
	if page.Page == 0 {
		l.snapshot = &snapshot{cursor: at, state: newState()}
	}
	next := l.snapshot
	switch {
	case next == nil && l.pending == nil, next != nil && at == next.cursor && page.Page < next.nextPage:
		return // a repeat; if it is the rest of a snapshot whose start was lost, the next frame shows a gap
	case next == nil, at != next.cursor, page.Page != next.nextPage:
		c.onGap(wire.TypeSnapshot, now, step)
		return
	}
	next.nextPage, next.progressAt = page.Page+1, now
	for _, raw := range page.Events {
		if e, ok := decodeEvent(raw); ok {
			next.state.apply(e)
		}
	}
	if !page.Done {
		return
	}
	l.pending, l.snapshot = nil, nil
	if !older {
		c.state, c.cursor = next.state, at
		step.Applied, step.Snapshot = c.state.events(), cmp.Or(page.Reason, wire.Requested)
	}
}

func (c *Core) onReplay(page wire.ReplayResponse, now time.Duration, step *Step) {
	l := c.line
	if !l.awaits(page.Req, now) || c.state == nil || page.Seq < page.After {
		return
	}
	l.acks.urgent = true
	repeated := page.Seq <= c.cursor.Seq
	if !c.advance(page.After, page.Seq, page.Events, now, step) || l.pending == nil {
		return
	}
	whole := &l.pending.replay
	if page.Count > 0 && !repeated {
		if whole.Count == 0 {
			whole.From = page.From
		}
		whole.Count, whole.To = whole.Count+page.Count, page.To
	}
	if page.Done {
		step.Replayed, l.pending = whole, nil
	}
}

func (c *Core) onEvents(frame wire.Events, size int, now time.Duration, step *Step) {
	if c.line.pending != nil || frame.Seq < frame.After {
		return
	}
	c.line.acks.owe(len(frame.Events), size)
	c.advance(frame.After, frame.Seq, frame.Events, now, step)
}

// advance applies a frame and moves the cursor. If something is missing, it asks for it and reports false.
func (c *Core) advance(after, seq int64, events []json.RawMessage, now time.Duration, step *Step) bool {
	if after > c.cursor.Seq {
		c.onGap(wire.TypeReplay, now, step)
		return false
	}
	jumped := false
	for _, raw := range events {
		e, ok := decodeEvent(raw)
		if !ok {
			continue
		}
		switch verdict := c.state.judge(e, c.cursor.Seq); verdict {
		case duplicate:
			c.counts.Duplicates++
		case late:
			c.counts.Late++
		default:
			// An event is its entity's whole state, so even one that jumps is better than what is held.
			jumped = jumped || verdict == jumps
			c.state.apply(e)
			step.Applied = append(step.Applied, e)
		}
	}
	c.cursor = event.Cursor{Epoch: c.line.welcome.Epoch, Seq: max(c.cursor.Seq, seq)}
	if c.line.snapshot != nil && c.line.snapshot.cursor.Seq <= c.cursor.Seq {
		c.line.snapshot = nil
	}
	if jumped {
		c.onGap(wire.TypeSnapshot, now, step)
	}
	return !jumped
}
