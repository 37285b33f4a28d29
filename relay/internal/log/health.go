package log

import (
	"errors"
	"fmt"
	"time"

	"siterelay/relay/internal/clock"
)

// stuckAfter is how long the writer may go without finishing a cycle.
const stuckAfter = 5 * time.Second

// ErrStuck is the cause that Progress gives.
var ErrStuck = errors.New("no write has finished for 5 s")

// Health is nil while changes can be stored, and otherwise the cause.
func (r *Reader) Health() error {
	if err := r.Progress(); err != nil {
		return err
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.shownErr
}

// Progress is nil unless the writer is stuck. It is for a watchdog, so it leaves out a full disk, which a restart would not mend.
func (r *Reader) Progress() error {
	lastCycle := clock.Mono(r.lastCycle.Load())
	if r.clock.Mono().Sub(lastCycle) > stuckAfter {
		return fmt.Errorf("%w: %w", ErrUnavailable, ErrStuck)
	}
	return nil
}
