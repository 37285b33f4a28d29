// Package app is the running gateway or hub. It builds the parts from a config, wires them together, and owns their
// goroutines.
//
// Start with App in this file: New, Run and Close. role.go has all that differs between a gateway and a hub.
// reload.go puts a config in force, and change.go is the one way to change a stored config. managed.go takes that way
// for changes that come over HTTP. serve.go starts a gateway again when it joins or leaves a hub.
package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"siterelay/cmd/internal/backup"
	"siterelay/cmd/internal/process"
	"siterelay/cmd/internal/settings"
	"siterelay/config"
	"siterelay/devices"
	"siterelay/devices/drivers"
	"siterelay/relay/alerts"
	"siterelay/relay/mqtt"
	"siterelay/relay/oidc"
	"siterelay/relay/platform"
	"siterelay/relay/tokens"
	"siterelay/relay/totals"
	"siterelay/relay/trade/board"
	"siterelay/rtc"
)

// Options says what to run.
type Options struct {
	// Role is Gateway{} or Hub{}.
	Role Role
	// LoadConfig reads the config, at the start and at each reload.
	LoadConfig func() (*config.Config, error)
	// Version is the program's.
	Version string
	// Simulated says that the devices are. The reports then say so, as they do over any simulated history.
	Simulated bool
	// Log, if set, stands in for the log that the config describes.
	Log *slog.Logger
	// OnReady, if set, is called once requests are served.
	OnReady func()
}

// App is a gateway or a hub.
type App struct {
	options Options
	// inherited is nil unless Serve runs the App.
	inherited *inheritance
	// startConfig stays in force for the settings that need a restart. config has the others.
	startConfig *config.Config
	config      atomic.Pointer[config.Config]

	// changing lets the start, reloads, the typing switch and Close happen only one at a time.
	changing sync.Mutex
	// typingSwitch overrides the config's typing.enabled, unless it is nil. changing guards it.
	typingSwitch *bool

	roleParts
	logLevel       slog.LevelVar
	log            *slog.Logger
	drivers        *drivers.Table
	poller         *devices.Poller
	tokens         *tokens.Store
	company        *oidc.SignIn
	board          *board.Board
	totals         *totals.Keeper
	alerter        *alerts.Alerter
	feed           *mqtt.Feed
	backups        *backup.Schedule
	server         *rtc.Server
	settings       *settings.Settings
	listeners      listeners
	fileNotices    fileNotices
	reloadRequests <-chan os.Signal

	// ctx ends when the App begins to close. Its cause is the failure that stopped the App, if one did.
	ctx     context.Context
	stop    context.CancelCauseFunc
	running sync.WaitGroup
	// closers run last to first.
	closers []func()
}

var errClosed = errors.New("the gateway is stopping")

// New reads the config, builds the parts and opens the ports. Nothing is served or probed until Run.
// The caller must call Run or Close.
func New(options Options) (*App, error) { return newApp(options, nil) }

func newApp(options Options, inherited *inheritance) (*App, error) {
	a := &App{options: options, inherited: inherited, fileNotices: fileNotices{messages: map[string]string{}}}
	a.ctx, a.stop = context.WithCancelCause(context.Background())
	if err := a.open(); err != nil {
		_ = a.Close() // Nothing has run, so it has no failure of its own.
		return nil, err
	}
	return a, nil
}

func (a *App) open() error {
	// Signals come first, since by default either of these ends the process.
	requests, stopRequests := platform.NotifyReload()
	a.reloadRequests = requests
	a.onClose(stopRequests)
	platform.IgnoreBrokenPipe()

	cfg, err := a.loadStartConfig()
	if err != nil {
		return err
	}
	if err := backup.CheckFinished(cfg.DataDir); err != nil {
		return err
	}
	a.startConfig = cfg
	a.logLevel.Set(cfg.Level())
	a.log = cmp.Or(a.options.Log, process.NewLogger(cfg.LogFormat, &a.logLevel))
	a.tokens = a.inherited.openTokens(cfg.DataDir)
	a.drivers = newDriverTable(cfg)
	polled, err := openDrivers(a.drivers, cfg)
	if err != nil {
		return err
	}
	if err := a.openRelay(cfg); err != nil {
		return err
	}
	if err := a.openServer(cfg); err != nil {
		return err
	}
	if err := a.recoverFiles(); err != nil {
		return err
	}
	a.apply(cfg, polled)
	return a.listen()
}

// openRelay builds the relay with the role's other parts, the poller that feeds it and the parts that follow it.
func (a *App) openRelay(cfg *config.Config) error {
	// The poller and the relay each call the other, so the poller looks the relay up late.
	a.poller = devices.NewPoller(devices.PollerOptions{
		Sink: func(id string, reading devices.Reading) { a.relay.Observe(id, reading) },
		Seen: func(id string) { a.relay.MarkSeen(id) },
		Log:  a.log,
	})
	parts, err := a.options.Role.open(a, a.relayOptions(cfg))
	if err != nil {
		return err
	}
	a.roleParts = parts
	a.onClose(a.relay.Close)
	a.board = board.New(a.boardOptions(cfg))
	a.totals = totals.New(a.totalsOptions(cfg))
	a.alerter = alerts.New(a.relay, a.log, a.alertSources())
	a.onClose(a.alerter.Close)
	a.feed = mqtt.New(mqtt.Sources{Relay: a.relay, Board: a.board, Version: a.options.Version}, a.log)
	return nil
}

// openServer builds the server of HTTP and WebRTC, with all its routes.
func (a *App) openServer(cfg *config.Config) error {
	server, err := rtc.NewServer(a.serverOptions(cfg))
	if err != nil {
		return err
	}
	a.server = server
	a.onClose(a.server.Close)
	a.settings = a.newSettings()
	a.addRoutes()
	a.openBackups(cfg)
	return nil
}

// Tokens gives the store that callers are checked against.
func (a *App) Tokens() *tokens.Store { return a.tokens }

// Run serves until ctx ends, Close is called or a listener fails, and reloads at each SIGHUP.
// It ends with Close, and returns its result.
func (a *App) Run(ctx context.Context) error {
	a.start()
	// A join that came during the start found no socket to tell.
	if err := a.takeUpJoined("local"); err != nil {
		a.log.Error("the gateway's place at a hub has changed, and cannot be taken up", "error", err)
	}
	for {
		select {
		case <-a.reloadRequests:
			_, _ = a.Reload(ctx, "SIGHUP") // It logs its own failure.
		case <-a.ctx.Done():
			return a.Close()
		case <-ctx.Done():
			a.log.Info("shutting down")
			return a.Close()
		}
	}
}

// start starts every goroutine that the App owns, unless it is closed already.
func (a *App) start() {
	a.changing.Lock()
	defer a.changing.Unlock()
	if a.ctx.Err() != nil {
		return
	}
	tokensAtStart, _ := a.tokens.List() // A file that cannot be read becomes a notice.
	a.checkFiles()
	a.spawn(a.watchFiles)
	a.serveHTTP(a.listeners.public, underPublicPath(a.startConfig.PublicURL, a.server))
	a.serveHTTP(a.listeners.local, withProfiler(a.withUplinkStatus(a.withBundle(a.server.Local()))))
	a.spawn(a.poller.Run)
	a.spawn(a.board.Run)
	a.spawn(a.totals.Run)
	a.spawn(a.feed.Run)
	a.spawn(a.backups.Run)
	a.spawn(func(ctx context.Context) { a.auditTokens(ctx, tokensAtStart) })
	if a.runNATS != nil {
		a.spawn(a.runNATS)
	}
	a.logListening()
	if a.options.OnReady != nil {
		a.options.OnReady()
	}
	if a.inherited == nil { // Serve speaks for all its Apps.
		a.spawn(func(ctx context.Context) { process.NotifySystemd(ctx, a.log, a.progress) })
	}
	a.spawn(process.ReleaseStartPages)
}

func (a *App) logListening() {
	info := a.Info()
	attributes := []any{
		"url", info.URL,
		"listen", info.Listen,
		"ice_listen", info.ICEListen,
		"site", info.Site,
		"data_dir", a.startConfig.DataDir,
		"devices", len(a.startConfig.Devices),
		"version", info.Version,
	}
	if info.Fingerprint != "" {
		attributes = append(attributes, "fingerprint", info.Fingerprint)
	}
	a.log.Info("listening", attributes...)
}

// progress is an error if the relay's writer or the poller is stuck.
func (a *App) progress() error { return cmp.Or(a.relay.Progress(), a.poller.Progress()) }

// spawn runs work until Close, which ends its context and waits for it.
func (a *App) spawn(work func(context.Context)) { a.running.Go(func() { work(a.ctx) }) }

func (a *App) onClose(closer func()) { a.closers = append(a.closers, closer) }

// Close waits for a reload that is under way, tells clients, and finishes what was accepted.
// It returns the failure that stopped the App, if one did. It may be called more than once.
func (a *App) Close() error {
	a.stop(nil)
	a.changing.Lock()
	defer a.changing.Unlock()
	a.running.Wait()
	for _, closer := range slices.Backward(a.closers) {
		closer()
	}
	a.closers = nil
	if cause := context.Cause(a.ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}
