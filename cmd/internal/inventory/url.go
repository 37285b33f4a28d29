package inventory

import (
	"net"
	"net/url"
	"strings"

	"siterelay/config/edit"
	"siterelay/devices/drivers"
	"siterelay/relay/lazy"
)

// pushURL is the URL of a device that sends its own reports.
const pushURL = "push:"

// urlParts is a device's URL. Unless its driver goes by a host on the network, it has only a scheme.
type urlParts struct {
	scheme string
	host   string
	port   string
	// rest is the path and the query.
	rest string
}

func parseDeviceURL(deviceURL string) urlParts {
	scheme, address, _ := strings.Cut(deviceURL, "://")
	parts := urlParts{scheme: strings.ToLower(scheme)}
	if protocol, _ := drivers.Lookup(scheme); !protocol.TakesHost() {
		return parts
	}
	if end := strings.IndexAny(address, "/?"); end >= 0 {
		parts.rest = address[end:]
		address = address[:end]
	}
	parts.host, parts.port = splitHostPort(address)
	parts.host = strings.ToLower(parts.host)
	return parts
}

func (u urlParts) String() string {
	return u.scheme + "://" + u.hostAndPort() + u.rest
}

func (u urlParts) hostAndPort() string {
	return strings.TrimSuffix(net.JoinHostPort(u.host, u.port), ":")
}

// isWebDriver is true of the drivers whose URL is a web page's, with a query of its own.
func isWebDriver(scheme string) bool { return scheme == "http" || scheme == "https" }

var comPort = lazy.Regexp(`(?i)^COM\d+$`)

// urlWithoutHost joins a driver and an address that is no host: a reader's id, a queue's name, or a serial port. Otherwise it is "".
func urlWithoutHost(driver, address string) string {
	protocol, known := drivers.Lookup(driver)
	switch {
	case !known || address == "" || strings.Contains(address, "://"):
		return ""
	case !protocol.TakesHost() || strings.HasPrefix(address, "/dev/"):
		return driver + "://" + address
	case comPort.MatchString(address):
		return driver + ":///" + strings.ToUpper(address)
	}
	return ""
}

// splitHostPort also takes an address with no port.
func splitHostPort(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return strings.Trim(address, "[]"), ""
	}
	return host, port
}

// cutQuery leaves a printer's name whole, since it may hold a question mark.
func cutQuery(deviceURL string) (beforeQuery, query string) {
	if protocol, _ := drivers.Lookup(parseDeviceURL(deviceURL).scheme); protocol.AddressIsName {
		return deviceURL, ""
	}
	beforeQuery, query, _ = strings.Cut(deviceURL, "?")
	return beforeQuery, query
}

// addressOf is what stands between a URL's driver and its query.
func addressOf(deviceURL string) string {
	beforeQuery, _ := cutQuery(deviceURL)
	_, address, _ := strings.Cut(beforeQuery, "://")
	return strings.TrimSpace(address)
}

// queryOf gives the options in a URL. A web page's query is not that.
func queryOf(deviceURL string) url.Values {
	if isWebURL(deviceURL) {
		return nil
	}
	_, query := cutQuery(deviceURL)
	values, _ := url.ParseQuery(query) // The config's rules refuse a malformed one.
	return values
}

// encodeQuery leaves "/" and ":" as they are, for people to read.
func encodeQuery(options url.Values) string {
	return strings.NewReplacer("%2F", "/", "%3A", ":").Replace(options.Encode())
}

// allOptions gives a device's options, with those in its URL.
func allOptions(d edit.Device) map[string]string {
	options := d.Options()
	for name, values := range queryOf(d["url"]) {
		options[strings.ToLower(strings.TrimSpace(name))] += strings.Join(values, "")
	}
	return options
}
