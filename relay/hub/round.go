package hub

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay"
	"siterelay/relay/internal/backhaul"
)

type arrival struct {
	site *site
	entry
}

// round commits a beat or a message with all others that are waiting.
func (f *follower) round(beat *heard, message jetstream.Msg) (err error) {
	concerned := map[string]*site{}
	if beat != nil {
		f.hear(*beat, concerned)
	}
	for range len(f.beats) {
		f.hear(<-f.beats, concerned)
	}
	var arrivals []arrival
	for size, waiting := 0, len(f.messages); message != nil && err == nil; waiting-- {
		arrivals, err = f.read(message, arrivals)
		if size, message = size+len(message.Data()), nil; waiting > 0 && size < pullBytes/2 {
			message = <-f.messages
		}
	}
	return errors.Join(err, f.commit(arrivals, concerned))
}

func (f *follower) hear(beat heard, concerned map[string]*site) {
	s := f.mirror.site(beat.site)
	if s == nil {
		f.complain(beat.site, fmt.Errorf("the hub already has %d sites", maxSites))
		return
	}
	// If the earlier gateway is still there, it answers too.
	concerned[s.name] = s
	if f.mirror.hear(s, beat) {
		f.tell(f.subjects.To(s.name), backhaul.Order{Type: backhaul.Ping})
	}
}

func (f *follower) read(message jetstream.Msg, arrivals []arrival) ([]arrival, error) {
	meta, err := message.Metadata()
	if err != nil || meta.Sequence.Consumer != f.taken+1 {
		return arrivals, errLost
	}
	seq := meta.Sequence.Stream
	f.taken, f.takenAt, f.mirror.position.Seq = f.taken+1, time.Now(), max(seq, f.mirror.position.Seq)
	name, valid := backhaul.SiteOf(message.Subject())
	if first, held := f.reread.Held[name]; seq <= f.reread.Seq && (!held || seq < first) {
		return arrivals, nil
	}
	e, err := parseEntry(name, message.Data())
	e.streamSeq = seq
	if !valid || err != nil || f.mirror.site(name) == nil {
		f.counts.invalid.Add(1)
		f.complain(name, errMalformed)
		return arrivals, nil //nolint:nilerr // one site's fault must not stop the others
	}
	return append(arrivals, arrival{f.mirror.site(name), e}), nil
}

// commit applies what arrived and settles the sites concerned. With nothing to change, it touches no disk.
func (f *follower) commit(arrivals []arrival, concerned map[string]*site) error {
	m := f.mirror
	var unsettled []*site
	for _, a := range arrivals {
		concerned[a.site.name] = a.site
	}
	for _, name := range slices.Sorted(maps.Keys(concerned)) {
		m.advance(concerned[name])
		if m.needsCommit(concerned[name]) || len(arrivals) > 0 {
			unsettled = append(unsettled, concerned[name])
		}
	}
	if len(unsettled) > 0 {
		err := f.store(func(stage relay.Stage) {
			for _, a := range arrivals {
				f.counts.taken[m.take(stage, a.site, a.entry)].Add(1)
			}
			for _, s := range unsettled {
				m.settle(stage, s)
			}
		})
		if err != nil {
			return err
		}
	}
	for _, s := range concerned {
		f.reaches.set(s)
	}
	// A hub that is catching up may find the snapshot that it wants further on.
	if !f.level {
		return nil
	}
	for _, s := range concerned {
		f.instruct(s)
	}
	if !f.up.Load() && !m.inDoubt() {
		f.show("")
	}
	return nil
}

func (f *follower) store(change func(relay.Stage)) error {
	err := f.options.Relay.Mirror(func(stage relay.Stage) {
		change(stage)
		f.mirror.position.Held = f.mirror.heldFrom()
		if position := backhaul.Encode(f.mirror.position); !bytes.Equal(position, stage.Stored(streamCheckpoint)) {
			stage.Checkpoint(streamCheckpoint, position)
		}
	})
	if err != nil {
		f.mirror = nil
	}
	return err
}

func (f *follower) instruct(s *site) {
	order := s.order(f.mirror.now, f.options.SiteSilence)
	switch order {
	case "":
		return
	case backhaul.Resync:
		f.counts.resyncs.Add(1)
		f.options.Log.Info("asking for a snapshot", "site", s.name)
	case backhaul.Rival:
		f.tell(f.subjects.To(s.name), backhaul.Order{Type: backhaul.Ping})
	}
	f.tell(f.subjects.To(s.name), backhaul.Order{Type: order})
}

// checked moves the mirror's clock on, if the hub has kept up since the last check.
func (f *follower) checked(result check) error {
	if result.err != nil {
		return fmt.Errorf("check the stream: %w", result.err)
	}
	now, last := time.Now(), f.checkedAt
	f.checkedAt = now
	f.awakeAt.Store(f.mirror.wall())
	// Being level means having all that NATS had at the check before, or at this one.
	level := f.taken >= result.total || !last.IsZero() && f.taken >= f.owed
	if level || last.IsZero() {
		f.owed, f.owedAt = result.total, now
	}
	switch {
	case level:
	case now.Sub(f.owedAt) < behindAfter:
		return nil
	case now.Sub(f.takenAt) >= behindAfter && len(f.messages) == 0:
		return errLost
	default:
		f.level = false
		f.show(catchingUp)
		return nil
	}
	// A hub that was itself held up has not heard what the sites said meanwhile.
	if !last.IsZero() {
		f.mirror.now += min(now.Sub(last), f.options.SiteSilence/5)
	}
	concerned := maps.Clone(f.mirror.sites)
	for range len(f.beats) {
		f.hear(<-f.beats, concerned)
	}
	if !f.level || now.Sub(last) >= behindAfter {
		f.level = true
		f.mirror.doubt()
		f.show(catchingUp)
		f.tell(f.subjects.All(), backhaul.Order{Type: backhaul.Ping})
	}
	f.showRefusals()
	if err := f.commit(nil, concerned); err != nil {
		return err
	}
	return f.storeAllProgress()
}

// storeAllProgress takes one commit for all quiet sites, however many they are.
func (f *follower) storeAllProgress() error {
	m := f.mirror
	if m.now-m.progressStoredAt < progressInterval {
		return nil
	}
	m.progressStoredAt = m.now
	return f.store(func(stage relay.Stage) {
		for _, s := range m.sites {
			s.storeProgress(stage)
		}
	})
}
