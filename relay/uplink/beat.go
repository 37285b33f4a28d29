package uplink

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"time"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/platform"
	"siterelay/relay/retry"
)

const (
	// minBeatGap keeps many hubs' pings from making many beats.
	minBeatGap = 20 * time.Millisecond
	// unconfirmedGap is how long after a change in the relay a new list of unconfirmed devices makes a beat.
	unconfirmedGap = 250 * time.Millisecond
	// lastBeatWait is how long a stopping gateway waits for its last beat to leave.
	lastBeatWait = 250 * time.Millisecond
	// maxUnconfirmedBytes leaves room in a beat for the grants.
	maxUnconfirmedBytes = 80 << 10
)

func (u *Uplink) sendBeats(ctx context.Context, link Link) {
	for ctx.Err() == nil {
		unconfirmed := u.options.Relay.Unconfirmed()
		u.sendBeat(link)
		retry.Sleep(ctx, minBeatGap)
		u.waitForNextBeat(ctx, unconfirmed)
	}
	last := u.newBeat()
	last.Stopping = true
	if err := link.Publish(u.subjects.Beat(u.options.Site), backhaul.Encode(last)); err == nil {
		_ = link.FlushTimeout(lastBeatWait) // If it is lost, the hub notices the silence instead.
	}
}

func (u *Uplink) requestBeat() {
	select {
	case u.beatWanted <- struct{}{}:
	default:
	}
}

// waitForNextBeat returns after the interval, at a request, or once the unconfirmed devices are no longer those that were sent.
func (u *Uplink) waitForNextBeat(ctx context.Context, sent *event.Unconfirmed) {
	ctx, cancel := context.WithTimeout(ctx, backhaul.BeatInterval)
	defer cancel()
	for {
		changed := u.options.Relay.Changed()
		if u.options.Relay.Unconfirmed() != sent {
			return
		}
		select {
		case <-changed:
		case <-u.beatWanted:
			return
		case <-ctx.Done():
			return
		}
		// A pause after each change, so that a busy relay wakes this loop seldom.
		select {
		case <-time.After(unconfirmedGap):
		case <-u.beatWanted:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (u *Uplink) sendBeat(link Link) {
	_ = link.Publish(u.subjects.Beat(u.options.Site), backhaul.Encode(u.newBeat())) // A lost beat is silence, which the hub reports.
}

func (u *Uplink) newBeat() backhaul.Beat {
	r := u.options.Relay
	beat := backhaul.Beat{
		Time:    r.Now().UnixMilli(),
		Version: u.options.Version,
		MaxRole: u.options.MaxRole,
		Grants:  u.grants.list(),
		Host:    u.host,
		Refused: u.storeRefused.Load(),

		TakesGroups:    true,
		TakesCommands:  true,
		HoursVersion:   r.HoursVersion(),
		ClockUntrusted: !r.ClockTrusted(),
	}
	for _, notice := range r.Notices() {
		switch {
		case notice.Stale && beat.StaleReason == "":
			beat.StaleReason = notice.Message
		case !notice.Stale && notice.Code != noticeCode && len(beat.Notices) < backhaul.MaxNotices:
			beat.Notices = append(beat.Notices, event.SiteNotice{Code: notice.Code, Message: notice.Message})
		}
	}
	if u.config != nil {
		beat.Config = u.config.Report()
	}
	beat.Unconfirmed, beat.AllUnconfirmed = listUnconfirmed(r)
	beat.Run, _ = r.CurrentSpan()
	// The head is read last, so that a hub that has reached it has every event that the rest depends on.
	beat.Head = r.Head()
	return beat
}

// listUnconfirmed groups the unconfirmed devices by the time since when they are so.
// If they would not fit a beat, it gives only the earliest such time.
func listUnconfirmed(r *relay.Relay) (bySince map[int64][]string, earliest int64) {
	bySince = map[int64][]string{}
	size := 0
	for _, id := range r.Unconfirmed().IDs {
		since := r.UnconfirmedSince(id)
		if since == 0 {
			continue // It has just been confirmed.
		}
		if earliest == 0 || since < earliest {
			earliest = since
		}
		if bySince[since] == nil {
			size += len(`"1767225600000":[],`)
		}
		size += len(id) + len(`"",`)
		bySince[since] = append(bySince[since], id)
	}
	if size > maxUnconfirmedBytes {
		return nil, earliest
	}
	return bySince, 0
}

// hostID stands for one data folder in one boot of one machine. It is "" on a system that does not name its boot.
func hostID(dir string) string {
	boot := platform.BootID()
	info, err := os.Stat(dir)
	if boot == "" || err != nil {
		return ""
	}
	folder := platform.FileIDOf(info)
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%s %d %d", boot, folder.Device, folder.Inode)))
}
