package cloud

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"siterelay/devices/internal/simulate"
	"siterelay/devices/internal/web"
)

const simulatedKey = "simulated-key"

// Simulator is the part of a simulated cloud that every vendor has: a key, and terminals by id as the API shows them.
type Simulator struct {
	*simulate.Server

	mu        sync.Mutex
	terminals map[string]any
}

// Simulate starts a cloud that gives answer each authorised GET, and its terminals.
func Simulate(answer func(request *http.Request, terminals map[string]any) web.Reply) (s *Simulator, err error) {
	s = &Simulator{terminals: map[string]any{}}
	s.Server, err = web.Simulate(nil, func(request *http.Request, _ []byte) web.Reply {
		switch {
		case request.Header.Get("Authorization") != "Bearer "+simulatedKey:
			return web.Reply{Status: http.StatusUnauthorized}
		case request.Method != http.MethodGet:
			return web.Reply{Status: http.StatusMethodNotAllowed}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		return answer(request, s.terminals)
	})
	return s, err
}

// Options point a driver at this cloud.
func (s *Simulator) Options() map[string]string {
	return map[string]string{"api_key": simulatedKey, "api_url": "http://" + s.Addr()}
}

// Put adds or replaces a terminal.
func (s *Simulator) Put(id string, terminal any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.terminals[id] = terminal
}

// Page is the page that a request asks for, in order of id. Its cursor is the last id, or "" on the last page.
func (l List) Page(request *http.Request, terminals map[string]any) (page []any, cursor string) {
	query := request.URL.Query()
	limit, _ := strconv.Atoi(query.Get("limit"))
	page = []any{}
	for _, id := range slices.Sorted(maps.Keys(terminals)) {
		if id <= query.Get(l.Cursor) {
			continue
		}
		if len(page) == max(1, min(limit, pageSize)) {
			return page, cursor
		}
		page = append(page, terminals[id])
		cursor = id
	}
	return page, ""
}
