package config

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"siterelay/devices"
	"siterelay/relay/alerts/senders"
	"siterelay/relay/join"
	"siterelay/relay/lazy"
)

var (
	hashPattern   = lazy.Regexp(`^sha256:[0-9a-f]{64}$`)
	streamPattern = lazy.Regexp(`^[\w-]{1,64}$`)
	stunPattern   = lazy.Regexp(`^stuns?:[^\s/@?]+$`)
	turnPattern   = lazy.Regexp(`^turns?:[^\s/@?]+(\?transport=(udp|tcp))?$`)
)

// checkFormat checks text against a format tag, and gives its usual spelling. No error repeats the text, which may hold a secret.
func checkFormat(format, text string) (string, error) {
	must := func(ok bool, rule string) (string, error) {
		if !ok {
			return "", errors.New("must be " + rule)
		}
		return text, nil
	}
	switch format {
	case "alert_type":
		return checkWord(text, senders.Types())
	case "weekly":
		return checkWeekly(text)
	case "site":
		return must(validSite(text), `1 to 64 letters, digits, "_" or "-", starting with a letter or digit, and not "site"`)
	case "device_id":
		return must(devices.ValidID(text), devices.IDRule)
	case "label":
		text = strings.ReplaceAll(text, noBreakSpace, " ") // Otherwise two groups could look alike and differ.
		return must(validLabel(text), fmt.Sprintf("one line of at most %d characters", devices.MaxLabelLength))
	case "listen":
		_, port, err := net.SplitHostPort(text)
		return must(err == nil && validPort(port) && !strings.Contains(text, "/"), `HOST:PORT or :PORT, such as "0.0.0.0:7480"`)
	case "advertise":
		_, errAlone := netip.ParseAddr(text)
		withPort, _ := netip.ParseAddrPort(text)
		return must(errAlone == nil || withPort.Port() != 0, "an IP address, or IP:PORT")
	case "http_url":
		return must(parseURL(text, "http", "https") != nil, "a URL that starts with http:// or https://")
	case "base_url":
		text = strings.TrimRight(text, "/")
		return must(parseURL(text, "http", "https") != nil && !strings.ContainsAny(text, "?#@"), `an address such as "https://gateway.example:7480"`)
	case "origin":
		text = asOrigin(text)
		return must(text != "", `an origin with no path, such as "https://portal.example", or "*"`)
	case "nats_url":
		return must(validNATS(text), `a URL such as "nats://HOST:4222", or several with commas between`)
	case "hub_address":
		_, err := join.ParseAddresses(text, 1)
		return must(err == nil, `a name such as "hub.example.com" or an IP address, with or without ":PORT", or several with commas between`)
	case "mqtt_url":
		return checkMQTTURL(text)
	case "mqtt_topic":
		return checkMQTTTopic(text)
	case "stun":
		return must(stunPattern.MatchString(text), `like "stun:HOST:3478"`)
	case "turn":
		return must(turnPattern.MatchString(text), `like "turn:HOST:3478" or "turns:HOST:5349?transport=tcp"`)
	case "stream":
		return must(streamPattern.MatchString(text), `1 to 64 letters, digits, "_" or "-"`)
	case "mac":
		mac, _ := net.ParseMAC(text)
		text = mac.String()
		return must(len(mac) == 6, `a MAC address such as "00:26:ab:12:34:56"`)
	case "hash":
		text = strings.ToLower(text)
		return must(hashPattern.MatchString(text), `"sha256:" and the 64 hex digits of the token's hash, never the token itself`)
	case "glob":
		_, err := path.Match(text, "")
		return must(err == nil, `a pattern such as "till-*"`)
	case "site_glob":
		return checkSiteGlob(text)
	case "reason":
		return checkReason(text)
	case "email":
		_, err := mail.ParseAddress(text)
		return must(err == nil, `one e-mail address; write several as ["a@example.com", "b@example.com"]`)
	case "signing_secret":
		encoded, isStandardWebhooks := strings.CutPrefix(text, "whsec_")
		if !isStandardWebhooks {
			return text, nil
		}
		key, err := base64.StdEncoding.DecodeString(encoded)
		return must(err == nil && len(key) > 0, `base64 after "whsec_"`)
	}
	return text, nil
}

func validSite(name string) bool { return devices.ValidID(name) && !strings.Contains(name, ".") }

func validLabel(text string) bool {
	return utf8.RuneCountInString(text) <= devices.MaxLabelLength && !strings.ContainsFunc(text, unicode.IsControl)
}

func validPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil
}

// parseURL gives nil unless text is a URL with a host and one of the schemes.
func parseURL(text string, schemes ...string) *url.URL {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || !slices.Contains(schemes, u.Scheme) {
		return nil
	}
	if u.Port() != "" && !validPort(u.Port()) {
		return nil
	}
	return u
}

func validNATS(urls string) bool {
	for text := range strings.SplitSeq(urls, ",") {
		if parseURL(strings.TrimSpace(text), "nats", "tls", "ws", "wss") == nil {
			return false
		}
	}
	return true
}

// asOrigin spells an origin as browsers send it, or gives "".
func asOrigin(text string) string {
	if text == "*" {
		return text
	}
	text = strings.TrimSuffix(strings.ToLower(text), "/")
	u := parseURL(text, "http", "https")
	switch {
	case u == nil || text != u.Scheme+"://"+u.Host || strings.Contains(text, "*"):
		return ""
	case u.Scheme == "https":
		return strings.TrimSuffix(text, ":443")
	}
	return strings.TrimSuffix(text, ":80")
}
