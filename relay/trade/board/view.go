package board

import (
	"slices"

	"siterelay/relay/trade"
)

// refresh brings the View up to the present. The caller holds mu.
func (b *Board) refresh() {
	// Notices come before the log: the relay lists its devices as unconfirmed before it stops being stale.
	stale := b.options.Relay.IsStale()
	b.follow()
	now := b.now()
	b.setStale(stale, now)
	if redate := b.steps.note(now); redate {
		b.redate(now)
	}
	if b.options.Hub == nil {
		b.site("") // Its config may have needs before it has a device.
	}
	b.updateTerms(now)
	if changed := b.updateRows(now); changed {
		b.publish()
	}
	for _, g := range b.dirty {
		b.dropIfUnused(g)
	}
	b.dirty = nil
}

func (b *Board) setStale(stale bool, now int64) {
	if stale == (b.staleSince != 0) {
		return
	}
	b.staleSince = 0
	if stale {
		b.staleSince = max(now, 1)
	}
	for _, s := range b.sites {
		s.markAllUndated()
	}
}

// updateRows makes the row of each dirty group again. Whole sites come last, since their rows tell of their groups'.
func (b *Board) updateRows(now int64) (changed bool) {
	for _, g := range b.dirty {
		if !g.isWhole() {
			changed = g.updateRow(now) || changed
		}
	}
	for _, g := range b.dirty {
		if g.isWhole() {
			changed = g.updateRow(now) || changed
		}
	}
	return changed
}

func (g *group) updateRow(now int64) (changed bool) {
	g.dirty = false
	g.judge(0)
	before := g.row
	g.row = g.presentRow(now)
	g.moved = trade.CompareRows(&before, &g.row) != 0
	changed = !trade.EqualRows(&before, &g.row)
	if changed && !g.isWhole() {
		g.site.noteRow(g)
	}
	return changed
}

func (g *group) presentRow(now int64) trade.Row {
	if g.verdict == "" || g.site.isForgotten() {
		return trade.Row{}
	}
	j := g.judgement(g.situation())
	since := g.date(j, now)
	return j.row(since, g.site.troubledRows)
}

// noteRow follows a change of a named group's row, which the whole site's may tell of.
func (s *site) noteRow(g *group) {
	if s.troubled[g] || isTroubled(g.row.Verdict) {
		s.whole.markDirty()
	}
	delete(s.troubled, g)
	if isTroubled(g.row.Verdict) {
		s.troubled[g] = true
	}
}

func isTroubled(verdict trade.Verdict) bool { return verdict == trade.No || verdict == trade.Unknown }

func (s *site) troubledRows(yield func(*trade.Row) bool) {
	for g := range s.troubled {
		if !yield(&g.row) {
			return
		}
	}
}

func (b *Board) dropIfUnused(g *group) {
	s := g.site
	if g.isUnused() {
		delete(s.groups, g.key)
	}
	if s.isForgotten() && len(s.whole.members) == 0 {
		delete(b.sites, s.name)
	}
}

func (b *Board) publish() {
	b.reorder()
	rows := make([]trade.Row, len(b.shown))
	for i, g := range b.shown {
		rows[i] = g.row
	}
	b.view = &View{Version: b.view.Version + 1, Seq: b.seq, Rows: rows}
	close(b.changed)
	b.changed = make(chan struct{})
}

// reorder sorts only the groups that have moved, and merges them with the rest.
func (b *Board) reorder() {
	rest := slices.DeleteFunc(b.shown, func(g *group) bool { return g.moved })
	var moved []*group
	for _, g := range b.dirty {
		if g.moved && g.row.Verdict != "" {
			moved = append(moved, g)
		}
		g.moved = false
	}
	compare := func(x, y *group) int { return trade.CompareRows(&x.row, &y.row) }
	slices.SortFunc(moved, compare)
	b.shown = make([]*group, 0, len(rest)+len(moved))
	for _, g := range moved {
		i, _ := slices.BinarySearchFunc(rest, g, compare)
		b.shown = append(b.shown, rest[:i]...)
		b.shown = append(b.shown, g)
		rest = rest[i:]
	}
	b.shown = append(b.shown, rest...)
}
