package hub

import (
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
	"siterelay/relay/tokens"
)

const (
	maxSites = 5000
	// maxSiteBytes bounds the memory that one site can take.
	maxSiteBytes = 16 << 20

	streamCheckpoint = "hub/stream"
	siteCheckpoint   = "hub/site/"

	// progressInterval is how much of a quiet site's watched time a crash of the hub can put in doubt.
	progressInterval = 10 * time.Minute
)

// position is the last message taken from the stream. Stream tells it from an earlier stream of the same name.
type position struct {
	Stream string `json:"stream"`
	Seq    uint64 `json:"seq"`
	// Held gives the first message of each site that was read and not yet taken.
	Held map[string]uint64 `json:"held,omitempty"`
}

// next is the first message that the hub still needs.
func (p position) next() uint64 {
	first := p.Seq + 1
	for _, held := range p.Held {
		first = min(first, held)
	}
	return first
}

// mirror decides what the relay holds. It knows no NATS, and runs ahead of the disk only inside a commit:
// after a failed one it is loaded afresh.
type mirror struct {
	options  Options
	position position
	sites    map[string]*site
	// now runs only while the hub is level with the stream, so that the hub's own outage silences no site.
	now time.Duration
	// progressStoredAt is when every site's progress was last stored.
	progressStoredAt time.Duration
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
		s.version, s.maxRole, s.notices = s.shown.Version, tokens.Role(s.shown.MaxRole), s.shown.Notices
		_ = json.Unmarshal(r.Checkpoint(siteCheckpoint+s.name), &s.progress) // with none, it is resynchronised
		s.stored, s.inherited = s.progress, s.Epoch != "" && s.Known == 0
		switch {
		case s.shown.State == devices.Online:
			s.currentUntil, s.ownerUntil = options.SiteSilence, options.ownerLease()
		case s.shown.State == devices.Offline:
			s.aliveUntil = 0
		case slices.Contains(s.shown.Reasons, reasonDuplicate):
			s.rivalUntil = options.SiteSilence
		}
	}
	// After a failed commit the relay still lists what the last mirror put there.
	for _, id := range r.Unconfirmed().IDs {
		if s := m.sites[event.SiteOfID(id)]; s != nil {
			s.unconfirmed.shown[id] = r.UnconfirmedSince(id)
		}
	}
	return m
}

func (m *mirror) wall() int64 { return m.options.Relay.Now().UnixMilli() }

// site gives the site of that name, which is new if need be, or nil when the hub is full.
func (m *mirror) site(name string) *site {
	if m.sites[name] == nil && len(m.sites) < maxSites {
		grace := m.now + m.options.SiteSilence
		m.sites[name] = &site{name: name, sizes: map[string]int{}, heardAt: m.now, aliveUntil: grace, patientUntil: grace}
		m.sites[name].unconfirmed.shown = map[string]int64{}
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
	epoch := s.Epoch
	m.adoptCoverage(stage, s)
	switch {
	case m.now < s.rivalUntil:
		s.pages = nil
		return skipped
	case s.isNewcomer(e.Epoch, e.Host, m.now):
		m.hold(s, e)
		return skipped
	case e.Type == backhaul.Covered:
		m.takeCoverage(stage, s, e)
		return applied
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
		s.movedAt, s.closed = m.now, nil
	}
	if s.Epoch != epoch {
		s.unconfirmed.lapse(m.wall())
	}
	return result
}

// takeStart carries the cursor into a new epoch, unless the site was restored to before it.
func (s *site) takeStart(e entry) outcome {
	if e.Epoch == s.Epoch {
		return duplicate
	}
	continues := func(end event.Cursor) bool { return end.Epoch == s.Epoch && end.Seq >= s.Seq }
	if s.pages = nil; !slices.ContainsFunc(e.Lineage, continues) || e.Seq > s.Seq {
		return skipped
	}
	s.Epoch, s.Host = e.Epoch, e.Host
	return applied
}

func (m *mirror) takeEvents(stage relay.Stage, s *site, e entry) outcome {
	held := s.Seq - e.Seq
	if e.Epoch != s.Epoch || held < 0 {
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
			// A backlog goes into the history as it happened. If the site is not online, the same commit masks it again.
			change = s.timeNew(change, m.wall())
			s.Known = max(s.Known, change.At)
			s.put(stage, change)
		}
		s.Seq++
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
	state, reason, detail := s.judge(m.now)
	status = Status{ID: s.name, Site: s.name, State: state, Detail: detail, Since: s.shown.Since, Version: s.version, MaxRole: string(s.maxRole)}
	if reason != "" {
		status.Reasons = []string{reason}
	}
	if state != s.shown.State || !slices.Equal(status.Reasons, s.shown.Reasons) {
		status.Since = m.wall()
	}
	switch {
	case state != devices.Offline:
		status.Notices = s.notices
	case s.closed == nil:
		status.Expected = s.shown.Expected
	default:
		status.Expected = allClosed(s.closed, m.wall())
	}
	return status, !reflect.DeepEqual(status, s.shown)
}

// needsCommit reports whether settle would change anything.
func (m *mirror) needsCommit(s *site) bool {
	_, news := m.verdict(s)
	return news || s.unconfirmed.dirty || s.spanFrom != 0 || s.inherited || s.newcomerIsDue(m.now) || s.progressIsDue()
}

func (s *site) progressIsDue() bool {
	return s.progress != s.stored && (s.Cursor != s.stored.Cursor || s.RunEpoch != s.stored.RunEpoch || s.stopping ||
		s.Offset != s.stored.Offset || s.UnconfirmedFrom != s.stored.UnconfirmedFrom)
}

// settle publishes the site's status, and leaves its devices masked unless it is online.
func (m *mirror) settle(stage relay.Stage, s *site) {
	m.adoptCoverage(stage, s)
	m.admitNewcomer(stage, s)
	m.advance(s)
	s.startSpan(stage)
	entities := maps.Keys(s.touched)
	if status, news := m.verdict(s); news {
		if (status.State == devices.Online) != (s.shown.State == devices.Online) || status.Expected != s.shown.Expected {
			entities = maps.Keys(s.sizes)
		}
		if status.State != s.shown.State || status.Detail != s.shown.Detail {
			m.options.Log.Info("site changed", "site", s.name, "state", status.State, "reasons", status.Reasons)
		}
		s.shown = status
		stage.Put(event.Event{Type: siteStatus, Entity: sitePrefix + s.name, Data: backhaul.Encode(status)})
	}
	s.presentAll(stage, entities)
	s.showUnconfirmed(stage)
	s.touched = nil
	if m.now >= s.aliveUntil {
		s.pages = nil
	}
	s.storeProgress(stage)
}

func (s *site) storeProgress(stage relay.Stage) {
	if s.progress != s.stored {
		stage.Checkpoint(siteCheckpoint+s.name, backhaul.Encode(s.progress))
		s.stored = s.progress
	}
}

// forget removes a site and all that it had.
func (m *mirror) forget(stage relay.Stage, s *site) {
	s.removeAllBut(stage, nil, 0)
	stage.Put(event.Event{Type: siteRemoved, Entity: sitePrefix + s.name, Data: backhaul.Encode(map[string]string{"id": s.name, "site": s.name})})
	stage.Checkpoint(siteCheckpoint+s.name, nil)
	stage.Checkpoint(coverageCheckpoint+s.name, nil)
	delete(m.sites, s.name)
}
