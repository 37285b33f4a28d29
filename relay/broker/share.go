package broker

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"siterelay/relay/retry"
)

// A site's share, over all its connections. What it sends beyond that is not dropped, but waits in its own buffers.
const (
	bytesPerSecond = 256 << 10
	burstBytes     = 2 << 20
	// lineCost is what each message or other line counts beyond its size, which makes 128 a second at most.
	lineCost = 2 << 10
	// signInCost is what a new connection counts.
	signInCost = 32 << 10
	// maxLinks leaves room for a clone, which the hub must hear to tell of it, and for connections that died unnoticed.
	maxLinks = 4
	// slowedFor is how long a site counts as slowed after it last had to wait.
	slowedFor = 10 * time.Second
	// slowedLogInterval is the least time between two lines in the log about one site.
	slowedLogInterval = 10 * time.Minute
)

// share is what one site's connections have in common.
type share struct {
	pace *pacer
	// carrying counts the links that may still pass something on.
	carrying sync.WaitGroup

	// The Broker's mu guards the rest. links has the oldest first.
	links              []*link
	slowedAt, loggedAt time.Time
}

func (s *share) cutAll() {
	for _, l := range s.links {
		l.cut()
	}
}

func (b *Broker) shareOf(site string) *share {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.shares[site]
}

// attach counts a link as its site's, unless the password that it showed has ended meanwhile. The site's oldest link makes room.
func (b *Broker) attach(l *link, passwordHash string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	site := l.connect.User
	if b.roster.Sites[site].Password != passwordHash {
		return errNotAuthorized
	}
	s := b.shares[site]
	if s == nil {
		s = &share{pace: newPacer(bytesPerSecond, burstBytes)}
		b.shares[site] = s
	}
	if len(s.links) >= maxLinks {
		s.links[0].cut()
		s.links = slices.Delete(s.links, 0, 1)
	}
	s.links = append(s.links, l)
	s.carrying.Add(1)
	l.share = s
	return nil
}

func (b *Broker) detach(l *link) {
	b.mu.Lock()
	defer b.mu.Unlock()
	l.share.links = slices.DeleteFunc(l.share.links, func(other *link) bool { return other == l })
	l.share.carrying.Done()
}

// spend waits until a site's share has room for that many bytes.
func (b *Broker) spend(ctx context.Context, l *link, cost int) error {
	waited, err := l.share.pace.take(ctx, cost)
	if waited && b.noteSlowed(l.share) {
		b.log.Warn("a site sends more than its share, and is being slowed", "site", l.connect.User)
	}
	return err
}

func (b *Broker) noteSlowed(s *share) (worthLogging bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s.slowedAt = time.Now()
	if time.Since(s.loggedAt) < slowedLogInterval {
		return false
	}
	s.loggedAt = s.slowedAt
	return true
}

// Slowed reports whether a site has lately had to wait for its share.
func (b *Broker) Slowed(site string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.shares[site]
	return s != nil && time.Since(s.slowedAt) < slowedFor
}

// pacer is a rate limit whose callers wait in line. Only the first in line has booked anything, so those that give up delay nobody.
type pacer struct {
	turn    chan struct{}
	limiter *rate.Limiter
}

func newPacer(perSecond rate.Limit, burst int) *pacer {
	return &pacer{turn: make(chan struct{}, 1), limiter: rate.NewLimiter(perSecond, burst)}
}

// take waits for an amount, which must not be above the burst.
func (p *pacer) take(ctx context.Context, amount int) (waited bool, err error) {
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return false, ctx.Err()
	}
	defer func() { <-p.turn }()
	booking := p.limiter.ReserveN(time.Now(), amount)
	delay := booking.Delay()
	if delay > 0 {
		retry.Sleep(ctx, delay)
	}
	if ctx.Err() != nil {
		booking.Cancel()
	}
	return delay > 0, ctx.Err()
}
