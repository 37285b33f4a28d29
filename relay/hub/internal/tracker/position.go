package tracker

// Position is how far the hub has read the stream, which all sites share.
type Position struct {
	// Stream tells the stream from an earlier one of the same name.
	Stream string `json:"stream"`
	// Seq is the last message that was read.
	Seq uint64 `json:"seq"`
	// Held gives, by site, the first message that waits in a takeover. Those are in memory only, so they are read again.
	Held map[string]uint64 `json:"held,omitempty"`
}

// FirstNeeded gives the message at which reading has to resume.
func (p Position) FirstNeeded() uint64 {
	first := p.Seq + 1
	for _, held := range p.Held {
		first = min(first, held)
	}
	return first
}

// Needs reports whether a site's message is still to be applied.
func (p Position) Needs(site string, seq uint64) bool {
	firstHeld, holding := p.Held[site]
	return seq > p.Seq || holding && seq >= firstHeld
}

// Position gives how far the stream has been read.
func (t *Tracker) Position() Position { return t.position }

// MarkRead moves the position on. The next commit stores it.
func (t *Tracker) MarkRead(seq uint64) { t.position.Seq = max(t.position.Seq, seq) }

// DropHeld forgets the entries that wait in takeovers, for a reader that is about to read them again.
func (t *Tracker) DropHeld() {
	for name := range t.position.Held {
		if s := t.sites[name]; s != nil {
			s.identity.takeover = nil
		}
	}
}

// SkipTo passes over all messages of a stream that is new to the hub, since replaying them would raise old alerts.
// Each of the stream's sites that the hub has not met is added, and will be asked for a snapshot.
func (t *Tracker) SkipTo(end Position, sites []string) {
	t.position = end
	for _, name := range sites {
		if _, known := t.sites[name]; known {
			continue
		}
		if s, err := t.ensureSite(name); err == nil {
			s.input.gap = true
		}
	}
}

// firstHeldMessages gives Position.Held as it is now.
func (t *Tracker) firstHeldMessages() map[string]uint64 {
	first := map[string]uint64{}
	for name, s := range t.sites {
		if held := s.identity.takeover; held != nil && len(held.entries) > 0 {
			first[name] = held.entries[0].StreamSeq
		}
	}
	return first
}
