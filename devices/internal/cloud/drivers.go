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
	// MaxAge is how long one pass over the list serves the devices that have not seen it yet.
	MaxAge time.Duration
	// Parse gives a page's readings by id, and the next page's cursor if there is one.
	Parse func(body []byte) (readings map[string]devices.Reading, next string, err error)
}

// LocationOption is the option that OpenListed reads, beside the vendor's.
func LocationOption() devices.Option {
	return devices.Option{Name: "location", Help: "list only this location's terminals, which saves requests on a large account"}
}

// OpenListed returns a driver that finds its terminal in a list which it shares with the account's other drivers.
// Each takes one reading from a pass, and the first to come back for another starts the next pass. So the account
// is asked as often as its most frequent device is, and no device's reading is older than its previous probe.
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
	seen    *round
}

// round is one pass over a list. It goes only as far as some device needs.
type round struct {
	expires  time.Time
	readings map[string]devices.Reading
	pages    int
	next     string
	// end, once no more pages will come, is the reading of every terminal that was not on one.
	end *devices.Reading
}

func (l *listed) Probe(ctx context.Context) devices.Reading {
	select {
	case l.account.turn <- struct{}{}:
		defer func() { <-l.account.turn }()
	case <-ctx.Done():
		return noReply(ctx, &web.Failure{Err: ctx.Err()})
	}
	r := l.currentRound()
	for {
		reading, found := r.readings[l.id]
		if !found && r.end != nil {
			reading, found = *r.end, true
		}
		if found {
			l.seen = r
			devices.Tracef(ctx, "the list holds %d terminals on %d pages read", len(r.readings), r.pages)
			reading.Reasons, reading.Info, reading.Levels = slices.Clone(reading.Reasons), maps.Clone(reading.Info), maps.Clone(reading.Levels)
			return reading
		}
		failed := l.readPage(ctx, r)
		if failed == nil {
			continue
		}
		// A pause, a cancelled probe or one that ran out of time in a long list does not end the pass. The next goes on from here.
		if l.account.paused() || errors.Is(ctx.Err(), context.Canceled) || (ctx.Err() != nil && r.pages > 0) {
			return *failed
		}
		r.end = failed
		if soon := time.Now().Add(failureLasts); soon.Before(r.expires) {
			r.expires = soon
		}
	}
}

func (l *listed) currentRound() *round {
	key := l.query.Encode()
	r := l.account.rounds[key]
	if r == nil || r == l.seen || !time.Now().Before(r.expires) {
		r = &round{expires: time.Now().Add(l.list.MaxAge), readings: map[string]devices.Reading{}}
		l.account.rounds[key] = r
	}
	return r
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
	maps.Copy(r.readings, readings)
	r.pages++
	switch {
	case next == "":
		r.end = new(notListed())
	case next == r.next, r.pages == maxPages, len(r.readings) > maxPages*PageSize:
		r.end = new(probe.One(devices.Unknown, devices.ReasonStatusUnavailable, "The account's list does not end. Narrow it with option location."))
	}
	r.next = next
	return nil
}
