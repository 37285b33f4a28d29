package drivers

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/devices/network"
	"siterelay/relay/lazy"
)

// RemoteError is the refusal of a device by CheckRemote.
type RemoteError struct {
	// Key is "url" or "options.NAME".
	Key     string
	Message string
}

func (e *RemoteError) Error() string { return e.Key + ": " + e.Message }

const onlyInFile = "can only be set in a config file on the gateway"

// CheckRemote refuses what only this machine's owner may ask of a driver, for a device that came over the network.
// It gives nil for a URL that is wrong in some other way, which Open reports.
func CheckRemote(deviceURL string, options map[string]string) *RemoteError {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if strings.HasSuffix(name, "_file") || strings.HasSuffix(name, "_env") {
			return &RemoteError{"options." + name, "names a file or variable, which " + onlyInFile}
		}
	}
	protocol, target, err := described().parse(deviceURL, options)
	if err != nil {
		return nil //nolint:nilerr // Open reports it.
	}
	keyOf := func(option string) string {
		if _, given := options[option]; given {
			return "options." + option
		}
		return "url"
	}
	for _, option := range protocol.Options {
		if option.FileOnly != "" && target.Options[option.Name] != option.Default {
			return &RemoteError{keyOf(option.Name), fmt.Sprintf("option %s %s, since %s", option.Name, onlyInFile, option.FileOnly)}
		}
	}
	if api, err := url.Parse(strings.TrimSpace(target.Options["api_url"])); err == nil {
		if problem := portProblem("https", api.Hostname(), api.Port()); problem != "" {
			return &RemoteError{keyOf("api_url"), problem}
		}
	}
	if problem := addressProblem(protocol, target.Address); problem != "" {
		return &RemoteError{"url", problem}
	}
	return nil
}

func addressProblem(protocol devices.Protocol, address string) string {
	switch {
	case NamesPrintServer(protocol.Scheme + "://" + address):
		return "a Windows print server " + onlyInFile + ", since Windows would sign in to it"
	case !protocol.TakesHost():
		return ""
	case strings.HasPrefix(address, "/") && !IsSerialPort(address):
		return "a path " + onlyInFile + ", unless it is a serial port such as /dev/ttyUSB0 or /COM3"
	}
	host, port := hostAndPort(protocol, address)
	return portProblem(protocol.Scheme, host, port)
}

// portProblem says why a driver must not be sent to this host and port, or gives "".
func portProblem(scheme, host, port string) string {
	address, _ := netip.ParseAddr(host)
	port = strings.TrimLeft(port, "0")
	speaksHTTP := slices.Contains([]string{"http", "https", "ipp", "ipps", "epos", "escl", "adyen"}, scheme)
	switch {
	case network.IsMetadata(address):
		return "that is the address of a cloud's metadata service, and no device is there"
	case port == "20007" && scheme != "zvt":
		return "port 20007 is where a payment terminal serves its till, and a connection could disturb a sale; use ping://"
	case slices.Contains([]string{"9100", "9101", "9102"}, port) && (speaksHTTP || scheme == "zvt"):
		return fmt.Sprintf("port %s is where a printer takes its work, and it would print this driver's request", port)
	}
	return ""
}

// hostAndPort gives the host of an address, and its port or else the protocol's. Both are empty for a device with no host.
func hostAndPort(protocol devices.Protocol, address string) (host, port string) {
	if !hasHost(protocol, address) {
		return "", ""
	}
	host, portAndPath := cutHost(address)
	port, _, _ = strings.Cut(strings.TrimPrefix(portAndPath, ":"), "/")
	_, afterHost, _ := strings.Cut(protocol.Usage, "HOST[:")
	usual, _, _ := strings.Cut(afterHost, "]")
	return host, cmp.Or(strings.TrimLeft(port, "0"), usual)
}

var serialPortPattern = lazy.Regexp(`^/dev/(tty([A-Z][A-Za-z]*|[a-z]{3,})\d+|rfcomm\d+|serial\d|(tty|cu)\.[\w.-]+|serial/by-(id|path)/[^/]+)$|^/(?i:COM)\d+$`)

// IsSerialPort reports whether a path is a serial port by its name alone. Merely opening some other devices has an effect.
func IsSerialPort(name string) bool {
	return name == path.Clean(name) && serialPortPattern.MatchString(name)
}

// NamesPath reports whether a URL leads to a serial port or another path of this machine, in any spelling.
func NamesPath(deviceURL string) bool { return placeOf(deviceURL).serial != "" }

// NamesPrintServer reports whether a URL is a Windows queue such as \\SERVER\QUEUE or http://SERVER/QUEUE, also with escapes.
func NamesPrintServer(deviceURL string) bool {
	name, isQueue := strings.CutPrefix(strings.ToLower(deviceURL), "winspool://")
	name = strings.NewReplacer("%5c", `\`, "%2f", "/").Replace(name)
	return isQueue && (strings.Contains(name, `\`) || strings.Contains(name, "//"))
}
