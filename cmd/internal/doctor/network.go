package doctor

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"sync"
	"time"

	"siterelay/relay"
	"siterelay/relay/datafile"
	"siterelay/relay/tokens"
	"siterelay/rtc"
	"siterelay/rtc/certificate"
	"siterelay/rtc/client"
)

const (
	answerTimeout  = 20 * time.Second
	renewalWarning = 21 * 24 * time.Hour
	restart        = "Run: sudo systemctl restart siterelay"
)

func (e *examination) checkRunning(ctx context.Context) {
	var info struct {
		Version, URL, Listen, Fingerprint string
		ICEListen                         string `json:"ice_listen"`
	}
	var minted struct{ Token string }
	err := e.ask(ctx, http.MethodGet, "/v1/gateway", nil, &info)
	if err == nil {
		err = e.ask(ctx, http.MethodPost, "/v1/tokens", map[string]any{"name": "doctor", "expires_in": 60}, &minted)
	}
	if err != nil {
		e.add("gateway", Failure, restart, "it runs, but does not answer: %v", err)
		return
	}
	if info.Version != e.Version {
		e.add("gateway", Warning, restart, "version %s is running, and %s is installed", info.Version, e.Version)
	}
	state := e.settledState(ctx)
	for _, notice := range state.Notices {
		e.add("gateway", map[bool]Level{true: Failure, false: Warning}[notice.Stale], "Its log says more: journalctl -u siterelay", "%s", notice.Message)
	}
	e.pass("gateway", "version %s is running at %s", info.Version, info.URL)
	listen, _ := netip.ParseAddrPort(info.Listen) // the gateway's own words
	e.checkListener(listen.Addr())
	e.pass("ports", "HTTP is on %s, and WebRTC on %s (UDP and TCP); a firewall must admit all three", info.Listen, info.ICEListen)
	if listen.Addr().Unmap().IsUnspecified() {
		listen = netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), listen.Port())
	}
	scheme := map[bool]string{true: "http://", false: "https://"}[info.Fingerprint == ""]
	e.checkChannel(ctx, client.Endpoint{URL: scheme + listen.String(), Token: minted.Token, Fingerprint: info.Fingerprint}, "the running gateway")
	e.reportDevices(state)
}

func (e *examination) ask(ctx context.Context, method, path string, body, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return e.Gateway.Do(ctx, method, path, body, reply)
}

func (e *examination) checkStopped(ctx context.Context) {
	e.add("gateway", Warning, "Run: sudo systemctl enable --now siterelay. If it stops again, see: journalctl -u siterelay", "it is not running")
	if listener, err := net.Listen("tcp", e.Config.Listen); err != nil {
		e.portTrouble("listen", err)
	} else {
		e.checkListener(listener.Addr().(*net.TCPAddr).AddrPort().Addr())
		listener.Close()
	}
	if err := e.rehearse(ctx); err != nil {
		e.add("data channel", Failure, "Check that the temporary folder can be written.", "could not start a trial gateway: %v", err)
	}
	e.probeDevices(ctx)
}

func (e *examination) portTrouble(setting string, err error) {
	e.add("ports", Failure, "\"sudo ss -tulpn\" shows what holds a port. Stop that program, or change "+setting+" in the config.", "%v", err)
}

func (e *examination) checkListener(bound netip.Addr) {
	switch {
	case e.Config == nil:
	case bound.IsLoopback() && e.Config.PublicURL == "":
		e.add("listener", Warning, `Set listen = ":7480" in the config, and restart.`, "only this machine can open the dashboard")
	case bound.IsLoopback():
	case e.Config.TLS.PlainHTTP:
		e.add("listener", Warning, "Unless a proxy in front adds TLS, take out tls.plain_http.", "tokens cross the network unencrypted")
	case e.Config.TLS.CertFile != "":
		e.checkCertificate()
	}
}

func (e *examination) checkCertificate() {
	const renew = "Renew tls.cert_file and tls.key_file. The gateway takes new files without a restart."
	source, err := certificate.Open(certificate.Options{CertFile: e.Config.TLS.CertFile, KeyFile: e.Config.TLS.KeyFile})
	var leaf *x509.Certificate
	if err == nil {
		leaf, err = x509.ParseCertificate(source.Current().Certificate[0])
	}
	switch {
	case err != nil:
		e.add("certificate", Failure, "tls.cert_file and tls.key_file must be a matching pair of PEM files.", "%v", err)
	case time.Now().After(leaf.NotAfter):
		e.add("certificate", Failure, renew, "it expired on %s", leaf.NotAfter.Format(time.DateOnly))
	case time.Until(leaf.NotAfter) < renewalWarning:
		e.add("certificate", Warning, renew, "it expires on %s", leaf.NotAfter.Format(time.DateOnly))
	default:
		e.pass("certificate", "it is valid until %s", leaf.NotAfter.Format(time.DateOnly))
	}
}

// rehearse opens a data channel to a gateway of its own, on the configured WebRTC port, that has no devices and keeps nothing.
func (e *examination) rehearse(ctx context.Context) error {
	dir, remove, err := datafile.Scratch("siterelay-doctor-")
	if err != nil {
		return err
	}
	defer remove()
	trial, err := relay.Open(relay.Options{Dir: dir})
	if err != nil {
		return err
	}
	defer trial.Close()
	server, err := rtc.NewServer(rtc.Options{Relay: trial, Tokens: tokens.Open(dir), ICEListen: e.Config.ICEListen})
	if err != nil {
		e.portTrouble("ice_listen", err)
		return nil
	}
	defer server.Close()
	e.pass("ports", "%s for HTTP and %s for WebRTC are free", e.Config.Listen, e.Config.ICEListen)
	socket := filepath.Join(dir, "s")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	web := &http.Server{Handler: server.Local(), ReadHeaderTimeout: answerTimeout}
	var serving sync.WaitGroup
	defer serving.Wait()
	defer web.Close()
	serving.Go(func() { _ = web.Serve(listener) }) // the channel shows any failure
	e.checkChannel(ctx, client.Endpoint{Socket: socket}, "a trial gateway")
	return nil
}

func (e *examination) checkChannel(ctx context.Context, endpoint client.Endpoint, to string) {
	started := time.Now()
	switch err := followUntilLive(ctx, endpoint); {
	case err == nil:
		e.pass("data channel", "WebRTC to %s gave a snapshot in %d ms, from this machine", to, time.Since(started).Milliseconds())
	case errors.Is(err, client.ErrNoPeerRoute):
		e.add("data channel", Failure, "Admit ice_listen's port in the firewall, for UDP and TCP, and keep AF_NETLINK in the unit's "+
			"RestrictAddressFamilies. Until then dashboards use a WebSocket.", "%v", err)
	default:
		e.add("data channel", Failure, "Admit listen's port in the firewall. The log may say more: journalctl -u siterelay", "%v", err)
	}
}

func followUntilLive(ctx context.Context, endpoint client.Endpoint) error {
	gateway, err := client.NewGateway(endpoint)
	if err != nil {
		return err
	}
	defer gateway.Close()
	ctx, stop := context.WithTimeout(ctx, answerTimeout)
	defer stop()
	outcome := fmt.Errorf("no snapshot arrived within %s", answerTimeout)
	err = client.New(gateway, client.Options{Transport: client.WebRTC, OnUpdate: func(u client.Update) {
		// A gateway that cannot store is never live, and its channel works all the same.
		if ctx.Err() == nil && (u.Snapshot != "" || u.Err != nil) {
			outcome = u.Err
			stop()
		}
	}}).Run(ctx)
	return cmp.Or(err, outcome)
}
