package rules

import (
	"sync"

	"siterelay/relay/internal/clock"
)

// LastSeen remembers when each device last answered or reported. It lives in memory alone, to spare the SD card.
// It is safe for concurrent use, and the zero value is ready.
type LastSeen struct {
	mu   sync.Mutex
	byID map[string]seenTimes
}

type seenTimes struct {
	// at is for people. Zero is not since the start.
	at clock.Wall
	// quietSince is for the limit on silence. Zero is the start.
	quietSince clock.Mono
}

// Record notes that a device was heard from.
func (l *LastSeen) Record(id string, now clock.Moment) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.set(id, seenTimes{at: now.Wall, quietSince: now.Mono})
}

// resetQuiet counts a device's silence from now, although it was not heard from.
func (l *LastSeen) resetQuiet(id string, now clock.Mono) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.set(id, seenTimes{at: l.byID[id].at, quietSince: now})
}

// set is for a caller that holds mu.
func (l *LastSeen) set(id string, times seenTimes) {
	if l.byID == nil {
		l.byID = map[string]seenTimes{}
	}
	l.byID[id] = times
}

// At gives when a device was last heard from, or 0 if not since the start.
func (l *LastSeen) At(id string) clock.Wall {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byID[id].at
}

func (l *LastSeen) quietSince(id string) clock.Mono {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byID[id].quietSince
}

func (l *LastSeen) forget(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.byID, id)
}
