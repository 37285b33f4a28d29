package inventory

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"siterelay/devices/drivers"
	"siterelay/relay/lazy"
)

var (
	// A printer's self-test prints 192.168.001.050, and means decimal.
	leadingZeros = lazy.Regexp(`(^|\.)0{1,2}(\d)`)
	// People paste http://192.0.2.7/, 192.0.2.7/24 or 2001:db8::7/128.
	schemeOrMask = lazy.Regexp(`(?i)^https?://|\s*/\s*(\d{0,3}|255(\.\d+){3})$`)
	// They also add a remark, as in "192.0.2.7 (DHCP)".
	trailingRemark = lazy.Regexp(`\s*\([^()]*\)$`)
	// This also takes a number as a spreadsheet formats it.
	numeric = lazy.Regexp(`^[\d.,' ]+([eE]\+\d+)?$`)
	// A host name needs a hyphen, a dot or a digit. A plain word, such as DHCP, is a remark.
	hostName = lazy.Regexp(`^(localhost|[a-z0-9][\w-]*[-.\d][\w.-]*)$`)
	// These remarks would pass for host names: n.a., t.b.d., dyn.
	abbreviation = lazy.Regexp(`^(\w\.)+\w?$|^[a-z]+\.$`)
	// So would an IP address with a slip in it, such as 192.168.1.l0.
	mistypedIP = lazy.Regexp(`^\d+\.\d+\.|\.[\d-]+\.?$`)

	// An input method for Chinese or Japanese types these in place of "." and "-".
	eastAsianMarks = strings.NewReplacer("。", ".", "ー", "-", "−", "-", "‐", "-", "–", "-")
)

// inASCII turns full-width digits and marks into the usual ones.
func inASCII(cell string) string { return eastAsianMarks.Replace(norm.NFKC.String(cell)) }

// parseAddress takes HOST or HOST:PORT.
func parseAddress(cell string) (host, port string, err error) {
	text := inASCII(cell)
	if strings.ContainsAny(text, "@=") { // The error does not repeat the cell, which may hold a password.
		return "", "", errors.New("the address takes no user name, password or option; give those as options")
	}
	text = schemeOrMask.ReplaceAllString(trailingRemark.ReplaceAllString(text, ""), "")
	host, port = splitHostPort(strings.ToLower(text))
	if !isIP(host) {
		if advice := adviceOnRemark(text); advice != "" {
			return "", "", fmt.Errorf("%.40q is not an IP address or a host name; %s", cell, advice)
		}
	}
	// With a bad host too, the host's error says more.
	if port != "" && !isPort(port) && (isIP(host) || hostName.MatchString(host)) {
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

func isIP(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func isIPv6(host string) bool { return strings.Contains(host, ":") && isIP(host) }

func isAddressOrURL(cell string) bool {
	if cell == "" || strings.Contains(cell, "://") || drivers.IsPush(cell) {
		return cell != ""
	}
	_, _, err := parseAddress(cell)
	return err == nil
}

// parseHost takes an IP address or a host name. Its errors quote the whole cell.
func parseHost(host, cell string) (string, error) {
	isNumeric := numeric.MatchString(host)
	if isNumeric {
		host = leadingZeros.ReplaceAllString(host, "$1$2")
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		// What starts with 255 is a subnet mask, or everyone.
		if ip.IsUnspecified() || ip.IsMulticast() || strings.HasPrefix(host, "255.") {
			return "", fmt.Errorf("%s is not the address of one device", ip)
		}
		return ip.Unmap().String(), nil
	}
	switch {
	case holdsCard(cell):
		return "", errors.New("its address looks like a card number")
	case (isNumeric && !strings.Contains(host, ".")) || strings.Contains(host, "e+"):
		return "", fmt.Errorf("the spreadsheet has turned the IP address into the number %.40q: format the column as text, and type it again", cell)
	case isNumeric || mistypedIP.MatchString(host):
		return "", fmt.Errorf("%.40q is not an IP address such as 192.0.2.7", cell)
	case !hostName.MatchString(host) || abbreviation.MatchString(host):
		return "", fmt.Errorf("%.40q is not an IP address, or a host name such as printer.local", cell)
	}
	return host, nil
}

const macDigits = 12

var macSeparators = strings.NewReplacer(":", "", "-", "", ".", "", " ", "")

// parseMAC takes any usual spelling, and gives the one with colons.
func parseMAC(cell string) (string, error) {
	text := trailingRemark.ReplaceAllString(inASCII(cell), "") // A router adds the maker's name.
	// The arp of macOS leaves out a byte's leading zero.
	if parts := strings.Split(text, ":"); len(parts) == macDigits/2 && !slices.Contains(parts, "") {
		text = fmt.Sprintf("%02s%02s%02s%02s%02s%02s", parts[0], parts[1], parts[2], parts[3], parts[4], parts[5])
	}
	mac, err := hex.DecodeString(macSeparators.Replace(text))
	switch {
	case err == nil && len(mac) == macDigits/2:
		return net.HardwareAddr(mac).String(), nil
	case isIP(text):
		return "", fmt.Errorf("%.40q is an IP address, and not a MAC: are the columns swapped?", cell)
	case numeric.MatchString(text):
		return "", errors.New("the spreadsheet has turned the MAC into a number: type it with colons, as in 00:26:ab:12:34:56")
	}
	return "", fmt.Errorf("%.40q is not a MAC such as 00:26:ab:12:34:56", cell)
}
