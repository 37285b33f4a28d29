// Package rtc is everything that a client touches: the HTTP routes, the dashboard's files,
// and status and typing over WebRTC or a WebSocket.
//
// Start with the table in routes.go. A request passes origin.go and auth.go on its way to a handler.
// A connection takes a slot (slots.go), opens a transport (connect.go or socket.go), and runs a session (run_session.go).
// What a hub does differently is behind siteSet (sites.go).
package rtc

import (
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"

	"siterelay/rtc/api"
	"siterelay/rtc/internal/dashboard"
	"siterelay/rtc/internal/peer"
	"siterelay/rtc/internal/session"
)

// Server is an http.Handler with the ICE port behind it.
type Server struct {
	options Options
	log     *slog.Logger
	sites   siteSet

	routes []api.Route
	// mux has all the routes, and channelMux those that are offered over the status channel.
	mux        *http.ServeMux
	channelMux *http.ServeMux

	port     *peer.Port
	sessions *session.Group
	metrics  *serverMetrics

	slots         *connSlots
	reportLimits  *reportLimits
	failedSignIns *failedSignIns
	// reportSlot admits one report at a time: each may read a year of totals, and status needs the processor more.
	reportSlot chan struct{}

	// ctx ends at Close, which then waits for background.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
}

// NewServer opens the ICE port. Typing is off until SetTyping.
func NewServer(options Options) (*Server, error) {
	options = options.withDefaults()
	port, err := peer.Listen(peer.Options{
		Listen:    options.ICEListen,
		Advertise: options.Advertise,
		RTOMax:    options.RTOMax,
		MinCwnd:   options.MinCwnd,
		MaxTCP:    4 * options.Limits.Peers,
	})
	if err != nil {
		return nil, err
	}
	if !port.HasUDP() {
		options.Log.Warn("this system has no UDP: dashboards connect by TCP, and SNMP and .local names will not work")
	}
	ctx, cancel := context.WithCancel(context.Background())
	slots := newConnSlots(ctx, options.Limits)
	sites, isHub := newSiteSet(options, slots)
	sessions := session.NewGroup(session.Options{
		Relay:             options.Relay,
		Board:             options.Board,
		Site:              options.Site,
		Build:             options.Version + "+" + dashboard.Build(),
		Hub:               isHub,
		Carry:             sites.Carrier(),
		MaxLag:            options.MaxLag,
		StallTimeout:      options.StallTimeout,
		MessagesPerSecond: options.Limits.MessagesPerSecond,
		FollowUps:         options.FollowUps,
		Log:               options.Log,
	})
	s := &Server{
		options:       options,
		log:           options.Log,
		sites:         sites,
		mux:           http.NewServeMux(),
		channelMux:    http.NewServeMux(),
		port:          port,
		sessions:      sessions,
		metrics:       newServerMetrics(sessions),
		slots:         slots,
		reportLimits:  newReportLimits(options.Limits.ReportsPerSecond),
		failedSignIns: newFailedSignIns(options.Log),
		reportSlot:    make(chan struct{}, 1),
		ctx:           ctx,
		cancel:        cancel,
	}
	s.mountRoutes()
	s.background.Go(func() { s.sessions.Run(ctx) })
	s.background.Go(s.watchTokens)
	return s, nil
}

// ICEAddress is where the ICE port listens.
func (s *Server) ICEAddress() netip.AddrPort { return s.port.Address() }

// SetTyping takes effect at once, for open connections too. On a hub, where nothing can be written, it stays off.
func (s *Server) SetTyping(typing Typing) { s.sessions.SetTyping(session.Typing(typing)) }

// Close tells every client that the gateway is shutting down, and waits a moment for that to leave.
func (s *Server) Close() {
	s.cancel()
	s.slots.closeAndWait()
	s.background.Wait()
	s.port.Close()
}
