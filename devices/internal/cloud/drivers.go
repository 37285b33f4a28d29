package cloud

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/web"
)

const (
	// PageSize is the most terminals that Stripe and Square put on a page.
	PageSize = 100
	// maxPages is 10,000 terminals, as many as a gateway holds.
	maxPages = 100
	// failureLasts is how long after a failure the cloud is left alone, and other devices are told of it.
	failureLasts = 30 * time.Second
	// pageLasts is how long a page is news. The poller brings the other devices at once.
	pageLasts = 10 * time.Second
)

// paced spares a cloud in trouble the poller's quick retries.
type paced struct{}

func (paced) RetryAfter() time.Duration { return failureLasts }

// Single returns a driver for an API that has no list: it gets path on every probe.
func (a *Account) Single(path string, judge func(context.Context, []byte) devices.Reading) devices.Driver {
	return single{account: a, path: path, judge: judge}
}

type single struct {
	paced
	account *Account
	path    string
	judge   func(context.Context, []byte) devices.Reading
}

func (s single) Probe(ctx context.Context) devices.Reading {
	body, failed := s.account.get(ctx, s.path, nil)
	if failed != nil {
		return *failed
	}
	return s.judge(ctx, body)
}

// List describes a vendor's paged list of terminals.
type List struct {
	Path string
	// Cursor and Location name the parameters that pick a later page, and one shop's terminals.
	Cursor, Location string
	// Parse gives a page's readings by id, and the next page's cursor if there is one.
	Parse func(body []byte) (readings map[string]devices.Reading, next string, err error)
}

// LocationOption is the option that OpenListed reads, beside the vendor's.
func LocationOption() devices.Option {
	return devices.Option{Name: "location", Help: "list only this location's terminals, which saves requests on a large account"}
}

// OpenListed returns a driver that finds its terminal in a list which it shares with the account's other drivers.
// Each takes one reading from a pass, and the first to come back for another starts the next pass, which calls the
// others. So the account is asked as often as its most frequent device is, and every reading is fresh.
func (v *Vendor) OpenListed(list List, target devices.Target) (devices.Driver, error) {
	id := strings.TrimSuffix(target.Address, "/")
	if !ValidID(id) {
		return nil, errors.New("the terminal's id must be 1 to 128 letters, digits or any of :._-")
	}
	query := url.Values{"limit": {strconv.Itoa(PageSize)}}
	if location := target.Options["location"]; ValidID(location) {
		query.Set(list.Location, location)
	} else if location != "" {
		return nil, errors.New("option location must be a location's id, not its name")
	}
	account, err := v.Account(target.Options)
	if err != nil {
		return nil, err
	}
	return &listed{account: account, list: list, query: query, id: id}, nil
}

type listed struct {
	paced
	account *Account
	list    List
	query   url.Values
	id      string
	// last is the pass that the last probe met, and served whether it got its reading from it.
	last   *round
	served bool
	// late is set when the last probe ran out of time.
	late bool
}

// round is one pass over a list. It goes only as far as some device needs.
type round struct {
	superseded chan struct{}
	readings   map[string]entry
	pages      int
	next       string
	// end, once no more pages will come, is the reading of every terminal that was not on one.
	end *entry
}

// entry is what a pass says of a terminal, until that is no longer news.
type entry struct {
	reading devices.Reading
	expires time.Time
}

func (l *listed) Probe(ctx context.Context) devices.Reading {
	for {
		if reading := l.takeTurn(ctx); reading != nil {
			l.late = ctx.Err() != nil
			return *reading
		}
	}
}

// takeTurn gives the terminal's reading, or reads one more page and gives nil. Between pages, others get theirs.
func (l *listed) takeTurn(ctx context.Context) *devices.Reading {
	select {
	case l.account.turn <- struct{}{}:
		defer func() { <-l.account.turn }()
	case <-ctx.Done():
		l.last = nil
		return new(noReply(ctx, &web.Failure{Err: ctx.Err()}))
	}
	r := l.currentRound()
	l.last, l.served = r, false
	if _, found := r.find(l.id); !found {
		failed := l.readPage(ctx, r)
		switch {
		case failed == nil:
		// A pause, a cancelled probe or one that ran out of time in a long list does not end the pass. The next goes on from here.
		case l.account.paused(), errors.Is(ctx.Err(), context.Canceled), ctx.Err() != nil && r.pages > 0:
			return failed
		default:
			r.end = &entry{*failed, time.Now().Add(failureLasts)}
		}
	}
	e, found := r.find(l.id)
	if !found {
		return nil
	}
	l.served = true
	devices.Tracef(ctx, "the list holds %d terminals on %d pages read", len(r.readings), r.pages)
	reading := e.reading
	reading.Reasons, reading.Info, reading.Levels = slices.Clone(reading.Reasons), maps.Clone(reading.Info), maps.Clone(reading.Levels)
	return &reading
}

// Superseded implements devices.Sharing.
func (l *listed) Superseded() <-chan struct{} {
	if l.last == nil {
		return nil
	}
	return l.last.superseded
}

func (l *listed) currentRound() *round {
	key := l.query.Encode()
	r := l.account.rounds[key]
	if r != nil && l.canUse(r) {
		return r
	}
	if r != nil {
		close(r.superseded)
	}
	r = &round{superseded: make(chan struct{}), readings: map[string]entry{}}
	l.account.rounds[key] = r
	return r
}

func (l *listed) canUse(r *round) bool {
	if r == l.last && l.served {
		return false
	}
	// A pass that has yet to come to this terminal goes on, however old, since its page will be fresh.
	e, found := r.find(l.id)
	if l.late {
		// Its page may have come just after it gave up. A new pass for that could keep a long list from ever ending.
		e.expires = e.expires.Add(failureLasts)
	}
	return !found || time.Now().Before(e.expires)
}

func (r *round) find(id string) (entry, bool) {
	e, found := r.readings[id]
	if !found && r.end != nil {
		return *r.end, true
	}
	return e, found
}

func (l *listed) readPage(ctx context.Context, r *round) (failed *devices.Reading) {
	query := maps.Clone(l.query)
	if r.pages > 0 {
		query.Set(l.list.Cursor, r.next)
	}
	body, failed := l.account.get(ctx, l.list.Path, query)
	if failed != nil {
		return failed
	}
	readings, next, err := l.list.Parse(body)
	if err != nil {
		devices.Tracef(ctx, "the body is not a list of terminals")
		return new(probe.BadReply())
	}
	expires := time.Now().Add(pageLasts)
	for id, reading := range readings {
		r.readings[id] = entry{reading, expires}
	}
	r.pages++
	switch {
	case next == "":
		r.end = &entry{notListed(), expires}
	case next == r.next, r.pages == maxPages, len(r.readings) > maxPages*PageSize:
		r.end = &entry{probe.One(devices.Unknown, devices.ReasonStatusUnavailable, "The account's list does not end. Narrow it with option location."), expires}
	}
	r.next = next
	return nil
}
