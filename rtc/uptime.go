package rtc

import (
	"cmp"
	"math"
	"net/http"
	"time"

	"siterelay/relay/event"
	"siterelay/relay/tokens"
	"siterelay/relay/uptime"
)

// reportWait is how long a report waits for the one before it.
const reportWait = 30 * time.Second

type uptimeRoutes struct{ server *Server }

func (s *Server) addUptimeRoutes() {
	u := uptimeRoutes{s}
	s.Handle("GET /v1/uptime", tokens.Viewer, u.getReport)
	s.Handle("GET /v1/devices/{id}/spans", tokens.Viewer, u.getSpans)
}

// source gives the figures of the devices that the caller may see: one site's, or all if site is "".
func (u uptimeRoutes) source(r *http.Request, caller Caller, site string, period uptime.Period) uptime.Source {
	s := u.server
	source := uptime.Source{Relay: s.options.Relay, Zone: u.zone(site)}
	if s.options.Hub != nil {
		s.options.Hub.Refresh(r.Context(), site, period.To)
		source.Site = s.options.Hub.Coverage
		source.Include = func(id string) bool { return s.seesDevice(caller, id) && (site == "" || event.SiteOfID(id) == site) }
	}
	return source
}

func (u uptimeRoutes) period(r *http.Request, usual time.Duration) (uptime.Period, error) {
	to, toErr := number(r, "to", u.server.options.Relay.Now().UnixMilli(), math.MaxInt64)
	from, fromErr := number(r, "from", max(0, to-usual.Milliseconds()), to)
	return uptime.Period{From: from, To: to}, cmp.Or(toErr, fromErr)
}

func (u uptimeRoutes) zone(site string) *time.Location {
	zone := time.Local
	if u.server.options.Zone != nil {
		zone = u.server.options.Zone()
	}
	if site != "" && u.server.options.Hub != nil {
		return u.server.options.Hub.Coverage(site).Location(zone)
	}
	return zone
}

func (u uptimeRoutes) reportPeriod(r *http.Request, site string) (uptime.Period, error) {
	query := r.URL.Query()
	if !query.Has("first_day") && !query.Has("last_day") {
		return u.period(r, 30*24*time.Hour)
	}
	if query.Has("from") || query.Has("to") {
		return uptime.Period{}, invalid("give first_day and last_day, or from and to, but not both")
	}
	period, err := uptime.Days(query.Get("first_day"), query.Get("last_day"), u.zone(site))
	if err != nil {
		return period, invalid("%v", err)
	}
	return period, nil
}

func (u uptimeRoutes) getReport(w http.ResponseWriter, r *http.Request, caller Caller) error {
	format := cmp.Or(r.URL.Query().Get("format"), "json")
	if format != "json" && format != "csv" {
		return invalid("format must be json or csv")
	}
	site, err := u.server.siteParameter(r, caller)
	if err != nil {
		return err
	}
	period, err := u.reportPeriod(r, site)
	if err != nil {
		return err
	}
	report, err := u.report(r, u.source(r, caller, site, period), period)
	if err != nil {
		return unlessGone(r, err)
	}
	if format == "json" {
		return WriteJSON(w, report)
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="uptime.csv"`)
	_ = report.WriteCSV(w) // a client that has gone cannot be told
	return nil
}

func (u uptimeRoutes) report(r *http.Request, source uptime.Source, period uptime.Period) (uptime.Report, error) {
	select {
	case u.server.reportTurn <- struct{}{}:
		defer func() { <-u.server.reportTurn }()
		return source.Report(r.Context(), period)
	case <-time.After(reportWait):
	case <-r.Context().Done():
	}
	return uptime.Report{}, Refuse(http.StatusServiceUnavailable, "busy", "other reports are being worked out; try again")
}

func (u uptimeRoutes) getSpans(w http.ResponseWriter, r *http.Request, caller Caller) error {
	period, err := u.period(r, 24*time.Hour)
	if err != nil {
		return err
	}
	id := r.PathValue("id")
	if !u.server.seesDevice(caller, id) {
		return noDevice(id)
	}
	timeline, found, err := u.source(r, caller, event.SiteOfID(id), period).Timeline(r.Context(), id, period)
	switch {
	case err != nil:
		return unlessGone(r, err)
	case !found:
		return noDevice(id)
	}
	return WriteJSON(w, timeline)
}

// unlessGone keeps a closed tab from being logged as our failure.
func unlessGone(r *http.Request, err error) error {
	select {
	case <-r.Context().Done():
		return nil
	default:
		return err
	}
}
