package main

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
	"net/url"
	"strconv"
	"strings"
	"time"

	"siterelay/config"
	"siterelay/rtc/certificate"
	"siterelay/rtc/gate"
)

// maxConnections is far above a thousand dashboards and their senders.
const maxConnections = 8192

// listen opens the HTTP listener, with TLS unless it is loopback or the config says otherwise.
func (g *gateway) listen(cfg *config.Config) (net.Listener, error) {
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return nil, fmt.Errorf("open the HTTP port (listen): %w", err)
	}
	address := listener.Addr().(*net.TCPAddr).AddrPort()
	listener = gate.Listen(listener, gate.HTTPLimits(maxConnections+cfg.Limits.Peers))
	g.address = address
	if !usesTLS(cfg, address.Addr()) {
		return listener, nil
	}
	if g.certificate, err = openCertificate(cfg); err != nil {
		listener.Close()
		return nil, err
	}
	return tls.NewListener(listener, g.certificate.Config()), nil
}

func usesTLS(cfg *config.Config, bound netip.Addr) bool {
	return !bound.IsLoopback() && !cfg.TLS.PlainHTTP
}

func openCertificate(cfg *config.Config) (*certificate.Source, error) {
	return certificate.Open(certificate.Options{Dir: cfg.DataDir, CertFile: cfg.TLS.CertFile, KeyFile: cfg.TLS.KeyFile})
}

// baseURL is where people reach a listener. For a wildcard it names this machine's first LAN address.
func baseURL(cfg *config.Config, bound netip.AddrPort) string {
	if public, err := url.Parse(cfg.PublicURL); err == nil && public.Host != "" {
		// A space in the path would end the link in a terminal or a chat.
		return public.Scheme + "://" + public.Host + strings.TrimRight(public.EscapedPath(), "/")
	}
	scheme, host := "http", bound.Addr().Unmap().String()
	if usesTLS(cfg, bound.Addr()) {
		scheme = "https"
	}
	if bound.Addr().Unmap().IsUnspecified() {
		host = lanAddress()
	}
	return scheme + "://" + net.JoinHostPort(host, strconv.Itoa(int(bound.Port())))
}

func lanAddress() string {
	addresses, _ := net.InterfaceAddrs() // without them, localhost is still right
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			return network.IP.String()
		}
	}
	return "localhost"
}

// serveHTTP serves until the gateway closes. A listener that fails before that stops the gateway.
func (g *gateway) serveHTTP(listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler:           handler,
		ConnContext:       gate.ConnContext,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		// Every browser that meets the self-signed certificate fails a handshake.
		ErrorLog: slog.NewLogLogger(g.log.Handler(), slog.LevelDebug),
	}
	g.spawn(func(ctx context.Context) {
		defer context.AfterFunc(ctx, func() { listener.Close() })()
		if err := server.Serve(listener); ctx.Err() == nil && !errors.Is(err, http.ErrServerClosed) {
			g.stop(fmt.Errorf("serve %s: %w", listener.Addr(), err))
		}
		// Reports in hand get their answer; a slow client does not hold up the exit.
		grace, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
		defer cancel()
		if server.Shutdown(grace) != nil {
			server.Close()
		}
	})
}

// withProfiles adds Go's profiler, for the Unix socket alone.
func withProfiles(routes http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", routes)
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	return mux
}
