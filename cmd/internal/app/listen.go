package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"net/netip"
	"time"

	"siterelay/cmd/internal/local"
	"siterelay/config"
	"siterelay/rtc/certificate"
	"siterelay/rtc/gate"
)

const (
	// maxConnections is far above a thousand dashboards and their senders.
	maxConnections = 8192
	// shutdownGrace lets the reports in hand get their answer, while a slow client does not hold up the exit.
	shutdownGrace = 500 * time.Millisecond
)

// listeners is where HTTP is served: on the network, and on the local socket that commands use.
type listeners struct {
	public, local net.Listener
	// address and certificate are the public listener's. The certificate is nil without TLS.
	address     netip.AddrPort
	certificate *certificate.Source
}

func (a *App) listen() error {
	if err := a.listenPublic(a.startConfig); err != nil {
		return err
	}
	socket, err := local.Listen(a.startConfig.DataDir)
	if err != nil {
		return err
	}
	a.listeners.local = socket
	a.onClose(func() { socket.Close() })
	return nil
}

func (a *App) listenPublic(cfg *config.Config) error {
	port, err := net.Listen("tcp", a.inherited.listenAt(cfg.Listen))
	if err != nil {
		return fmt.Errorf("open the HTTP port (listen): %w", err)
	}
	a.onClose(func() { port.Close() })
	a.listeners.address = port.Addr().(*net.TCPAddr).AddrPort()
	a.listeners.public = gate.Listen(port, gate.HTTPLimits(maxConnections+cfg.Limits.Peers))
	if !usesTLS(cfg, a.listeners.address.Addr()) {
		return nil
	}
	source, err := openCertificate(cfg)
	if err != nil {
		return err
	}
	a.listeners.certificate = source
	a.listeners.public = tls.NewListener(a.listeners.public, source.Config())
	return nil
}

func usesTLS(cfg *config.Config, bound netip.Addr) bool {
	return !bound.IsLoopback() && !cfg.TLS.PlainHTTP
}

func openCertificate(cfg *config.Config) (*certificate.Source, error) {
	return certificate.Open(certificate.Options{Dir: cfg.DataDir, CertFile: cfg.TLS.CertFile, KeyFile: cfg.TLS.KeyFile})
}

// serveHTTP serves until the App closes. A listener that fails before that stops the App.
func (a *App) serveHTTP(listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler:           handler,
		ConnContext:       gate.ConnContext,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		// These are only debug lines, since every browser that meets the self-signed certificate fails a handshake.
		ErrorLog: slog.NewLogLogger(a.log.Handler(), slog.LevelDebug),
	}
	a.spawn(func(ctx context.Context) {
		stopWatching := context.AfterFunc(ctx, func() { listener.Close() })
		defer stopWatching()
		err := server.Serve(listener)
		if ctx.Err() == nil && !errors.Is(err, http.ErrServerClosed) {
			a.stop(fmt.Errorf("serve %s: %w", listener.Addr(), err))
		}
		grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
		defer cancel()
		if err := server.Shutdown(grace); err != nil {
			server.Close()
		}
	})
}

// withProfiler adds Go's profiler. Only the local socket has it.
func withProfiler(routes http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", routes)
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	return mux
}
