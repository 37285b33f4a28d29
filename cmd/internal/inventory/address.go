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
)

var (
	// A printer's self-test prints 192.168.001.050, and means decimal.
	leadingZeros = regexp.MustCompile(`(^|\.)0{1,2}(\d)`)
	// People paste http://192.0.2.7/ or 192.0.2.7/24.
	schemeOrMask = regexp.MustCompile(`(?i)^https?://|/\d{0,2}$`)
	// This also takes a number as a spreadsheet formats it.
	numeric = regexp.MustCompile(`^[\d.,' ]+([eE]\+\d+)?$`)
	// A host name needs a hyphen, a dot or a digit. A plain word, such as DHCP, is a remark.
	hostName = regexp.MustCompile(`^(localhost|[a-z0-9][\w-]*[-.\d][\w.-]*)$`)
	// These remarks would pass for host names: Wi-Fi, USB-C, COM3, n.a.
	hostLikeRemark = regexp.MustCompile(`^(wi-fi|(usb|com|lan|rs)[-\d.]*[a-c]?|(\w\.)+\w?)$`)
	// So would an IP address with a slip in it, such as 192.168.1.l0.
	mistypedIP = regexp.MustCompile(`^\d+\.\d+\.|\.[\d-]+\.?$`)
)

const noAddressAdvice = "a USB or serial device is watched by the agent on its till, and takes the driver push"

// parseAddress takes HOST or HOST:PORT.
func parseAddress(cell string) (host, port string, err error) {
	if strings.ContainsAny(cell, "@=") { // The error does not repeat the cell, which may hold a password.
		return "", "", errors.New("the address takes no user name, password or option; give those as options")
	}
	host, port = splitHostPort(strings.ToLower(schemeOrMask.ReplaceAllString(cell, "")))
	// With a bad host too, the host's error says more.
	plausibleHost := net.ParseIP(host) != nil || hostName.MatchString(host)
	if port != "" && !isPort(port) && plausibleHost {
		return "", "", fmt.Errorf("%.40q has a port that is not a number from 1 to 65535", cell)
	}
	host, err = parseHost(host, cell)
	if err != nil {
		return "", "", err
	}
	return host, port, nil
}

func isPort(text string) bool {
	number, err := strconv.ParseUint(text, 10, 16)
	return err == nil && number != 0
}

// parseHost takes an IP address or a host name. Its errors quote the whole cell.
func parseHost(host, cell string) (string, error) {
	isNumeric := numeric.MatchString(host)
	if isNumeric {
		host = leadingZeros.ReplaceAllString(host, "$1$2")
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		if ip.IsUnspecified() || ip.IsMulticast() || host == "255.255.255.255" {
			return "", fmt.Errorf("%s is not the address of one device", ip)
		}
		return ip.String(), nil
	}
	switch {
	case (isNumeric && !strings.Contains(host, ".")) || strings.Contains(host, "e+"):
		return "", fmt.Errorf("the spreadsheet has turned the IP address into the number %.40q: format the column as text, and type it again", cell)
	case isNumeric || mistypedIP.MatchString(host):
		return "", fmt.Errorf("%.40q is not an IP address such as 192.0.2.7", cell)
	case !hostName.MatchString(host) || hostLikeRemark.MatchString(host):
		return "", fmt.Errorf("%.40q is not an IP address or a host name; %s", cell, noAddressAdvice)
	}
	return host, nil
}

// parseMAC takes any usual spelling, and gives the one with colons.
func parseMAC(cell string) (string, error) {
	mac, err := hex.DecodeString(strings.NewReplacer(":", "", "-", "", ".", "", " ", "").Replace(cell))
	switch {
	case err == nil && len(mac) == 6:
		return net.HardwareAddr(mac).String(), nil
	case numeric.MatchString(cell):
		return "", errors.New("the spreadsheet has turned the MAC into a number: type it with colons, as in 00:26:ab:12:34:56")
	}
	return "", fmt.Errorf("%.40q is not a MAC such as 00:26:ab:12:34:56", cell)
}
