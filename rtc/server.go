// Package rtc is everything that a client touches: the HTTP routes, the dashboard's files,
// and status and typing over WebRTC or a WebSocket.
package rtc

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"siterelay/relay"
	"siterelay/relay/hub"
	"siterelay/relay/tokens"
	"siterelay/relay/uplink"
	"siterelay/rtc/internal/dashboard"
	"siterelay/rtc/internal/peer"
	"siterelay/rtc/internal/session"
)

// Options sets up a Server. Relay, Tokens and ICEListen are required; a zero limit takes its default.
type Options struct {
	Relay  *relay.Relay
	Tokens *tokens.Store
	Site   string
	// Hub is set on a hub, and Uplink on a gateway that sends to one.
	Hub    *hub.Hub
	Uplink *uplink.Uplink
	// Version is the gateway's, by which an old tab notices an upgrade.
	Version string
	// Polled reports whether the gateway asks a device itself.
	Polled func(device string) bool
	// URL is where people reach the gateway, for the links that it makes.
	URL func() string
	// Zone is the time zone of the site's days. Nil means the machine's.
	Zone func() *time.Location

	// ICEListen is the one UDP and TCP address of all peers, and Advertise further IP or IP:port that lead to it.
	ICEListen string
	Advertise []string
	// STUNServers, if any, turn ICE-lite into full ICE.
	STUNServers []string
	// RTOMax, MinCwnd and FollowUps shorten the wait after a lost packet.
	RTOMax    time.Duration
	MinCwnd   int
	FollowUps bool

	MaxLag       int64
	StallTimeout time.Duration
	Limits       Limits
	// AllowedOrigins lists other sites whose pages may call the gateway.
	AllowedOrigins []string
	Log            *slog.Logger
}

// Limits bounds what clients may take.
type Limits struct {
	Peers, PeersPerToken int
	// Handshakes bounds peers that have signalled and not yet connected.
	Handshakes int
	// MessagesPerSecond is for one connection, and ReportsPerSecond for one token.
	MessagesPerSecond, ReportsPerSecond int
}

func (l Limits) withDefaults() Limits {
	l.Peers, l.PeersPerToken, l.Handshakes = cmp.Or(l.Peers, 1000), cmp.Or(l.PeersPerToken, 200), cmp.Or(l.Handshakes, 500)
	l.ReportsPerSecond = cmp.Or(l.ReportsPerSecond, 200_000)
	return l
}

// Typing is the settings of the typing channel.
type Typing struct {
	Enabled bool
	Lease   time.Duration
	// SampleRate is the share of connections that take part.
	SampleRate float64
}

// Server is an http.Handler with the ICE port behind it.
type Server struct {
	options  Options
	log      *slog.Logger
	mux      *http.ServeMux
	routes   []Route
	port     *peer.Port
	sessions *session.Group
	channel  channelRoutes
	seats    seats
	intake   *intake
	failures failedSignIns
	// reportTurn admits one report of uptime at a time: each may read the whole log, and status needs the processor more.
	reportTurn chan struct{}

	registry *prometheus.Registry
	reports  *prometheus.CounterVec
	refusals *prometheus.CounterVec

	life       context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
}

// NewServer opens the ICE port. Typing is off until SetTyping.
func NewServer(options Options) (*Server, error) {
	options.Limits = options.Limits.withDefaults()
	log := cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	port, err := peer.Listen(peer.Options{
		Listen: options.ICEListen, Advertise: options.Advertise, RTOMax: options.RTOMax, MinCwnd: options.MinCwnd,
		MaxTCP: 4 * options.Limits.Peers,
	})
	if err != nil {
		return nil, err
	}
	s := &Server{
		options: options, log: log, mux: http.NewServeMux(), port: port, intake: newIntake(options.Limits.ReportsPerSecond),
		reportTurn: make(chan struct{}, 1),
	}
	s.sessions = session.NewGroup(session.Options{
		Relay: options.Relay, Site: options.Site, Build: options.Version + "+" + dashboard.Build(), Hub: options.Hub != nil,
		MaxLag: options.MaxLag, StallTimeout: options.StallTimeout, FollowUps: options.FollowUps,
		MessagesPerSecond: options.Limits.MessagesPerSecond, Log: log,
	})
	s.channel = newChannelRoutes(s)
	s.life, s.stop = context.WithCancel(context.Background())
	s.registerMetrics()
	s.addRoutes()
	s.background.Go(func() { s.sessions.Run(s.life) })
	s.background.Go(s.watchTokens)
	return s, nil
}

// ICEAddress is where the ICE port listens.
func (s *Server) ICEAddress() netip.AddrPort { return s.port.Address() }

// SetTyping takes effect at once, for open connections too. On a hub, where nothing can be written, it stays off.
func (s *Server) SetTyping(typing Typing) {
	typing.Enabled = typing.Enabled && s.options.Hub == nil
	s.sessions.SetTyping(session.Typing(typing))
}

// Close tells every client that the gateway is shutting down, and waits a moment for that to leave.
func (s *Server) Close() {
	s.stop()
	s.seats.closeAndWait()
	s.background.Wait()
	s.port.Close()
}
