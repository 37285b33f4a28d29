package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"siterelay/config/edit"
	"siterelay/devices"
	"siterelay/devices/drivers"
)

// buildDevice lays the row over its old device. An empty cell changes nothing. The note is for the person who imports.
func (p *placement) buildDevice() (d edit.Device, note string, err error) {
	d = edit.Device{}
	maps.Copy(d, p.old)
	for key, value := range p.stated {
		if !hasValue(p.old, key, value) {
			d[key] = value
		}
	}
	var driverNote string
	if p.stated["url"] == "" && p.host != "" {
		var chosen urlParts
		chosen, driverNote = p.chooseURL()
		if chosen != parseDeviceURL(d["url"]) {
			d["url"] = chosen.String()
		}
	}
	d["url"] = urlWithOldSecrets(p.old, d)
	if d["url"] == "" {
		return nil, "", errors.New("it has no IP address or URL; " + noAddressAdvice)
	}
	scheme := parseDeviceURL(d["url"]).scheme
	if p.driver != "" && p.driver != strings.TrimSuffix(scheme, ":") {
		return nil, "", fmt.Errorf("the driver %.20q needs an IP address, or a URL that starts with it", p.driver)
	}
	if kind := p.guessKind(d); kind != "" {
		d["kind"] = string(kind)
	}
	if p.old == nil && p.leavesDriverOpen() && scheme == "ping" && d["kind"] == string(devices.Terminal) {
		driverNote = "reachable only: a terminal is never asked for its status unless you name its driver"
	}
	notes := append(p.unusedCells(d), driverNote)
	return d, strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; "), nil
}

// guessKind is for a new device whose kind neither the row nor its driver gives. For any other it is "".
func (p *placement) guessKind(d edit.Device) devices.Kind {
	if p.old != nil || d["kind"] != "" || p.stated["url"] != "" {
		return ""
	}
	if protocol, _ := drivers.Lookup(parseDeviceURL(d["url"]).scheme); protocol.Kind != devices.Other {
		return ""
	}
	return cmp.Or(p.family.kind, kindIn(p.Cells["model"]), kindIn(d["name"]))
}

// unusedCells gives a note for each cell that says something which the device does not get.
func (p *placement) unusedCells(d edit.Device) []string {
	var notes []string
	if kind := p.Cells["kind"]; kind != "" && p.stated["kind"] == "" && p.Cells["model"] != "" {
		notes = append(notes, fmt.Sprintf("the kind %.40q is not used: it is not terminal, printer, scanner or other", kind))
	}
	givesOwnPort := p.port != "" && p.port != printPort
	if deviceURL := parseDeviceURL(d["url"]); givesOwnPort && deviceURL.host != "" && deviceURL.port != p.port {
		notes = append(notes, "the port "+p.port+" is not used: name the driver that it is for")
	}
	return notes
}

// hasValue reports whether a device has this value already, perhaps spelt otherwise.
func hasValue(d edit.Device, key, value string) bool {
	current := cleanCell(d[key])
	switch {
	case key == "url":
		return current == value || PublicURL(current) == value || (drivers.IsPush(current) && drivers.IsPush(value))
	case key == "mac":
		mac, _ := parseMAC(current)
		return mac == value
	case key == "id" || key == "kind":
		return strings.EqualFold(current, value)
	case strings.HasPrefix(key, edit.OptionPrefix) && current == strings.ReplaceAll(value, "+", " "):
		return true // A URL's query has "+" for a space, and so may a sheet's options.
	}
	return current == value || d[key] == value
}
