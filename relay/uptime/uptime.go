// Package uptime works out from the log how each device spent a period.
package uptime

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"siterelay/relay"
)

// Bucket is one way to spend time: a device's state, Closed or Unwatched.
type Bucket string

// Each millisecond is in exactly one bucket. Unwatched comes before Closed, and Closed before any state.
const (
	Online      Bucket = "online"
	Degraded    Bucket = "degraded"
	Offline     Bucket = "offline"
	Unknown     Bucket = "unknown"
	Maintenance Bucket = "maintenance"
	Closed      Bucket = "closed"
	// Unwatched is time in which the gateway did not run, the device did not exist, or that the log no longer covers.
	Unwatched Bucket = "unwatched"
)

// Buckets lists every bucket, in the order of a report's columns.
func Buckets() []Bucket {
	return []Bucket{Online, Degraded, Offline, Unknown, Maintenance, Closed, Unwatched}
}

// Period is From up to To, in Unix milliseconds.
type Period struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// Span is a stretch of time in one bucket.
type Span struct {
	Period
	Bucket Bucket `json:"bucket"`
}

// Totals is how a device or group spent a period.
type Totals struct {
	// Uptime is the time online or degraded, as a share of that and the time offline. It is nil if there was neither.
	Uptime *float64         `json:"uptime"`
	MS     map[Bucket]int64 `json:"ms"`
}

// Device is one row of a Report.
type Device struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Group string `json:"group"`
	Totals
}

// Group adds up its devices. Those with no group make the group "".
type Group struct {
	Group string `json:"group"`
	Totals
}

// Report has every device that exists or that existed in the period, by group and then id.
type Report struct {
	Period
	Devices []Device `json:"devices"`
	Groups  []Group  `json:"groups"`
}

// Source is what the figures come from.
type Source struct {
	Relay *relay.Relay
	// Closed lists, in order, each start and end of a group's closed time between two moments. Nil means never.
	Closed func(group string, from, to time.Time) [][2]time.Time
	// Include picks devices by id. Nil means all.
	Include func(id string) bool
}

// past cuts off the part of a period that has not happened.
func (s Source) past(p Period) Period {
	p.To = min(p.To, s.Relay.Now().UnixMilli())
	p.From = min(p.From, p.To)
	return p
}

// Report reads the log from the period's start, so its cost grows with the events since then.
func (s Source) Report(ctx context.Context, p Period) (Report, error) {
	p = s.past(p)
	lives, err := s.allLives(ctx, p)
	if err != nil {
		return Report{}, err
	}
	report := Report{Period: p, Devices: []Device{}, Groups: []Group{}}
	watched := s.watched(p)
	var frame []Span
	for _, l := range slices.SortedFunc(maps.Values(lives), func(a, b *life) int {
		return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.id, b.id))
	}) {
		if !l.existedIn(p) || s.Include != nil && !s.Include(l.id) {
			continue
		}
		if n := len(report.Groups); n == 0 || report.Groups[n-1].Group != l.group {
			report.Groups = append(report.Groups, Group{Group: l.group})
			frame = s.frame(p, watched, l.group)
		}
		ms := map[Bucket]int64{}
		for _, span := range l.fill(frame) {
			ms[span.Bucket] += span.To - span.From
		}
		device := Device{ID: l.id, Name: l.name, Group: l.group}
		device.add(ms)
		report.Groups[len(report.Groups)-1].add(ms)
		report.Devices = append(report.Devices, device)
	}
	return report, nil
}

func (t *Totals) add(ms map[Bucket]int64) {
	if t.MS == nil {
		t.MS = map[Bucket]int64{}
	}
	for _, bucket := range Buckets() {
		t.MS[bucket] += ms[bucket]
	}
	if up := t.MS[Online] + t.MS[Degraded]; up+t.MS[Offline] > 0 {
		t.Uptime = new(float64(up) / float64(up+t.MS[Offline]))
	}
}

// Timeline is one device's period, without holes.
type Timeline struct {
	Period
	Spans []Span `json:"spans"`
}

// Timeline reads only that device's events. It is not found if the device never existed.
func (s Source) Timeline(ctx context.Context, id string, p Period) (timeline Timeline, found bool, err error) {
	p = s.past(p)
	l, err := s.oneLife(ctx, id, p)
	if l == nil || s.Include != nil && !s.Include(id) {
		return Timeline{}, false, err
	}
	return Timeline{p, coarsen(l.fill(s.frame(p, s.watched(p), l.group)), p)}, true, nil
}
