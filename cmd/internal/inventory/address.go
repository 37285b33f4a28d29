package inventory

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"siterelay/devices/drivers"
)

var (
	// A printer's self-test prints 192.168.001.050, and means decimal.
	padding   = regexp.MustCompile(`(^|\.)0{1,2}(\d)`)
	dressing  = regexp.MustCompile(`(?i)^https?://|/\d{0,2}$`)
	onlyDigit = regexp.MustCompile(`^[\d.,' ]+([eE]\+\d+)?$`)
	// A lone word, such as DHCP or USB, is a remark and no host.
	hostName = regexp.MustCompile(`^(localhost|[a-z0-9][\w-]*[-.\d][\w.-]*)$`)
	remark   = regexp.MustCompile(`^(wi-fi|(usb|com|lan|rs)[-\d.]*[a-c]?|(\w\.)+\w?)$`)
	// An IP address with a slip in it, such as 192.168.1.l0, would pass for a host name.
	mistyped = regexp.MustCompile(`^\d+\.\d+\.|\.[\d-]+\.?$`)
)

// readAddress takes HOST or HOST:PORT.
func readAddress(cell string) (host, port string, err error) {
	if strings.ContainsAny(cell, "@=") { // not repeated, since it may hold a password
		return "", "", errors.New("the address takes no user name, password or option; give those as options")
	}
	text := strings.ToLower(dressing.ReplaceAllString(cell, ""))
	if host, port, err = net.SplitHostPort(text); err != nil {
		host, port = strings.Trim(text, "[]"), ""
	}
	if number, err := strconv.ParseUint(port, 10, 16); port != "" && (err != nil || number == 0) && (net.ParseIP(host) != nil || hostName.MatchString(host)) {
		return "", "", fmt.Errorf("%.40q has a port that is not a number from 1 to 65535", cell)
	}
	numeric := onlyDigit.MatchString(host)
	if numeric {
		host = padding.ReplaceAllString(host, "$1$2")
	}
	switch ip, err := netip.ParseAddr(host); {
	case err == nil && (ip.IsUnspecified() || ip.IsMulticast() || host == "255.255.255.255"):
		return "", "", fmt.Errorf("%s is not the address of one device", ip)
	case err == nil:
		return ip.String(), port, nil
	case numeric && !strings.Contains(host, ".") || strings.Contains(host, "e+"):
		return "", "", fmt.Errorf("the spreadsheet has turned the IP address into the number %.40q: format the column as text, and type it again", cell)
	case numeric || mistyped.MatchString(host):
		return "", "", fmt.Errorf("%.40q is not an IP address such as 192.0.2.7", cell)
	case !hostName.MatchString(host) || remark.MatchString(host):
		return "", "", fmt.Errorf("%.40q is not an IP address or a host name; %s", cell, withoutAddress)
	}
	return host, port, nil
}

const withoutAddress = "a USB or serial device is watched by the agent on its till, and takes the driver push"

func readMAC(cell string) (string, error) {
	mac, err := hex.DecodeString(strings.NewReplacer(":", "", "-", "", ".", "", " ", "").Replace(cell))
	switch {
	case err == nil && len(mac) == 6:
		return net.HardwareAddr(mac).String(), nil
	case onlyDigit.MatchString(cell):
		return "", errors.New("the spreadsheet has turned the MAC into a number: type it with colons, as in 00:26:ab:12:34:56")
	}
	return "", fmt.Errorf("%.40q is not a MAC such as 00:26:ab:12:34:56", cell)
}

// location is the URL of a device on the network, in parts. Any other device's has no host.
type location struct{ scheme, host, port, rest string }

func locate(url string) location {
	scheme, address, _ := strings.Cut(url, "://")
	l := location{scheme: strings.ToLower(scheme)}
	if protocol, _ := drivers.Lookup(scheme); !strings.Contains(protocol.Usage, "://HOST") {
		return l
	}
	if end := strings.IndexAny(address, "/?"); end >= 0 {
		address, l.rest = address[:end], address[end:]
	}
	var err error
	if l.host, l.port, err = net.SplitHostPort(address); err != nil {
		l.host = strings.Trim(address, "[]")
	}
	l.host = strings.ToLower(l.host)
	return l
}

func (l location) String() string {
	return l.scheme + "://" + strings.TrimSuffix(net.JoinHostPort(l.host, l.port), ":") + l.rest
}
