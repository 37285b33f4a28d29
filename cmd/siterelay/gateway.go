package main

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"siterelay/config"
	"siterelay/devices"
	"siterelay/devices/drivers"
	"siterelay/relay"
	"siterelay/relay/alerts"
	"siterelay/relay/hub"
	"siterelay/relay/tokens"
	"siterelay/relay/uplink"
	"siterelay/rtc"
	"siterelay/rtc/certificate"
)

// gateway is the one place where the parts are wired together.
type gateway struct {
	// started is the config at the start, which holds for the settings that need a restart.
	started *config.Config
	current atomic.Pointer[config.Config]
	// reread gives the config anew.
	reread func() (*config.Config, error)
	isHub  bool
	// changing orders reloads and the typing switch.
	changing     sync.Mutex
	typingSwitch *bool

	// fileNotices holds, by code, what is now said of the data folder's small files.
	fileNotices   map[string]string
	fileNoticesMu sync.Mutex

	level       slog.LevelVar
	log         *slog.Logger
	address     netip.AddrPort
	certificate *certificate.Source

	drivers *drivers.Table
	poller  *devices.Poller
	relay   *relay.Relay
	tokens  *tokens.Store
	alerter *alerts.Alerter
	server  *rtc.Server
	// A hub has hub, and a gateway that sends to one has uplink.
	hub    *hub.Hub
	uplink *uplink.Uplink

	// ready, if set, is called once the gateway listens.
	ready   func()
	life    context.Context
	stop    context.CancelCauseFunc
	running sync.WaitGroup
	// closers run last to first.
	closers []func()
}

// open reads the config and builds the parts. Nothing is served or probed until start. The caller must close it.
func (g *gateway) open() (err error) {
	cfg, err := g.reread()
	if err != nil {
		return err
	}
	g.started, g.drivers, g.tokens = cfg, drivers.NewTable(), tokens.Open(cfg.DataDir)
	g.drivers.DataDir = cfg.DataDir
	g.life, g.stop = context.WithCancelCause(context.Background())
	g.log = newLogger(cfg.LogFormat, &g.level)
	g.level.Set(cfg.Level())
	defer func() {
		if err != nil {
			g.close()
		}
	}()
	polled, err := g.polled(cfg)
	if err != nil {
		return err
	}
	g.poller = devices.NewPoller(devices.PollerOptions{
		Sink: func(id string, reading devices.Reading) { g.relay.Observe(id, reading) },
		Seen: func(id string) { g.relay.Seen(id) },
		Log:  g.log,
	})
	options := relayOptions(cfg)
	options.CheckNow, options.CheckAll, options.Log, options.Mirror = g.poller.CheckNow, g.poller.CheckAll, g.log, g.isHub
	if g.relay, err = relay.Open(options); err != nil {
		return err
	}
	g.alerter = alerts.New(g.relay, g.log)
	g.closers = append(g.closers, g.relay.Close, g.alerter.Close)
	if g.isHub {
		g.hub = g.newHub(cfg)
	} else if cfg.Uplink.URL != "" {
		g.uplink = g.newUplink(cfg)
	}
	if g.server, err = rtc.NewServer(g.serverOptions(cfg)); err != nil {
		return err
	}
	g.closers = append(g.closers, g.server.Close)
	if err = g.recoverFiles(); err != nil {
		return err
	}
	g.apply(cfg, polled)
	g.server.Handle("GET /v1/gateway", tokens.Admin, g.getGateway)
	g.server.Handle("POST /v1/reload", tokens.Admin, g.postReload)
	g.server.Handle("POST /v1/typing", tokens.Admin, g.postTyping)
	return nil
}

// apply puts in force the settings that need no restart, except the relay's.
func (g *gateway) apply(cfg *config.Config, polled []devices.Polled) {
	g.current.Store(cfg)
	g.level.Set(cfg.Level())
	for _, doubt := range cfg.Doubts() {
		g.log.Warn("the config may not do what was meant", "detail", doubt)
	}
	g.tokens.Declare(declaredTokens(cfg))
	g.repairFiles()
	g.alerter.Apply(alertOptions(cfg))
	g.poller.Set(polled)
	g.applyTyping()
}

// start opens the listeners and begins to probe.
func (g *gateway) start() error {
	known, _ := g.tokens.List() // a file that cannot be read is a notice
	public, err := g.listen(g.started)
	if err != nil {
		return err
	}
	local, err := listenLocal(g.started.DataDir)
	if err != nil {
		public.Close()
		return err
	}
	g.checkFiles()
	g.spawn(g.watchFiles)
	g.serveHTTP(public, underPublicPath(g.started.PublicURL, g.server))
	g.serveHTTP(local, withProfiles(g.server.Local()))
	g.spawn(g.poller.Run)
	g.spawn(func(ctx context.Context) { g.auditTokens(ctx, known) })
	if g.hub != nil {
		g.spawn(g.hub.Run)
	}
	if g.uplink != nil {
		g.spawn(g.uplink.Run)
	}
	info := g.info()
	attributes := []any{"url", info.URL, "listen", info.Listen, "ice_listen", info.ICEListen, "site", info.Site,
		"data_dir", g.started.DataDir, "devices", len(g.started.Devices), "version", info.Version}
	if info.Fingerprint != "" {
		attributes = append(attributes, "fingerprint", info.Fingerprint)
	}
	g.log.Info("listening", attributes...)
	if g.ready != nil {
		g.ready()
	}
	return nil
}

// spawn runs work until the gateway closes, which ends its context and waits for it.
func (g *gateway) spawn(work func(context.Context)) { g.running.Go(func() { work(g.life) }) }

// close tells clients, finishes what was accepted, and gives the failure that stopped the gateway, if one did.
func (g *gateway) close() error {
	g.stop(nil)
	g.running.Wait()
	for _, closer := range slices.Backward(g.closers) {
		closer()
	}
	g.closers = nil
	if cause := context.Cause(g.life); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

// gatewayInfo is the reply of GET /v1/gateway.
type gatewayInfo struct {
	Site        string `json:"site"`
	Version     string `json:"version"`
	Hub         bool   `json:"hub,omitempty"`
	PID         int    `json:"pid"`
	URL         string `json:"url"`
	Listen      string `json:"listen"`
	ICEListen   string `json:"ice_listen"`
	Fingerprint string `json:"fingerprint,omitempty"`
}

func (g *gateway) info() gatewayInfo {
	info := gatewayInfo{
		Site: g.started.Site, Version: version(), Hub: g.isHub, PID: os.Getpid(), URL: baseURL(g.started, g.address),
		Listen: g.address.String(), ICEListen: g.server.ICEAddress().String(),
	}
	if g.certificate != nil {
		info.Fingerprint = g.certificate.Fingerprint()
	}
	return info
}

func (g *gateway) getGateway(w http.ResponseWriter, _ *http.Request, _ rtc.Caller) error {
	g.checkFiles()
	return rtc.WriteJSON(w, g.info())
}
