package app

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"

	"siterelay/config"
)

// Info describes a gateway or hub. It is the reply of GET /v1/gateway.
type Info struct {
	Site    string `json:"site"`
	Version string `json:"version"`
	Hub     bool   `json:"hub,omitempty"`
	// PID is zero for a gateway that is not running.
	PID       int    `json:"pid"`
	URL       string `json:"url"`
	Listen    string `json:"listen"`
	ICEListen string `json:"ice_listen"`
	// SitesListen is the port for sites of a hub with NATS inside.
	SitesListen string `json:"sites_listen,omitempty"`
	// Fingerprint is the certificate's. It is empty without TLS.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// Info says what is running, and where people reach it.
func (a *App) Info() Info {
	info := Info{
		Site:      a.startConfig.Site,
		Version:   a.options.Version,
		Hub:       a.hub != nil,
		PID:       os.Getpid(),
		URL:       baseURL(a.startConfig, a.listeners.address),
		Listen:    a.listeners.address.String(),
		ICEListen: a.server.ICEAddress().String(),
	}
	if a.broker != nil {
		info.SitesListen = a.broker.Listen()
	}
	if a.listeners.certificate != nil {
		info.Fingerprint = a.listeners.certificate.Fingerprint()
	}
	return info
}

// PrepareAddress gives the URL and Fingerprint that a gateway will have once it starts with cfg.
// It makes the self-signed certificate if there is none yet.
func PrepareAddress(cfg *config.Config) (Info, error) {
	address, err := listenAddress(cfg)
	if err != nil {
		return Info{}, err
	}
	info := Info{URL: baseURL(cfg, address)}
	if !usesTLS(cfg, address.Addr()) {
		return info, nil
	}
	source, err := openCertificate(cfg)
	if err != nil {
		return Info{}, err
	}
	// If the certificate's file cannot be used, the gateway would start with another one.
	if err := source.FileError(); err != nil {
		return Info{}, err
	}
	info.Fingerprint = source.Fingerprint()
	return info, nil
}

func listenAddress(cfg *config.Config) (netip.AddrPort, error) {
	resolved, err := net.ResolveTCPAddr("tcp", cfg.Listen)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("listen: %w", err)
	}
	host := cmp.Or(resolved.AddrPort().Addr().Unmap(), netip.IPv4Unspecified())
	return netip.AddrPortFrom(host, resolved.AddrPort().Port()), nil
}

// baseURL is where people reach a listener. For a wildcard it names this machine's first LAN address.
func baseURL(cfg *config.Config, bound netip.AddrPort) string {
	if public, err := url.Parse(cfg.PublicURL); err == nil && public.Host != "" {
		// The path is escaped, since a space would end the link in a terminal or a chat.
		return public.Scheme + "://" + public.Host + strings.TrimRight(public.EscapedPath(), "/")
	}
	scheme := "http"
	if usesTLS(cfg, bound.Addr()) {
		scheme = "https"
	}
	host := bound.Addr().Unmap().String()
	if bound.Addr().Unmap().IsUnspecified() {
		host = lanAddress()
	}
	return scheme + "://" + net.JoinHostPort(host, strconv.Itoa(int(bound.Port())))
}

func lanAddress() string {
	addresses, _ := net.InterfaceAddrs() // Without them, localhost is still right.
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			return network.IP.String()
		}
	}
	return "localhost"
}
