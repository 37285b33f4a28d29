package hub

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

const (
	maxSites = 5000
	// maxSiteBytes bounds the memory that one site can take.
	maxSiteBytes = 16 << 20

	streamCheckpoint = "hub/stream"
	siteCheckpoint   = "hub/site/"
)

// position is the last message taken from the stream. Stream tells it from an earlier stream of the same name.
type position struct {
	Stream string `json:"stream"`
	Seq    uint64 `json:"seq"`
}

// mirror decides what the relay holds. It knows no NATS, and runs ahead of the disk only inside a commit:
// after a failed one it is loaded afresh.
type mirror struct {
	options  Options
	position position
	sites    map[string]*site
	// now runs only while the hub is level with the stream, so that the hub's own outage silences no site.
	now time.Duration
}

func loadMirror(options Options) *mirror {
	r := options.Relay
	m := &mirror{options: options, sites: map[string]*site{}}
	_ = json.Unmarshal(r.Checkpoint(streamCheckpoint), &m.position) // with none, the hub starts afresh
	for _, record := range r.Snapshot().Events {
		s := m.site(SiteOf(record))
		e, err := record.Decode()
		if s == nil || err != nil {
			continue
		}
		if e.Type != siteStatus {
			s.account(e.Entity, len(e.Data))
			continue
		}
		s.shown = statusIn(record)
		s.version, s.maxRole = s.shown.Version, s.shown.MaxRole
		_ = json.Unmarshal(r.Checkpoint(siteCheckpoint+s.name), &s.cursor) // with none, it is resynchronised
		switch {
		case s.shown.State == devices.Online:
			s.currentUntil = options.SiteSilence
		case s.shown.State == devices.Offline:
			s.aliveUntil = 0
		case slices.Contains(s.shown.Reasons, reasonDuplicate):
			s.rivalUntil = options.SiteSilence
		}
	}
	return m
}

// site gives the site of that name, which is new if need be, or nil when the hub is full.
func (m *mirror) site(name string) *site {
	if m.sites[name] == nil && len(m.sites) < maxSites {
		grace := m.now + m.options.SiteSilence
		m.sites[name] = &site{name: name, sizes: map[string]int{}, heardAt: m.now, aliveUntil: grace, patientUntil: grace}
	}
	return m.sites[name]
}

// account notes an entity's size, which is 0 once it is gone.
func (s *site) account(entity string, size int) {
	if strings.HasPrefix(entity, event.DevicePrefix) {
		s.devices += min(size, 1) - min(s.sizes[entity], 1)
	}
	s.bytes += size - s.sizes[entity]
	if s.sizes[entity] = size; size == 0 {
		delete(s.sizes, entity)
	}
}

func (o Options) fits(devices, bytes int) bool {
	return devices <= o.MaxDevices && bytes <= maxSiteBytes
}

// doubt is for a hub that was away: anything may have happened since a site was last known to be current.
func (m *mirror) doubt() {
	for _, s := range m.sites {
		s.claim, s.doubted = nil, true
	}
}

// inDoubt reports whether a site is shown online on nothing but what it said before the hub was away.
func (m *mirror) inDoubt() bool {
	for _, s := range m.sites {
		if s.doubted && s.shown.State == devices.Online {
			return true
		}
	}
	return false
}

// outcome is what became of an entry.
type outcome int

const (
	applied outcome = iota
	duplicate
	skipped
)

// take applies an entry if it follows from the site's cursor.
func (m *mirror) take(stage relay.Stage, s *site, e entry) outcome {
	var result outcome
	before := s.cursor
	switch {
	case m.now < s.rivalUntil:
		s.pages = nil
		return skipped
	case e.Type == backhaul.Start:
		result = s.takeStart(e)
	case e.Type == backhaul.Events:
		result = m.takeEvents(stage, s, e)
	case e.Type == backhaul.Snapshot:
		result = m.takePage(stage, s, e)
	default:
		return skipped
	}
	if result != duplicate {
		s.lost = result == skipped
	}
	if result == applied {
		s.movedAt = m.now
	}
	if s.cursor != before {
		stage.Checkpoint(siteCheckpoint+s.name, backhaul.Encode(s.cursor))
	}
	return result
}

// takeStart carries the cursor into a new epoch, unless the site was restored to before it.
func (s *site) takeStart(e entry) outcome {
	if e.Epoch == s.cursor.Epoch {
		return duplicate
	}
	continues := func(end event.Cursor) bool { return end.Epoch == s.cursor.Epoch && end.Seq >= s.cursor.Seq }
	if s.pages = nil; !slices.ContainsFunc(e.Lineage, continues) || e.Seq > s.cursor.Seq {
		return skipped
	}
	s.cursor.Epoch = e.Epoch
	return applied
}

func (m *mirror) takeEvents(stage relay.Stage, s *site, e entry) outcome {
	held := s.cursor.Seq - e.Seq
	if e.Epoch != s.cursor.Epoch || held < 0 {
		return skipped
	}
	if held >= int64(len(e.changes)) {
		return duplicate
	}
	for _, change := range e.changes[held:] {
		old, devices := s.sizes[change.Entity], s.devices
		if old == 0 && change.Type == event.DeviceStatus {
			devices++
		}
		switch removes := event.Removes(change.Type); {
		case change.Entity == "" || removes && old == 0:
		case !removes && !m.options.fits(devices, s.bytes-old+len(change.Data)):
			s.tooLarge = true
			return skipped
		default:
			// A backlog goes into the history as it happened. settle veils it again before anyone takes it as current.
			s.put(stage, change)
		}
		s.cursor.Seq++
	}
	return applied
}

func (s *site) put(stage relay.Stage, change event.Event) {
	stage.Put(change)
	if event.Removes(change.Type) {
		s.account(change.Entity, 0)
		return
	}
	s.account(change.Entity, len(change.Data))
	if s.shown.State != devices.Online {
		if s.touched == nil {
			s.touched = map[string]bool{}
		}
		s.touched[change.Entity] = true
	}
}

// verdict gives the site's status now, and whether it is news.
func (m *mirror) verdict(s *site) (status Status, news bool) {
	state, reason, detail := s.judge(m.now, m.options.SiteSilence)
	status = Status{ID: s.name, Site: s.name, State: state, Detail: detail, Since: s.shown.Since, Version: s.version, MaxRole: s.maxRole}
	if reason != "" {
		status.Reasons = []string{reason}
	}
	if state != s.shown.State {
		status.Since = m.options.Relay.Now().UnixMilli()
	}
	return status, !reflect.DeepEqual(status, s.shown)
}

// settle publishes the site's status, and leaves its devices veiled unless it is online.
func (m *mirror) settle(stage relay.Stage, s *site) {
	entities := maps.Keys(s.touched)
	if status, news := m.verdict(s); news {
		if (status.State == devices.Online) != (s.shown.State == devices.Online) {
			entities = maps.Keys(s.sizes)
		}
		if status.State != s.shown.State || status.Detail != s.shown.Detail {
			m.options.Log.Info("site changed", "site", s.name, "state", status.State, "reasons", status.Reasons)
		}
		s.shown = status
		stage.Put(event.Event{Type: siteStatus, Entity: sitePrefix + s.name, Data: backhaul.Encode(status)})
	}
	for _, entity := range slices.Sorted(entities) {
		if held := stage.Data(entity); held != nil && strings.HasPrefix(entity, event.DevicePrefix) {
			if data := present(held, s.shown); !bytes.Equal(data, held) {
				stage.Put(event.Event{Type: event.DeviceStatus, Entity: entity, Data: data})
			}
		}
	}
	if s.touched = nil; m.now >= s.aliveUntil {
		s.pages = nil
	}
}

// forget removes a site and all that it had.
func (m *mirror) forget(stage relay.Stage, s *site) {
	s.removeAllBut(stage, nil)
	stage.Put(event.Event{Type: siteRemoved, Entity: sitePrefix + s.name, Data: backhaul.Encode(map[string]string{"id": s.name, "site": s.name})})
	stage.Checkpoint(siteCheckpoint+s.name, nil)
	delete(m.sites, s.name)
}
