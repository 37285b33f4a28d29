package tracker

import (
	"iter"
	"maps"
	"slices"
)

// Batch gathers what has arrived from any number of sites, so that they share one commit.
type Batch struct {
	tracker *Tracker
	sites   map[string]*Site
	entries []Entry
}

// Outcomes counts a batch's entries by what became of them.
type Outcomes struct {
	Applied int64
	// Repeats held nothing new.
	Repeats int64
	// Skipped entries did not follow from their site's cursor, or have to wait.
	Skipped int64
}

// NewBatch gives an empty batch.
func (t *Tracker) NewBatch() *Batch {
	return &Batch{tracker: t, sites: map[string]*Site{}}
}

// AddAllSites has the commit look at every site, for what time alone has changed.
func (b *Batch) AddAllSites() { maps.Copy(b.sites, b.tracker.sites) }

// AddBeat takes a beat. otherGateway is set if the site's beat before it had another epoch.
// It fails only when the hub has no room for a new site.
func (b *Batch) AddBeat(beat Beat) (otherGateway bool, err error) {
	s, err := b.tracker.ensureSite(beat.Site)
	if err != nil {
		return false, err
	}
	b.sites[s.name] = s
	otherGateway = s.identity.isOtherGateway(beat.Head.Epoch)
	s.receiveBeat(beat)
	return otherGateway && !s.isDuplicate(), nil
}

// AddEntry keeps an entry for the commit. It fails only when the hub has no room for a new site.
func (b *Batch) AddEntry(e Entry) error {
	s, err := b.tracker.ensureSite(e.Site)
	if err != nil {
		return err
	}
	b.sites[s.name] = s
	b.entries = append(b.entries, e)
	return nil
}

// Commit applies the entries, and publishes what has changed of the batch's sites.
// With nothing to change it does not touch the Store, so beats cost no write.
func (b *Batch) Commit() (Outcomes, error) {
	var changed []*Site
	for _, name := range slices.Sorted(maps.Keys(b.sites)) {
		s := b.sites[name]
		s.updateLiveness()
		if len(b.entries) > 0 || s.needsCommit() {
			changed = append(changed, s)
		}
	}
	var outcomes Outcomes
	if len(changed) == 0 {
		return outcomes, nil
	}
	err := b.tracker.commit(func(tx Tx) {
		for _, e := range b.entries {
			result := b.sites[e.Site].applyEntry(tx, e)
			outcomes.count(result)
		}
		for _, s := range changed {
			s.publish(tx)
		}
	})
	return outcomes, err
}

// Sites gives those that the batch concerns.
func (b *Batch) Sites() iter.Seq[*Site] { return maps.Values(b.sites) }

func (o *Outcomes) count(result outcome) {
	switch result {
	case applied:
		o.Applied++
	case repeat:
		o.Repeats++
	case skipped:
		o.Skipped++
	}
}
