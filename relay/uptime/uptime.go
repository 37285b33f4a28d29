// Package uptime works out from the log how each device spent a period.
//
// A device's events become its history (read.go, history.go). Its site's coverage becomes a schedule of unwatched,
// closed and open time, and the history counts only in the open parts (spans.go). Start at Source.Report.
package uptime

import (
	"cmp"
	"context"
	"slices"
	"time"

	"siterelay/relay"
	"siterelay/relay/calendar"
	"siterelay/relay/coverage"
	"siterelay/relay/event"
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
	// Unwatched is time in which the gateway did not run, the device did not exist or was not confirmed, or that the log no longer covers.
	Unwatched Bucket = "unwatched"
)

// Buckets lists every bucket, in the order of a report's columns.
func Buckets() []Bucket {
	return []Bucket{Online, Degraded, Offline, Unknown, Maintenance, Closed, Unwatched}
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
	// Site is set on a hub.
	Site string `json:"site,omitempty"`
}

// Group adds up the time that devices spent in it. Those with no group make the group "".
type Group struct {
	Group string `json:"group"`
	Totals
	// Site is set on a hub, where two sites' groups of one name stay apart.
	Site string `json:"site,omitempty"`
}

// Report has every device that exists or that existed in the period, by site, group and then id.
type Report struct {
	Period
	// Timezone names the zone whose days a period of days means.
	Timezone string   `json:"timezone,omitempty"`
	Devices  []Device `json:"devices"`
	Groups   []Group  `json:"groups"`
}

// HasSites reports whether it is a hub's.
func (r Report) HasSites() bool { return len(r.Groups) > 0 && r.Groups[0].Site != "" }

// Source is what the figures come from.
type Source struct {
	Relay *relay.Relay
	// Site gives what a hub knows of one of its sites. It is nil on a gateway.
	Site func(name string) coverage.Record
	// Include picks devices by id. Nil means all.
	Include func(id string) bool
	// Zone is the site's time zone, which the report names. Nil names none.
	Zone *time.Location
}

// Report reads the log from the period's start, so its cost grows with the events since then.
func (s Source) Report(ctx context.Context, p Period) (Report, error) {
	r := s.newReader(p)
	histories, err := r.allHistories(ctx)
	if err != nil {
		return Report{}, err
	}
	report := Report{Period: r.period, Devices: []Device{}, Groups: []Group{}}
	if s.Zone != nil {
		report.Timezone = calendar.ZoneName(s.Zone)
	}
	groups := map[siteGroup]*Group{}
	for _, h := range histories {
		if !h.belongsInReport(r.period) {
			continue
		}
		device := Device{ID: h.id, Name: h.name, Group: h.group, Site: event.SiteOfID(h.id)}
		for name, ms := range r.timeByGroup(h) {
			key := siteGroup{device.Site, name}
			if groups[key] == nil {
				groups[key] = &Group{Group: name, Site: device.Site}
			}
			device.add(ms)
			groups[key].add(ms)
		}
		report.Devices = append(report.Devices, device)
	}
	for _, group := range groups {
		report.Groups = append(report.Groups, *group)
	}
	report.sort()
	return report, nil
}

func (r Report) sort() {
	slices.SortFunc(r.Devices, func(a, b Device) int {
		return cmp.Or(cmp.Compare(a.Site, b.Site), cmp.Compare(a.Group, b.Group), cmp.Compare(a.ID, b.ID))
	})
	slices.SortFunc(r.Groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.Site, b.Site), cmp.Compare(a.Group, b.Group))
	})
}

// timeByGroup adds up a device's time for each group that it was in. Unwatched time goes to its present group.
func (r *reader) timeByGroup(h *history) map[string]map[Bucket]int64 {
	spent := map[string]map[Bucket]int64{h.group: {}}
	r.walk(h, func(span Span, group string) {
		if span.Bucket == Unwatched {
			group = h.group
		}
		if spent[group] == nil {
			spent[group] = map[Bucket]int64{}
		}
		spent[group][span.Bucket] += span.To - span.From
	})
	return spent
}

func (t *Totals) add(ms map[Bucket]int64) {
	if t.MS == nil {
		t.MS = map[Bucket]int64{}
	}
	for _, bucket := range Buckets() {
		t.MS[bucket] += ms[bucket]
	}
	up := t.MS[Online] + t.MS[Degraded]
	if counted := up + t.MS[Offline]; counted > 0 {
		t.Uptime = new(float64(up) / float64(counted))
	}
}

// Timeline is one device's period, without holes.
type Timeline struct {
	Period
	Spans []Span `json:"spans"`
}

// Timeline reads only that device's events. It is not found if the device never existed.
func (s Source) Timeline(ctx context.Context, id string, p Period) (timeline Timeline, found bool, err error) {
	r := s.newReader(p)
	h, err := r.oneHistory(ctx, id)
	if h == nil {
		return Timeline{}, false, err
	}
	spans := []Span{}
	r.walk(h, func(span Span, _ string) { spans = extend(spans, span.From, span.To, span.Bucket) })
	return Timeline{r.period, coarsen(spans, r.period)}, true, nil
}
