// Package retry says how long to wait before trying again, and waits.
package retry

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

// Backoff is a wait that doubles with each failure in a row.
type Backoff struct {
	// First is the wait after one failure, and Max the longest wait.
	First, Max time.Duration
	// Jitter is the largest share of a wait that is taken off at random, so that many clients do not retry in step.
	// Zero takes nothing off.
	Jitter float64
}

// Wait gives the wait after this many failures in a row, counted from 1.
func (b Backoff) Wait(failures int) time.Duration {
	wait := b.First
	for n := 1; n < failures && wait < b.Max; n++ {
		wait *= 2
	}
	wait = min(wait, b.Max)
	return wait - time.Duration(rand.Float64()*b.Jitter*float64(wait))
}

// Sleep waits for d, or until ctx ends. It reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// After gives the wait that a reply's Retry-After asks for, or else zero. The caller should cap it.
// A date is counted from the reply's own Date, since a gateway's clock may be years out.
func After(reply http.Header) time.Duration {
	value := reply.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	sent, err := http.ParseTime(reply.Get("Date"))
	if err != nil {
		sent = time.Now()
	}
	return max(until.Sub(sent), 0)
}
