package uplink

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"siterelay/relay"
	"siterelay/relay/internal/backhaul"
)

const (
	// minBeatGap keeps many hubs' pings from making many beats.
	minBeatGap = 20 * time.Millisecond
	// changeGap is how often a busy gateway looks whether a hub should hear of its unconfirmed devices.
	changeGap = 250 * time.Millisecond
	// lastBeatWait is how long a stopping gateway waits for its last beat to leave.
	lastBeatWait = 250 * time.Millisecond
	// maxListedBytes leaves room in a beat for the grants.
	maxListedBytes = 80 << 10
)

func (u *Uplink) beatOn(ctx context.Context, conn Link) {
	for ctx.Err() == nil {
		told := u.options.Relay.Unconfirmed()
		u.beat(conn)
		backhaul.Pause(ctx, minBeatGap)
		u.awaitBeat(ctx, told)
	}
	last := u.newBeat()
	last.Stopping = true
	if conn.Publish(u.subjects.Beat(u.options.Site), backhaul.Encode(last)) == nil {
		_ = conn.FlushTimeout(lastBeatWait) // without it, the hub waits for the silence
	}
}

// awaitBeat returns when the next beat is due: after the interval, a ping, or a change in what is unconfirmed.
func (u *Uplink) awaitBeat(ctx context.Context, told *relay.Unconfirmed) {
	due := time.After(backhaul.BeatInterval)
	var look <-chan time.Time
	for changed := u.options.Relay.Changed(); ; {
		if look == nil && u.options.Relay.Unconfirmed() != told {
			return
		}
		select {
		case <-changed:
			changed, look = nil, time.After(changeGap)
		case <-look:
			changed, look = u.options.Relay.Changed(), nil
		case <-u.pinged:
			return
		case <-due:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (u *Uplink) beat(conn Link) {
	_ = conn.Publish(u.subjects.Beat(u.options.Site), backhaul.Encode(u.newBeat())) // a lost beat is silence, which the hub reports
}

// newBeat reads the head last, so that a hub that has reached it knows all that the rest stands on.
func (u *Uplink) newBeat() backhaul.Beat {
	r := u.options.Relay
	beat := backhaul.Beat{
		Time: r.Now().UnixMilli(), Version: u.options.Version, MaxRole: u.options.MaxRole, Grants: u.visits.grants(),
		Host: u.host, Refused: u.refused.Load(),
	}
	for _, notice := range r.Notices() {
		switch {
		case notice.Stale && beat.Trouble == "":
			beat.Trouble = notice.Message
		case !notice.Stale && notice.Code != noticeUplink && len(beat.Notices) < backhaul.MaxNotices:
			beat.Notices = append(beat.Notices, backhaul.Notice{Code: notice.Code, Message: notice.Message})
		}
	}
	beat.Unconfirmed, beat.AllUnconfirmed = listUnconfirmed(r)
	beat.Run, _ = r.Run()
	beat.Head = r.Head()
	return beat
}

func listUnconfirmed(r *relay.Relay) (bySince map[int64][]string, all int64) {
	bySince = map[int64][]string{}
	var size int
	for _, id := range r.Unconfirmed().IDs {
		since := r.UnconfirmedSince(id)
		if since == 0 {
			continue
		}
		if bySince[since] == nil {
			size += len(`"1767225600000":[],`)
		}
		if all == 0 || since < all {
			all = since
		}
		bySince[since], size = append(bySince[since], id), size+len(id)+len(`"",`)
	}
	if size > maxListedBytes {
		return nil, all
	}
	return bySince, 0
}

// hostOf gives a Beat's Host, or "" on a system that does not name its boot.
func hostOf(dir string) string {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	var folder syscall.Stat_t
	if bootErr != nil || syscall.Stat(dir, &folder) != nil {
		return ""
	}
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, strings.TrimSpace(string(boot)), " ", folder.Dev, folder.Ino)))
}
