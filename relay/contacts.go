package relay

import "sync"

// contacts remembers when each device last answered. It lives in memory alone, to spare the SD card.
type contacts struct {
	mu   sync.Mutex
	byID map[string]contact
}

type contact struct {
	// seen is on the wall clock, for people.
	seen int64
	// quietSince is on the monotonic clock, for silence. Zero is the gateway's start.
	quietSince int64
}

// Seen notes that a polled device answered, whether or not its reading changed.
func (r *Relay) Seen(id string) {
	r.contacts.heard(id, moment{mono: r.clock.mono(), wall: r.Now().UnixMilli()})
}

func (c *contacts) heard(id string, now moment) {
	c.change(id, func(known *contact) { *known = contact{seen: now.wall, quietSince: now.mono} })
}

func (c *contacts) restartSilence(id string, now moment) {
	c.change(id, func(known *contact) { known.quietSince = now.mono })
}

func (c *contacts) change(id string, apply func(*contact)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byID == nil {
		c.byID = map[string]contact{}
	}
	known := c.byID[id]
	apply(&known)
	c.byID[id] = known
}

func (c *contacts) get(id string) contact {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byID[id]
}

func (c *contacts) forget(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byID, id)
}
