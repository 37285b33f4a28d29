package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"siterelay/config/edit"
	"siterelay/devices"
	"siterelay/devices/drivers"
)

// wish is a row with its cells understood.
type wish struct {
	Row
	// given holds the keys that the row states outright.
	given      edit.Device
	driver     string
	host, port string
	family     family
	// old is the configured device that the row is about, if any.
	old edit.Device
}

var optionName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

func readWish(row Row) *wish {
	cells := row.Cells
	w := &wish{Row: row, given: edit.Device{}, driver: strings.ReplaceAll(slug(cells["driver"]), "-", "")}
	for _, key := range edit.DeviceKeys() {
		w.given[key] = cells[key]
	}
	w.given["kind"] = string(kindIn(cells["kind"]))
	// A column headed "type" holds the model as often as the kind.
	w.family = familyOf(cells["maker"] + " " + cmp.Or(cells["model"], cells["kind"]))
	if kind := devices.Kind(w.given["kind"]); kind != "" && kind != w.family.kind {
		w.family = family{}
	}
	var addressErr, macErr error
	switch address := cells["address"]; {
	case address == "":
	case drivers.IsPush(address) || strings.Contains(address, "://") && !strings.HasPrefix(strings.ToLower(address), "http"):
		w.given["url"] = cmp.Or(cells["url"], address)
		if !strings.EqualFold(address, w.given["url"]) {
			w.fault = cmp.Or(w.fault, errors.New("its IP and its URL hold different URLs"))
		}
	case w.driver != "push":
		w.host, w.port, addressErr = readAddress(address)
	}
	if w.driver == "push" && w.given["url"] == "" || drivers.IsPush(w.given["url"]) {
		w.given["url"] = "push:"
	}
	if at := locate(w.given["url"]); w.given["url"] != "" {
		if addressErr = nil; w.host != "" && at.host != "" && w.host != at.host {
			addressErr = errors.New("its IP and its URL name different hosts")
		}
		w.host = at.host
	}
	if cells["mac"] != "" {
		w.given["mac"], macErr = readMAC(cells["mac"])
	}
	maps.DeleteFunc(w.given, func(_, value string) bool { return value == "" })
	w.fault = cmp.Or(w.fault, addressErr, macErr, w.readOptions())
	return w
}

var errOptions = errors.New(`options must be KEY=VALUE, joined by "&", each key once; in a value, write "&" as %26, ";" as %3B and "%" as %25`)

func (w *wish) readOptions() error {
	for pair := range strings.SplitSeq(w.Cells["options"], "&") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, value, _ := strings.Cut(pair, "=")
		// Unlike in a URL's query, "+" is itself: keys and passwords have it.
		name, nameErr := url.PathUnescape(name)
		value, valueErr := url.PathUnescape(value)
		name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
		key := edit.OptionPrefix + name
		if nameErr != nil || valueErr != nil || !optionName.MatchString(name) || w.given[key] != "" ||
			value == "" || !utf8.ValidString(value) || strings.Contains(pair, ";") {
			return errOptions
		}
		w.given[key] = value
	}
	return nil
}

// device gives what the row makes of its device, and a remark on the driver. An empty cell changes nothing.
func (w *wish) device() (d edit.Device, note string, err error) {
	d = edit.Device{}
	maps.Copy(d, w.old)
	for key, value := range w.given {
		if !says(w.old, key, value) {
			d[key] = value
		}
	}
	if w.given["url"] == "" && w.host != "" {
		var at location
		if at, note = w.choose(); at != locate(d["url"]) {
			d["url"] = at.String()
		}
	}
	d["url"] = keepSecrets(w.old, d)
	if d["url"] == "" {
		return nil, "", errors.New("it has no IP address or URL; " + withoutAddress)
	}
	if w.driver != "" && w.driver != strings.TrimSuffix(locate(d["url"]).scheme, ":") {
		return nil, "", fmt.Errorf("the driver %.20q needs an IP address, or a URL that starts with it", w.driver)
	}
	protocol, _ := drivers.Lookup(locate(d["url"]).scheme)
	guess := cmp.Or(w.family.kind, kindIn(w.Cells["model"]), kindIn(d["name"]))
	if w.old == nil && d["kind"] == "" && guess != "" && w.given["url"] == "" && protocol.Kind == devices.Other {
		d["kind"] = string(guess)
	}
	if locate(d["url"]).scheme == "ping" && w.old == nil && w.driver == "" && w.given["url"] == "" && d["kind"] == string(devices.Terminal) {
		note = "reachable only: a terminal is never asked for its status unless you name its driver"
	}
	return d, strings.Join(slices.DeleteFunc(append(w.unused(d), note), func(s string) bool { return s == "" }), "; "), nil
}

// unused names the cells that say something which the device does not get.
func (w *wish) unused(d edit.Device) (notes []string) {
	if kind := w.Cells["kind"]; kind != "" && w.given["kind"] == "" && w.Cells["model"] != "" {
		notes = append(notes, fmt.Sprintf("the kind %.40q is not used: it is not terminal, printer, scanner or other", kind))
	}
	if at := locate(d["url"]); w.port != "" && w.port != "9100" && at.host != "" && at.port != w.port {
		notes = append(notes, "the port "+w.port+" is not used: name the driver that it is for")
	}
	return notes
}

// says reports whether a device has a value already, perhaps spelt otherwise.
func says(d edit.Device, key, value string) bool {
	switch held := tidy(d[key]); key {
	case "url":
		return PublicURL(held) == value || held == value || drivers.IsPush(held) && drivers.IsPush(value)
	case "mac":
		mac, _ := readMAC(held)
		return mac == value
	case "id", "kind":
		return strings.EqualFold(held, value)
	default:
		// A URL's query has "+" for a space, and so may a sheet's options.
		return held == value || d[key] == value || strings.HasPrefix(key, edit.OptionPrefix) && held == strings.ReplaceAll(value, "+", " ")
	}
}

// choose picks the driver for a host: the row's own, or else the one in the config, or else the model's, or else ping.
func (w *wish) choose() (at location, note string) {
	at = locate(w.old["url"])
	replaced := w.given["mac"] != "" && w.old["mac"] != "" && !says(w.old, "mac", w.given["mac"])
	otherModel := w.family.pattern != nil && !slices.Contains(w.family.dialects, at.scheme)
	outdated := isDialect(at.scheme) && (otherModel || replaced && w.family.pattern == nil)
	port := w.port
	if w.driver == "" && port == "9100" && w.family.scheme != "escpos" && w.family.scheme != "tspl" {
		port = "" // the sheet gives the print port, and there is a better one to ask
	}
	switch {
	case w.driver != "" && w.driver != at.scheme:
		at = location{scheme: w.driver}
	case w.driver != "" || at.scheme != "" && at.host != "" && !outdated:
		if w.driver == "" && at.scheme != w.family.scheme {
			port = ""
		}
		if w.driver == "" && at.scheme == "ping" && w.family.scheme != "" {
			note = "still reachable only; for its status, put " + w.family.scheme + " in a driver column"
		}
	case w.old != nil && at.host == "":
		return at, "keeps its driver, which needs no IP address"
	case w.family.scheme != "":
		at = location{scheme: w.family.scheme, port: w.family.port}
	default:
		at, note = location{scheme: "ping"}, "reachable only: "+cmp.Or(w.family.advice, "no driver is certain for this model")
	}
	if at.host = w.host; at.scheme != "ping" {
		at.port = cmp.Or(port, at.port)
	}
	return at, note
}
