package rtc

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/hub"
)

const maxHistory = 1000

func (s *Server) getHistory(w http.ResponseWriter, r *http.Request, caller Caller) error {
	before, beforeErr := number(r, "before", 0, math.MaxInt64)
	since, sinceErr := number(r, "since", 0, math.MaxInt64)
	limit, limitErr := number(r, "limit", 100, maxHistory)
	site, siteErr := s.siteParameter(r, caller)
	if err := cmp.Or(beforeErr, sinceErr, limitErr, siteErr); err != nil {
		return err
	}
	query := relay.Query{Before: before, Since: since, Limit: int(limit)}
	if id := r.URL.Query().Get("device"); id != "" {
		if !s.hasHistory(id) || !s.seesDevice(caller, id) {
			return noDevice(id)
		}
		query.Entities = []string{event.DevicePrefix + id, event.NotePrefix + id}
	}
	page, err := s.history(query, s.historyFilter(caller, site, query))
	if err != nil {
		return err
	}
	return WriteJSON(w, page)
}

// historyFilter picks the events of an answer, and is nil for all. A site's or a device's history on a hub is the site's
// own: by its times, and without the hub's masking.
func (s *Server) historyFilter(caller Caller, site string, query relay.Query) func(event.Record) bool {
	sees := s.sees(caller)
	if s.options.Hub == nil || site == "" && len(query.Entities) == 0 {
		return sees
	}
	return func(record event.Record) bool {
		return (sees == nil || sees(record)) && (site == "" || hub.SiteOf(record) == site) && !hub.MadeByHub(record) && record.At >= query.Since
	}
}

// hasHistory is true of a removed device too.
func (s *Server) hasHistory(room string) bool {
	if site, isSite := strings.CutSuffix(room, ":"+devices.SiteRoom); isSite && s.options.Hub != nil {
		_, found := s.options.Hub.Status(site)
		return found
	}
	_, known := s.options.Relay.Latest(event.DevicePrefix + room)
	return known || s.options.Relay.HasRoom(room)
}

type historyPage struct {
	Events []event.Record `json:"events"`
	More   bool           `json:"more"`
	// Next is the next page's "before". A caller who sees few sites needs it after a page with no events.
	Next int64 `json:"next,omitempty"`
}

// maxSearched bounds the events that are read to fill one page for a caller who sees few sites.
const maxSearched = 50 * maxHistory

func (s *Server) history(query relay.Query, keep func(event.Record) bool) (historyPage, error) {
	page, wanted := historyPage{Events: []event.Record{}, More: true}, query.Limit
	if keep != nil && len(query.Entities) == 0 {
		query.Limit = maxHistory
	}
	for searched := 0; page.More && searched < maxSearched; searched += maxHistory {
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
	if len(page.Events) > wanted {
		query.Before, page.More, page.Events = page.Events[wanted].Seq+1, true, page.Events[:wanted]
	}
	if page.More {
		page.Next = query.Before
	}
	return page, nil
}
