package rtc

import (
	"net/http"
	"slices"
	"strings"

	"siterelay/relay/tokens"
	"siterelay/rtc/internal/dashboard"
)

// Anyone is the role of a route that needs no token.
const Anyone tokens.Role = ""

// AnyToken is the role of a route that every valid token may use.
const AnyToken tokens.Role = "any"

// Route is a method and path, and the role that it takes.
type Route struct {
	Pattern string
	Role    tokens.Role
}

// Handler answers a request whose caller has been checked. A returned error becomes the reply.
type Handler func(w http.ResponseWriter, r *http.Request, caller Caller) error

func (s *Server) addRoutes() {
	s.Handle("GET /healthz", Anyone, s.getHealth)
	s.Handle("GET /metrics", tokens.Viewer, s.getMetrics)
	s.Handle("GET /openapi.yaml", Anyone, getOpenAPI)
	s.Handle("GET /v1/origin", Anyone, s.getOrigin)
	s.Handle("POST /v1/connect", tokens.Viewer, s.postConnect)
	s.Handle("GET /v1/socket", tokens.Viewer, s.getSocket)
	s.Handle("POST /v1/reports", tokens.Device, s.postReports)
	s.Handle("POST /v1/commands", tokens.Operator, s.postCommand)
	s.Handle("GET /v1/snapshot", tokens.Viewer, s.getSnapshot)
	s.Handle("GET /v1/history", tokens.Viewer, s.getHistory)
	s.Handle("GET /v1/devices/{id}", tokens.Viewer, s.getDevice)
	s.Handle("GET /v1/clients", tokens.Admin, s.getClients)
	s.addUptimeRoutes()
	s.addSignInRoutes()
	if s.options.Hub != nil {
		s.addSiteRoutes()
	}
	s.mux.Handle("/v1/", s.guard(Anyone, s.noRoute))
	s.mux.Handle("/metrics", s.guard(Anyone, s.noRoute))
	s.mux.Handle("/", dashboard.Handler())
}

// Handle adds a route, such as "POST /v1/reload". Call it before serving.
func (s *Server) Handle(pattern string, role tokens.Role, handler Handler) {
	s.routes = append(s.routes, Route{pattern, role})
	s.mux.Handle(pattern, s.guard(role, handler))
}

// Routes lists every route but the dashboard's files.
func (s *Server) Routes() []Route { return slices.Clone(s.routes) }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// guard is the one way into a route.
func (s *Server) guard(role tokens.Role, handler Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if s.crossOrigin(w, r) {
			return
		}
		caller, err := s.authorize(r, role)
		if err == nil {
			err = s.checkScope(r, role, caller)
		}
		if err == nil {
			err = handler(w, r, caller)
		}
		if err != nil {
			s.writeError(w, err)
		}
	}
}

func (s *Server) noRoute(w http.ResponseWriter, r *http.Request, _ Caller) error {
	if _, err := s.authenticate(r); err != nil {
		return err
	}
	if s.options.Hub == nil && strings.HasPrefix(r.URL.Path, "/v1/sites") {
		return Refuse(http.StatusNotFound, "not_found", "this is a gateway, and only a hub has sites")
	}
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		other := r.Clone(r.Context())
		other.Method = method
		if _, pattern := s.mux.Handler(other); strings.HasPrefix(pattern, method) {
			w.Header().Set("Allow", method)
			return Refuse(http.StatusMethodNotAllowed, "method_not_allowed", "this route takes %s", method)
		}
	}
	return Refuse(http.StatusNotFound, "not_found", "there is no such route")
}
