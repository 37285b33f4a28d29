package relay

import (
	"fmt"
	"time"
)

const (
	noticeClash = "device_clash"
	// clashWindow is how soon, in milliseconds, a sender must come back to count as a second one, and how long that shows.
	clashWindow = int64(10 * time.Minute / time.Millisecond)
)

// sender is one run of one program that reports.
type sender struct {
	token string
	boot  uint64
}

// senders is who last reported a device, and who did before.
type senders struct {
	last, before sender
	// changed is when last took over, on the monotonic clock.
	changed int64
}

// clash is the device that the notice names, until a time on the monotonic clock.
type clash struct {
	device string
	until  int64
}

// noteSender warns when two senders take turns on one id, since its state is then neither's.
// A sender that restarts or is replaced is no clash: the earlier one never speaks again.
func (t *txn) noteSender(p *Report) {
	now := sender{token: p.Sender}
	if p.Boot != nil {
		now.boot = digest("", *p.Boot)
	}
	known, heard := t.r.writer.senders[p.Device]
	if heard && known.last == now {
		return
	}
	next := senders{last: now, before: now, changed: t.now.mono}
	if heard {
		next.before = known.last
	}
	t.r.writer.senders[p.Device] = next
	if !heard || known.before != now || t.now.mono-known.changed > clashWindow {
		return
	}
	// One device at a time is named, in the same words, or the notice would change with every report.
	named := &t.r.writer.clash
	if named.device != p.Device && t.now.mono < named.until {
		return
	}
	*named = clash{p.Device, t.now.mono + clashWindow}
	tokens := fmt.Sprintf("the tokens %q and %q", min(known.last.token, now.token), max(known.last.token, now.token))
	if known.last.token == now.token {
		tokens = fmt.Sprintf("the token %q", now.token)
	}
	t.r.notices.setUntil(Notice{Code: noticeClash, Message: fmt.Sprintf(
		"Two senders report the device %s, with %s, so its state may be either's. Give each device an id of its own.", p.Device, tokens,
	)}, named.until)
}
