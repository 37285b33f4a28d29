package client

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
)

// Endpoint says where a gateway is and who is asking.
type Endpoint struct {
	// URL is the gateway's address or a sign-in link. With no scheme, it is http on loopback and https elsewhere.
	URL string
	// Token is the bearer token. Left empty, it is taken from a sign-in link.
	Token string
	// Fingerprint is the SHA-256 of the one certificate to trust. Left empty, the system's authorities decide.
	Fingerprint string
	// Socket is the path of a gateway's Unix socket, used in place of URL.
	Socket string
}

// resolve gives the base of every route, and the token. Its errors never quote the URL, which may hold a secret.
func (e Endpoint) resolve() (base *url.URL, token string, err error) {
	token = strings.TrimSpace(e.Token)
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, "", errors.New("token: holds a space or a character that no token has")
	}
	if e.Socket != "" {
		return &url.URL{Scheme: "http", Host: "localhost"}, token, nil
	}
	text := strings.TrimSpace(e.URL)
	bare := !strings.Contains(text, "://")
	if bare {
		text = "https://" + text
	}
	link, err := url.Parse(text)
	if err != nil || link.Hostname() == "" || (link.Scheme != "http" && link.Scheme != "https") {
		return nil, "", errors.New("url: want an address such as https://gateway.local:7480")
	}
	if bare && e.Fingerprint == "" && isLoopback(link.Hostname()) {
		link.Scheme = "http"
	}
	if token == "" {
		fragment, _ := url.ParseQuery(link.EscapedFragment()) // what does not parse holds no token
		token = fragment.Get("token")
	}
	// A path stays, for a gateway behind a reverse proxy.
	return &url.URL{Scheme: link.Scheme, Host: link.Host, Path: basePath(link.Path), RawPath: basePath(link.RawPath)}, token, nil
}

// basePath gives a link's path without the dashboard's page, and without the last slash.
func basePath(path string) string {
	return strings.TrimRight(strings.TrimSuffix(path, "/wall"), "/")
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && addr.IsLoopback())
}
