package rtc

import (
	"cmp"
	"math"
	"net/http"
	"slices"

	"siterelay/relay/event"
	"siterelay/rtc/api"
)

// In events.
const (
	defaultHistoryPage = 100
	maxHistoryPage     = 1000
	// maxHistorySearch bounds what is read to fill one page, when a filter keeps few events.
	maxHistorySearch = 50 * maxHistoryPage
)

type historyPage struct {
	Events []event.Record `json:"events"`
	More   bool           `json:"more"`
	// Next is the next page's "before". A caller who sees few sites needs it after a page with no events.
	Next int64 `json:"next,omitempty"`
}

func (s *Server) getHistory(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	before, beforeErr := api.QueryNumber(r, "before", 0, math.MaxInt64)
	since, sinceErr := api.QueryNumber(r, "since", 0, math.MaxInt64)
	limit, limitErr := api.QueryNumber(r, "limit", defaultHistoryPage, maxHistoryPage)
	site, siteErr := s.siteParameter(r, caller)
	if err := cmp.Or(beforeErr, sinceErr, limitErr, siteErr); err != nil {
		return err
	}
	query := event.Query{Before: before, Since: since, Limit: int(limit)}
	if id := r.URL.Query().Get("device"); id != "" {
		if !s.hasHistory(id) || !caller.MaySeeDevice(id) {
			return noSuchDevice(id)
		}
		query.Entities = []string{event.DevicePrefix + id, event.NotePrefix + id}
	}
	page, err := s.readHistory(query, s.historyFilter(caller, site, query))
	if err != nil {
		return err
	}
	return api.WriteJSON(w, page)
}

// hasHistory is true of a removed device too.
func (s *Server) hasHistory(room string) bool {
	_, isDevice := s.options.Relay.Latest(event.DevicePrefix + room)
	return isDevice || s.sites.IsSiteRoom(room)
}

// historyFilter picks the events that answer the query and that the caller may see. It is nil if all do.
func (s *Server) historyFilter(caller api.Caller, site string, query event.Query) func(event.Record) bool {
	answers := s.sites.HistoryFilter(site, query)
	switch {
	case caller.SeesAll():
		return answers
	case answers == nil:
		return caller.MaySeeRecord
	}
	return func(record event.Record) bool { return caller.MaySeeRecord(record) && answers(record) }
}

// readHistory reads back through the log until keep has let a page through, or maxHistorySearch is reached.
func (s *Server) readHistory(query event.Query, keep func(event.Record) bool) (historyPage, error) {
	wanted := query.Limit
	if keep != nil && len(query.Entities) == 0 {
		query.Limit = maxHistoryPage // much of each read may be thrown away
	}
	page := historyPage{Events: []event.Record{}, More: true}
	for searched := 0; page.More && searched < maxHistorySearch; searched += maxHistoryPage {
		records, more, err := s.options.Relay.History(query)
		if err != nil {
			return page, err
		}
		page.More = more
		if len(records) > 0 {
			query.Before = records[len(records)-1].Seq
		}
		if keep != nil {
			records = slices.DeleteFunc(records, func(record event.Record) bool { return !keep(record) })
		}
		page.Events = append(page.Events, records...)
		if len(page.Events) >= wanted {
			break
		}
	}
	switch {
	case len(page.Events) > wanted:
		page.More = true
		page.Next = page.Events[wanted].Seq + 1
		page.Events = page.Events[:wanted]
	case page.More:
		page.Next = query.Before
	}
	return page, nil
}
