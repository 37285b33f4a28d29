package rollout

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/retry"
)

const (
	// A step that has changed nothing is taken again after firstRetry, and then ever more seldom.
	firstRetry = 3 * time.Second
	maxRetry   = time.Minute
	// A site gets stepBurst steps at once and then one every stepGap, however often its report changes.
	stepBurst = 20
	stepGap   = 2 * time.Second
)

// Chain is the hub, as far as a Rollout needs it. A simulation may stand in for it.
type Chain interface {
	// Ask sends an order to a site and waits for the answer, for a few seconds at most.
	Ask(ctx context.Context, site string, order backhaul.ConfigOrder) (backhaul.Piece, error)
	// Sites gives every site of the hub, by name.
	Sites() []Site
	// Reconsider has Status and Advance called for every site. It waits for that if it can be done soon.
	Reconsider()
}

// Site is a site as the hub last heard of it.
type Site struct {
	Name              string
	Online, NotJoined bool
	// Duplicate is set while two gateways use the name.
	Duplicate bool
	// Report is nil if it has not opted in.
	Report *backhaul.ConfigReport
}

// Rollout is safe for concurrent use.
type Rollout struct {
	dir    string
	chain  Chain
	log    *slog.Logger
	copies *copies

	// changing is held through each change of the catalog. mu is never held during I/O.
	changing sync.Mutex
	mu       sync.Mutex
	catalog  *catalog
	sites    map[string]*siteState
	closed   bool

	couriers sync.WaitGroup
	// small counts the transfers of one piece, and large the bytes of the others. So long ones never hold up short ones.
	small, large *semaphore.Weighted
}

// siteState is in memory only.
type siteState struct {
	// wanted follows from catalog, and decision from facts. They are kept, since every beat asks for them.
	catalog  *catalog
	wanted   map[string]*version
	facts    facts
	decision decision

	// attempt is the last step taken, which was so that many times in a row. cancel is set while it is under way.
	attempt  attempt
	attempts int
	retryAt  time.Time
	cancel   context.CancelFunc
	limiter  *rate.Limiter
	// notKept is why the hub could not store the site's own config, or "".
	notKept string
}

// attempt differs whenever a step deserves to be taken at once.
type attempt struct {
	action     action
	of, epoch  string
	generation int64
}

// Open reads the hub's data folder. It writes nothing there until there is something to keep.
func Open(dir string, chain Chain, log *slog.Logger) (*Rollout, error) {
	loaded, err := loadCatalog(dir, log)
	if err != nil {
		return nil, fmt.Errorf("read the sites' config files: %w", err)
	}
	kept, err := openCopies(dir, log)
	if err != nil {
		return nil, fmt.Errorf("read the copies of the sites' own configs: %w", err)
	}
	return &Rollout{
		dir:     dir,
		chain:   chain,
		log:     log,
		copies:  kept,
		catalog: loaded,
		sites:   map[string]*siteState{},
		small:   semaphore.NewWeighted(maxSmallTransfers),
		large:   semaphore.NewWeighted(maxLargeTransferBytes),
	}, nil
}

// Close ends the transfers, and waits for them.
func (r *Rollout) Close() {
	r.mu.Lock()
	r.closed = true
	for _, s := range r.sites {
		s.stop()
	}
	r.mu.Unlock()
	r.couriers.Wait()
}

func (s *siteState) stop() {
	if s != nil && s.cancel != nil {
		s.cancel()
	}
}

// stateOf needs mu. It brings the site's decision up to date.
func (r *Rollout) stateOf(site string, report *backhaul.ConfigReport) *siteState {
	s := r.sites[site]
	if s == nil {
		s = &siteState{limiter: rate.NewLimiter(rate.Every(stepGap), stepBurst)}
		r.sites[site] = s
	}
	if s.catalog != r.catalog {
		s.catalog = r.catalog
		s.wanted = r.catalog.wantedAt(site)
	}
	if now := (facts{r.catalog, report, r.copies.info(site)}); now != s.facts {
		s.facts = now
		s.decision = decide(s.wanted, now)
	}
	return s
}

// Status gives a site's state. It does no I/O, and is quick if the report is the same pointer as before.
func (r *Rollout) Status(site Site) event.SiteConfig {
	switch {
	case site.Report == nil:
		return decide(nil, facts{}).status
	case site.Duplicate:
		return pending(whyDuplicate)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.stateOf(site.Name, site.Report)
	status := s.decision.status
	if s.decision.action == fetchOwn && s.notKept != "" && status.Error == "" {
		status.Error = whyNotKept + s.notKept
	}
	return status
}

// Advance starts a site's next step if one is due, and does not wait for it. epoch names the gateway that sent the report.
// It is empty unless that gateway is there and alone has the site's name, which ends a transfer that is under way.
func (r *Rollout) Advance(site, epoch string, report *backhaul.ConfigReport) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if epoch == "" || report == nil || r.closed {
		r.sites[site].stop()
		return
	}
	s := r.stateOf(site, report)
	next := attempt{s.decision.action, s.decision.of, epoch, report.Generation}
	if s.cancel != nil {
		// A change of the generation alone does not make a transfer useless.
		if next.of != s.attempt.of || next.epoch != s.attempt.epoch {
			s.cancel()
		}
		return
	}
	if next != s.attempt {
		s.attempt = next
		s.attempts = 0
		s.retryAt = time.Time{}
	}
	if next.action == none || time.Now().Before(s.retryAt) || !s.limiter.Allow() {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	c := courier{Rollout: r, site: site, epoch: epoch, facts: s.facts, step: s.decision}
	r.couriers.Go(func() { r.finish(site, s, c.run(ctx)) })
}

// finish starts the wait before the same step is taken again. Only the site's next report says whether it worked.
func (r *Rollout) finish(site string, s *siteState, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.cancel()
	s.cancel = nil
	s.attempts++
	s.retryAt = time.Now().Add(retry.Backoff{First: firstRetry, Max: maxRetry, Jitter: 0.2}.Wait(s.attempts))

	notKept := whyNotStored(err)
	if notKept != "" && notKept != s.notKept {
		r.log.Warn("a site's own config cannot be kept", "site", site, "error", err)
	} else if err != nil {
		r.log.Debug("a transfer of config did not finish", "site", site, "error", err)
	}
	s.notKept = notKept
}

// Forget deletes the copy of a site's own config.
func (r *Rollout) Forget(site string) error {
	r.mu.Lock()
	r.sites[site].stop()
	delete(r.sites, site)
	r.mu.Unlock()
	if err := r.copies.remove(site); err != nil {
		return fmt.Errorf("delete the copy of the site's config: %w", err)
	}
	return nil
}
