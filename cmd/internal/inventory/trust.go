package inventory

import (
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"siterelay/config/edit"
	"siterelay/devices/drivers"
)

// A sheet may come from anyone. It says which hosts to ask, but not what of this machine's they are sent.

const byHand = `use "siterelay device add", or edit the config`

// overreach finds what a row may not do to a device, which is old if it is known. given is what the row itself states.
func overreach(old, next, given edit.Device) error {
	was, is := settings(old), settings(next)
	for _, name := range slices.Sorted(maps.Keys(is)) {
		if isLocal(name) && is[name] != was[name] {
			return fmt.Errorf("a sheet cannot name a local file or variable, as %.30s does: %s", name, byHand)
		}
	}
	if at := address(next["url"]); strings.HasPrefix(at, "/") && at != address(old["url"]) && (!serialPort.MatchString(at) || at != path.Clean(at)) {
		return fmt.Errorf("a sheet cannot name a local file, but for a serial port such as /dev/ttyUSB0: %s", byHand)
	}
	if old == nil || destination(old) == destination(next) {
		return nil
	}
	stated := settings(given)
	for _, name := range slices.Sorted(maps.Keys(is)) {
		initial, secret := secretOption(old["url"], name)
		if isFetched(name) || secret && is[name] != initial && is[name] != stated[name] {
			return fmt.Errorf(`the stored %s would go to another address, which a sheet cannot decide: use "siterelay device add %s ADDRESS --update", or edit the config`,
				name, old["id"])
		}
	}
	return nil
}

var serialPort = regexp.MustCompile(`^/dev/(tty[A-Za-z]+\d+|rfcomm\d+|serial\d|(tty|cu)\.[\w.-]+|serial/by-(id|path)/[^/]+)$`)

func isFetched(name string) bool {
	return strings.HasSuffix(name, "_file") || strings.HasSuffix(name, "_env")
}

func isLocal(name string) bool { return isFetched(name) || name == "sysfs" }

// address is what stands between a URL's driver and its query.
func address(deviceURL string) string {
	_, rest, _ := strings.Cut(deviceURL, "://")
	rest, _, _ = strings.Cut(rest, "?")
	return strings.TrimSpace(rest)
}

func queryOf(deviceURL string) url.Values {
	_, query, _ := strings.Cut(deviceURL, "?")
	values, _ := url.ParseQuery(query) // the config's rules refuse a malformed one
	return values
}

// settings gives a device's options, with those in its URL.
func settings(d edit.Device) map[string]string {
	all := d.Options()
	for name, values := range queryOf(d["url"]) {
		all[strings.ToLower(strings.TrimSpace(name))] += strings.Join(values, "")
	}
	return all
}

// destination is all that decides who gets a device's secrets. A cloud terminal's id does not.
func destination(d edit.Device) string {
	at := locate(d["url"])
	parts := []string{at.scheme}
	if at.host != "" || strings.HasPrefix(address(d["url"]), "/") {
		parts = append(parts, strings.ToLower(address(d["url"])))
	}
	options := settings(d)
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if strings.HasSuffix(name, "_url") || slices.Contains([]string{"tls", "ca", "fingerprint"}, name) {
			parts = append(parts, name, options[name])
		}
	}
	return fmt.Sprintf("%q", parts)
}

// secretOption reports whether an option of a URL's driver is secret, and gives its default, which is not.
func secretOption(deviceURL, name string) (initial string, secret bool) {
	protocol, _ := drivers.Lookup(locate(deviceURL).scheme)
	for _, option := range protocol.Options {
		if option.Name == name {
			return option.Default, option.Secret
		}
	}
	return "", false
}

// keepSecrets gives the new URL with the secrets that an export left out of the old one, if the driver is the same.
func keepSecrets(old, next edit.Device) string {
	deviceURL, has := next["url"], settings(next)
	if locate(old["url"]).scheme != locate(deviceURL).scheme {
		return deviceURL
	}
	held := queryOf(old["url"])
	for _, name := range slices.Sorted(maps.Keys(held)) {
		if _, secret := secretOption(deviceURL, name); !secret || has[name]+has[name+"_file"]+has[name+"_env"] != "" || queryOf(deviceURL).Has(name) {
			continue
		}
		joint := "?"
		if strings.Contains(deviceURL, "?") {
			joint = "&"
		}
		deviceURL += joint + encodeQuery(url.Values{name: held[name]})
	}
	return deviceURL
}
