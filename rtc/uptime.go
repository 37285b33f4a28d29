package rtc

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"time"

	"siterelay/relay/event"
	"siterelay/relay/uptime"
	"siterelay/rtc/api"
)

const (
	// How far back each route looks unless it is told.
	defaultUptimePeriod = 30 * 24 * time.Hour
	defaultSpansPeriod  = 24 * time.Hour
	// uptimeWait is how long a report waits for those before it.
	uptimeWait = 30 * time.Second
)

func (s *Server) getUptime(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	format := cmp.Or(r.URL.Query().Get("format"), "json")
	if format != "json" && format != "csv" {
		return api.Invalid("format must be json or csv")
	}
	site, err := s.siteParameter(r, caller)
	if err != nil {
		return err
	}
	period, err := s.uptimePeriod(r, site)
	if err != nil {
		return err
	}
	source := s.uptimeSource(r.Context(), caller, site, period)
	report, err := s.reportInSlot(r.Context(), source, period)
	if err != nil {
		return unlessClientLeft(r, err)
	}
	if format == "json" {
		return api.WriteJSON(w, report)
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="uptime.csv"`)
	_ = report.WriteCSV(w) // a client that has gone cannot be told
	return nil
}

func (s *Server) getSpans(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	period, err := s.periodOfTimes(r, defaultSpansPeriod)
	if err != nil {
		return err
	}
	id := r.PathValue("id")
	if !caller.MaySeeDevice(id) {
		return noSuchDevice(id)
	}
	source := s.uptimeSource(r.Context(), caller, event.SiteOfID(id), period)
	timeline, found, err := source.Timeline(r.Context(), id, period)
	if err != nil {
		return unlessClientLeft(r, err)
	}
	if !found {
		return noSuchDevice(id)
	}
	return api.WriteJSON(w, timeline)
}

// uptimePeriod reads first_day and last_day as the site's own days, or else from and to.
func (s *Server) uptimePeriod(r *http.Request, site string) (uptime.Period, error) {
	query := r.URL.Query()
	if !query.Has("first_day") && !query.Has("last_day") {
		return s.periodOfTimes(r, defaultUptimePeriod)
	}
	if query.Has("from") || query.Has("to") {
		return uptime.Period{}, api.Invalid("give first_day and last_day, or from and to, but not both")
	}
	period, err := uptime.Days(query.Get("first_day"), query.Get("last_day"), s.sites.Zone(site))
	if err != nil {
		return uptime.Period{}, api.Invalid("%v", err)
	}
	return period, nil
}

// periodOfTimes reads from and to.
func (s *Server) periodOfTimes(r *http.Request, defaultLength time.Duration) (uptime.Period, error) {
	to, toErr := api.QueryNumber(r, "to", s.options.Relay.Now().UnixMilli(), math.MaxInt64)
	from, fromErr := api.QueryNumber(r, "from", max(0, to-defaultLength.Milliseconds()), to)
	return uptime.Period{From: from, To: to}, cmp.Or(toErr, fromErr)
}

// uptimeSource covers the devices that the caller may see: one site's, or all if site is "".
func (s *Server) uptimeSource(ctx context.Context, caller api.Caller, site string, period uptime.Period) uptime.Source {
	source := s.sites.UptimeSource(ctx, site, period)
	source.Include = func(id string) bool {
		return caller.MaySeeDevice(id) && (site == "" || event.SiteOfID(id) == site)
	}
	return source
}

// reportInSlot works out a report once no other is being worked out.
func (s *Server) reportInSlot(ctx context.Context, source uptime.Source, period uptime.Period) (uptime.Report, error) {
	select {
	case s.uptimeSlot <- struct{}{}:
		defer func() { <-s.uptimeSlot }()
		return source.Report(ctx, period)
	case <-time.After(uptimeWait):
	case <-ctx.Done():
	}
	return uptime.Report{}, api.Refuse(http.StatusServiceUnavailable, "busy", "other reports are being worked out; try again")
}

// unlessClientLeft keeps a closed tab from being logged as our failure.
func unlessClientLeft(r *http.Request, err error) error {
	select {
	case <-r.Context().Done():
		return nil
	default:
		return err
	}
}
