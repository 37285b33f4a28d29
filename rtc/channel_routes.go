package rtc

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"siterelay/relay"
	"siterelay/rtc/internal/session"
)

// channelRoutes answers GET requests that come over the status channel, from clients that cannot reach our HTTP port.
type channelRoutes struct {
	mux *http.ServeMux
}

type channelCallerKey struct{}

// newChannelRoutes lists the routes on offer. Each must take no more than a viewer, which every connection is, and change nothing.
func newChannelRoutes(s *Server) channelRoutes {
	reports := uptimeRoutes{s}
	c := channelRoutes{mux: http.NewServeMux()}
	for pattern, handler := range map[string]Handler{
		"GET /v1/history":            s.getHistory,
		"GET /v1/devices/{id}":       s.getDevice,
		"GET /v1/devices/{id}/spans": reports.getSpans,
		"GET /v1/uptime":             reports.getReport,
	} {
		c.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			caller, _ := r.Context().Value(channelCallerKey{}).(Caller)
			if err := handler(w, r, caller); err != nil {
				s.writeError(w, err)
			}
		})
	}
	return c
}

func (c channelRoutes) get(ctx context.Context, caller Caller, path string) session.Reply {
	target, err := url.ParseRequestURI(path)
	if err != nil || !strings.HasPrefix(path, "/") {
		return session.Refused(http.StatusBadRequest, relay.Invalid, "the path must be like /v1/history?limit=10")
	}
	request := (&http.Request{Method: http.MethodGet, URL: target, Header: http.Header{}, Body: http.NoBody}).
		WithContext(context.WithValue(ctx, channelCallerKey{}, caller))
	recorded := &recordedReply{header: http.Header{}, status: http.StatusOK}
	c.mux.ServeHTTP(recorded, request)
	switch {
	// The mux answers by itself for a path that matches no route, or only would once it was tidied.
	case request.Pattern == "" || recorded.status/100 == 3:
		return session.Refused(http.StatusNotFound, relay.NotFound, "there is no such route on the status channel")
	case recorded.tooLarge:
		return session.Refused(http.StatusRequestEntityTooLarge, "too_large", "the answer is over %d MiB: ask for less", session.MaxReply>>20)
	}
	reply := session.Reply{Status: recorded.status, Headers: map[string]string{}, Body: recorded.body.Bytes()}
	for name := range recorded.header {
		reply.Headers[name] = recorded.header.Get(name)
	}
	return reply
}

// recordedReply is an http.ResponseWriter that keeps a reply of up to session.MaxReply bytes.
type recordedReply struct {
	header   http.Header
	status   int
	body     bytes.Buffer
	tooLarge bool
}

func (r *recordedReply) Header() http.Header    { return r.header }
func (r *recordedReply) WriteHeader(status int) { r.status = status }

func (r *recordedReply) Write(data []byte) (int, error) {
	if r.body.Len()+len(data) > session.MaxReply {
		r.tooLarge = true
		return 0, errors.New("the answer is too large for the status channel")
	}
	return r.body.Write(data)
}
