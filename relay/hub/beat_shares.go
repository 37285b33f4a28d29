package hub

import (
	"sync"
	"time"

	"golang.org/x/time/rate"

	"siterelay/relay/hub/internal/tracker"
)

// A site's share of the hub's reading of beats. An outside NATS limits nobody, and all sites' beats wait in one queue.
const (
	beatBytesPerSecond = 256 << 10
	beatBurstBytes     = 1 << 20
	// beatCost is what a beat counts beyond its size. That allows about 60 a second, and a gateway sends 50 at the very most.
	beatCost = 3 << 10
	// slowedFor is how long a site counts as slowed after a beat of its was dropped.
	slowedFor = 10 * time.Second
)

// beatShares is safe for concurrent use. Its zero value is ready.
type beatShares struct {
	mu     sync.Mutex
	bySite map[string]*beatShare
}

type beatShare struct {
	limiter   *rate.Limiter
	droppedAt time.Time
}

// take reports whether a beat of that size is within its site's share, and whether one has lately not been.
func (s *beatShares) take(site string, size int, now time.Time) (within, slowed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	share := s.bySite[site]
	if share == nil {
		// A server that checks no permissions lets any name through.
		if s.bySite == nil || len(s.bySite) >= 2*tracker.MaxSites {
			s.bySite = map[string]*beatShare{}
		}
		share = &beatShare{limiter: rate.NewLimiter(beatBytesPerSecond, beatBurstBytes)}
		s.bySite[site] = share
	}
	within = share.limiter.AllowN(now, beatCost+size)
	if !within {
		share.droppedAt = now
	}
	return within, now.Sub(share.droppedAt) < slowedFor
}
