package rtc

import (
	"sync"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"siterelay/relay"
)

// What may be in progress at once. A token that sends more waits for its own limits, where it delays nobody else.
const (
	maxBytesPerToken   = 4 << 20
	maxReportsPerToken = 2 * relay.MaxReports
	maxBytesInAll      = 32 << 20
)

// reportLimits shares the writer between the tokens that report.
type reportLimits struct {
	perSecond int
	bytes     *semaphore.Weighted

	mu sync.Mutex
	// byHash has an entry for each token that has reported. Only an admin makes tokens, which bounds it.
	byHash map[string]*tokenLimits
}

type tokenLimits struct {
	rate    *rate.Limiter
	bytes   *semaphore.Weighted
	reports *semaphore.Weighted
}

func newReportLimits(perSecond int) *reportLimits {
	return &reportLimits{perSecond: perSecond, bytes: semaphore.NewWeighted(maxBytesInAll), byHash: map[string]*tokenLimits{}}
}

func (l *reportLimits) forToken(hash string) *tokenLimits {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byHash[hash] == nil {
		l.byHash[hash] = &tokenLimits{
			rate:    rate.NewLimiter(rate.Limit(l.perSecond), max(l.perSecond, relay.MaxReports)),
			bytes:   semaphore.NewWeighted(maxBytesPerToken),
			reports: semaphore.NewWeighted(maxReportsPerToken),
		}
	}
	return l.byHash[hash]
}
