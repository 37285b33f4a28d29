package stream

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
)

type line interface {
	io.ReadWriteCloser
	SetDeadline(time.Time) error
}

// Conn is one probe's connection. After a failure it sends and receives nothing, so an exchange needs no
// error handling: it judges by what came. It traces what is sent, and leaves replies, which may be private, to the driver.
type Conn struct {
	// Timeout is the time that the whole exchange has.
	Timeout time.Duration
	// FirstContact is set unless the last probe got an answer. The device may have been replaced.
	FirstContact bool
	// Recheck is set now and then, for a driver to wait in full for the replies that it has stopped expecting.
	Recheck bool
	Serial  bool
	// Port is the TCP port.
	Port string

	ctx       context.Context
	line      line
	deadline  time.Time
	err       error
	bytesCame bool
	brief     bool // the device was silent last time
	// asked is when the query was sent that no byte has followed yet.
	asked time.Time
	// latency is the longest that the device has taken to begin a reply, also on earlier connections.
	latency time.Duration
	buffer  [1024]byte
}

// Context carries the probe's transcript.
func (c *Conn) Context() context.Context { return c.ctx }

// Send writes a query and traces it.
func (c *Conn) Send(query string) {
	if c.SendSecret(query) {
		probe.TraceBytes(c.ctx, "sent", []byte(query))
	}
}

// SendSecret writes a query without tracing it, and reports whether it went out.
func (c *Conn) SendSecret(query string) bool {
	if !c.arm(c.deadline) {
		return false
	}
	c.asked = time.Now()
	_, c.err = io.WriteString(c.line, query)
	return c.err == nil
}

// Read returns the next bytes, valid until the next call. It returns nil at until, or when the connection is over.
func (c *Conn) Read(until time.Time) []byte {
	if !c.arm(until) {
		return nil
	}
	n, err := c.line.Read(c.buffer[:])
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		c.err = err
		devices.Tracef(c.ctx, "connection ended: %v", err)
	}
	if n == 0 {
		return nil
	}
	if !c.asked.IsZero() {
		c.latency = max(c.latency, time.Since(c.asked))
	}
	c.bytesCame, c.asked = true, time.Time{}
	return c.buffer[:n]
}

// maxReply is far above any status reply, and ends an endless stream quickly.
const maxReply = 8 << 10

// Gather appends what arrives to reply until enough says so, wait is over, or reply is absurdly long.
func (c *Conn) Gather(reply []byte, wait time.Duration, enough func([]byte) bool) []byte {
	for until := time.Now().Add(wait); len(reply) < maxReply; {
		piece := c.Read(until)
		reply = append(reply, piece...)
		if piece == nil || enough(reply) {
			break
		}
	}
	return reply
}

// Unasked returns what the device says before any query: a greeting, or what another host left unread.
func (c *Conn) Unasked() []byte {
	return c.Gather(nil, min(30*time.Millisecond, c.Timeout/10), func([]byte) bool { return false })
}

// Patience is the wait for one of so many replies. A held connection can block the till, so the wait
// is a part of the time-out only: one second by default, if there are four replies.
func (c *Conn) Patience(replies int) time.Duration {
	whole := c.Timeout
	if c.brief && !c.bytesCame {
		whole = min(whole, max(briefTimeout, 10*c.latency))
	}
	return whole / time.Duration(replies+1)
}

// briefTimeout stands for the time-out while a device that was silent stays so, unless it is known to need more.
const briefTimeout = 600 * time.Millisecond

// Glance is the wait for a reply that did not come last time. It allows for a slow device, whose reply would
// otherwise be missed from then on.
func (c *Conn) Glance() time.Duration { return max(300*time.Millisecond, 2*c.latency) }

// NoReply is the reading when nothing valid came.
func (c *Conn) NoReply() devices.Reading { return probe.NoReply(c.ctx, c.err, c.bytesCame) }

func (c *Conn) arm(until time.Time) bool {
	if until.After(c.deadline) {
		until = c.deadline
	}
	// ctx is looked at last, or the new deadline could undo a cancellation.
	return c.err == nil && c.line.SetDeadline(until) == nil && c.ctx.Err() == nil
}
