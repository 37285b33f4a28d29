package webpage

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/web"
	"siterelay/relay/lazy"
)

const maxExpect = 1000

func open(target devices.Target) (devices.Driver, error) {
	page, err := parsePage(target)
	if err != nil {
		return nil, err
	}
	header, err := signIn(target.Options)
	if err != nil {
		return nil, err
	}
	wanted, err := parseWanted(target.Options)
	if err != nil {
		return nil, err
	}
	fingerprint, err := web.ParsePin(target.Options)
	if err != nil {
		return nil, err
	}
	if fingerprint != nil && page.Scheme != "https" {
		return nil, errors.New("option fingerprint needs https://")
	}
	trust := &web.Trust{Pin: fingerprint}
	request := web.Request{URL: page, Header: header, TLS: trust.Config(), Private: true, Prefix: maxRead}
	if fingerprint == nil && (header != nil || hasSecret(page)) {
		request.TLS = web.VerifiedConfig(page.Hostname())
	}
	return &driver{request: request, trust: trust, wanted: wanted}, nil
}

// parsePage takes a URL as it is copied from a browser.
func parsePage(target devices.Target) (url.URL, error) {
	address, _, hasFragment := strings.Cut(target.Address, "#")
	query, _, _ := strings.Cut(target.Query, "#")
	if hasFragment {
		query = ""
	}
	host, typedPath, _ := strings.Cut(address, "/")
	defaultPort := map[string]int{"http": 80, "https": 443}[target.Scheme]
	host, err := probe.HostPort(host, defaultPort)
	if err != nil {
		return url.URL{}, err
	}
	_, port, _ := net.SplitHostPort(host)
	port = strings.TrimLeft(port, "0")
	if slices.Contains([]string{"9100", "9101", "9102", "20007"}, port) {
		return url.URL{}, fmt.Errorf("port %s is where printers or terminals take their work, and a request would be printed or disturb a sale", port)
	}
	path, err := url.ParseRequestURI("/" + escapeTyped(typedPath))
	if err != nil {
		return url.URL{}, errors.New(`the path is not valid in a URL; write "%" as %25`)
	}
	// Some servers do not know their own name with the default port after it.
	host = strings.TrimSuffix(host, ":"+strconv.Itoa(defaultPort))
	return url.URL{Scheme: target.Scheme, Host: host, Path: path.Path, RawPath: path.RawPath, RawQuery: escapeTyped(query)}, nil
}

var unsafeInURL = lazy.Regexp(`[^!-~]`)

// escapeTyped escapes spaces and other scripts, as a browser does. The rest is sent as it was typed.
func escapeTyped(query string) string {
	return unsafeInURL.ReplaceAllStringFunc(query, url.PathEscape)
}

func hasSecret(page url.URL) bool {
	return Protocol().HideSecrets(page.RawQuery) != page.RawQuery
}

// signIn gives the header for the options' credentials, or nil if there are none.
func signIn(options map[string]string) (http.Header, error) {
	user, password, token := options["user"], options["password"], options["token"]
	switch {
	case token != "" && user+password != "":
		return nil, errors.New("give option token, or user and password, but not both")
	case !httpguts.ValidHeaderFieldValue(token):
		return nil, errors.New("option token must be one line")
	case strings.Contains(user, ":"):
		return nil, errors.New(`option user cannot have a ":"`)
	case token != "":
		return http.Header{"Authorization": {"Bearer " + token}}, nil
	case user+password != "":
		return http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))}}, nil
	}
	return nil, nil
}

func parseWanted(options map[string]string) (wanted, error) {
	w := wanted{text: strings.ToLower(options["expect"])}
	if len(options["expect"]) > maxExpect {
		return w, fmt.Errorf("option expect is longer than %d bytes", maxExpect)
	}
	for _, word := range strings.Fields(strings.ReplaceAll(options["status"], ",", " ")) {
		status, err := strconv.Atoi(word)
		if err != nil || status < 200 || status > 599 {
			return w, errors.New("option status must list numbers from 200 to 599, such as 200,401")
		}
		w.statuses = append(w.statuses, status)
	}
	return w, nil
}
