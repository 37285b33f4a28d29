package rtc

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"siterelay/relay/commands"
	"siterelay/rtc/api"
	"siterelay/rtc/internal/session"
)

// channelCallerKey holds the session's caller in the context of a request that came over its status channel.
type channelCallerKey struct{}

// guardOnChannel is the one way into a route over the status channel, whose caller was identified when it opened.
func (s *Server) guardOnChannel(route api.Route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		caller, _ := r.Context().Value(channelCallerKey{}).(api.Caller)
		s.serve(route, w, r, caller)
	}
}

// getOnChannel answers a GET request that came over the status channel, as HTTP would.
func (s *Server) getOnChannel(ctx context.Context, caller api.Caller, path string) session.Reply {
	target, err := url.ParseRequestURI(path)
	if err != nil || !strings.HasPrefix(path, "/") {
		return session.Refused(http.StatusBadRequest, commands.Invalid, "the path must be like /v1/history?limit=10")
	}
	request := &http.Request{Method: http.MethodGet, URL: target, Header: http.Header{}, Body: http.NoBody}
	request = request.WithContext(context.WithValue(ctx, channelCallerKey{}, caller))
	recorded := &recordedReply{header: http.Header{}, status: http.StatusOK}
	s.channelMux.ServeHTTP(recorded, request)

	// The mux answers by itself for a path that matches no route, and redirects one that would match once it was tidied.
	redirected := recorded.status/100 == 3
	if request.Pattern == "" || redirected {
		return session.Refused(http.StatusNotFound, commands.NotFound, "there is no such route on the status channel")
	}
	if recorded.tooLarge {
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
