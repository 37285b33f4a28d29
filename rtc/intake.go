package rtc

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"siterelay/relay"
	"siterelay/rtc/wire"
)

const (
	maxReportsBody = 1 << 20
	// What may be in hand at once. A token that sends more waits in its own line, where it delays nobody else.
	tokenBytes   = 4 << 20
	tokenReports = 2 * relay.MaxReports
	allBytes     = 32 << 20
	// minRequestBytes stands for a request's fixed cost.
	minRequestBytes = 8 << 10
	// storeTimeout is how long a request may wait for its turn and for the disk.
	storeTimeout = 15 * time.Second
)

// intake shares the writer between the tokens that report.
type intake struct {
	perSecond int
	bytes     *semaphore.Weighted

	mu    sync.Mutex
	lanes map[string]*lane
}

type lane struct {
	rate           *rate.Limiter
	bytes, reports *semaphore.Weighted
}

func newIntake(perSecond int) *intake {
	return &intake{perSecond: perSecond, bytes: semaphore.NewWeighted(allBytes), lanes: map[string]*lane{}}
}

// lane keeps one for each token that has reported, and only an admin makes tokens.
func (in *intake) lane(hash string) *lane {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.lanes[hash] == nil {
		in.lanes[hash] = &lane{
			rate:  rate.NewLimiter(rate.Limit(in.perSecond), max(in.perSecond, relay.MaxReports)),
			bytes: semaphore.NewWeighted(tokenBytes), reports: semaphore.NewWeighted(tokenReports),
		}
	}
	return in.lanes[hash]
}

var errBusy = &Refusal{http.StatusTooManyRequests, wire.RateLimited, "too many reports are waiting: send these again"}

func (s *Server) postReports(w http.ResponseWriter, r *http.Request, caller Caller) error {
	weight := max(r.ContentLength, minRequestBytes)
	if r.ContentLength < 0 {
		weight = maxReportsBody
	} else if weight > maxReportsBody {
		return tooLarge("the body is over 1 MiB")
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	lane := s.intake.lane(caller.Hash)
	for _, room := range []*semaphore.Weighted{lane.bytes, s.intake.bytes} {
		if room.Acquire(ctx, weight) != nil {
			return errBusy
		}
		defer room.Release(weight)
	}
	body, err := readBody(w, r, maxReportsBody)
	if err != nil {
		return err
	}
	reports, err := parseReports(body, caller)
	if err != nil {
		return err
	}
	if !lane.rate.AllowN(time.Now(), max(1, len(reports))) {
		return Refuse(http.StatusTooManyRequests, wire.RateLimited,
			"this token sends over %d reports a second (limits.reports_per_second)", s.intake.perSecond)
	}
	if lane.reports.Acquire(ctx, int64(len(reports))) != nil {
		return errBusy
	}
	outcomes, err := s.options.Relay.Report(ctx, reports)
	if lane.reports.Release(int64(len(reports))); err != nil {
		return err
	}
	for i, outcome := range outcomes {
		s.reports.WithLabelValues(outcome.Result).Inc()
		if !caller.MayReport(reports[i].Device) {
			outcomes[i].Version, outcomes[i].Seq = 0, 0
		}
	}
	reply := struct {
		Results []relay.Outcome `json:"results"`
		Error   *wire.Error     `json:"error,omitempty"`
	}{Results: outcomes}
	// A script that sends one report looks only at the status.
	if relay.IsLoneReport(body) && outcomes[0].Result == relay.Rejected {
		reply.Error = &wire.Error{Code: relay.Invalid, Message: outcomes[0].Error}
		return writeStatus(w, http.StatusUnprocessableEntity, reply)
	}
	return WriteJSON(w, reply)
}

func parseReports(body []byte, caller Caller) ([]relay.Report, error) {
	reports, err := relay.ParseReports(body)
	if errors.Is(err, relay.ErrTooManyReports) {
		return nil, tooLarge("%v", err)
	}
	if err != nil {
		return nil, invalid("%v", err)
	}
	for i := range reports {
		reports[i].Sender = caller.Name
		if p := &reports[i]; p.Refused == nil && !caller.MayReport(p.Device) {
			p.Refused = fmt.Errorf("this token may not report that device, only %q", caller.Devices)
		}
	}
	return reports, nil
}
