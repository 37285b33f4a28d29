package edit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Device is a [[device]] as it is written: no defaults, and no secret read. An option's key is OptionPrefix and its name.
type Device map[string]string

// OptionPrefix starts the key of a driver's option.
const OptionPrefix = "options."

// DeviceKeys lists a device's keys but its options, in the order that they are written.
func DeviceKeys() []string {
	return []string{"id", "url", "name", "kind", "group", "mac", "depends_on", "interval", "timeout", "failures", "silence"}
}

// Options gives the driver's options by name.
func (d Device) Options() map[string]string {
	options := map[string]string{}
	for key, value := range d {
		if name, ok := strings.CutPrefix(key, OptionPrefix); ok {
			options[name] = value
		}
	}
	return options
}

// Devices lists the devices that the file had when it was read.
func (f *File) Devices() (list []Device) {
	tables, _ := f.Values["device"].([]any)
	for _, item := range tables {
		table, _ := item.(map[string]any)
		options, _ := table["options"].(map[string]any)
		d := Device{}
		for key, value := range table {
			if key != "options" {
				d[key] = strings.TrimSpace(fmt.Sprint(value))
			}
		}
		for name, value := range options {
			d[OptionPrefix+name] = strings.TrimSpace(fmt.Sprint(value))
		}
		list = append(list, d)
	}
	return list
}

// indexDevices pairs the [[device]] sections with the parsed devices, which are in the same order.
func (f *File) indexDevices() {
	remaining := f.Devices()
	id := ""
	for _, s := range f.sections {
		if s.name == "device" && len(remaining) > 0 {
			id = remaining[0]["id"]
			remaining = remaining[1:]
		}
		if s.name == "device" || strings.HasPrefix(s.name, "device.") {
			f.devices[id] = append(f.devices[id], s)
		}
	}
}

// Editable is an error if the file lists its devices in a form that this package does not rewrite.
func (f *File) Editable() error {
	if _, inline := f.sections[0].find("device"); inline {
		return fmt.Errorf("%s lists its devices as device = […]: edit it by hand, or give each its own [[device]]", f.Path)
	}
	return nil
}

// Add appends a device.
func (f *File) Add(d Device) {
	s := &section{name: "device", text: "[[device]]" + f.newline, newline: f.newline}
	if last := f.sections[len(f.sections)-1]; last.text != "" {
		last.endLine()
		if !strings.HasSuffix(last.text, "\n"+f.newline) {
			last.text += f.newline
		}
	}
	f.sections = append(f.sections, s)
	f.devices[d["id"]] = []*section{s}
	f.Update(nil, d)
}

// Update writes the keys in which a device differs from what it was.
func (f *File) Update(old, d Device) {
	sections := f.devices[d["id"]]
	for _, key := range DeviceKeys() {
		if d[key] != old[key] {
			sections[0].set(key, encodeValue(key, d[key]))
		}
	}
	updateOptions(sections, old.Options(), d.Options())
}

// encodeValue quotes every value but the count of failures.
func encodeValue(key, value string) string {
	if count, err := strconv.Atoi(value); key == "failures" && err == nil {
		return strconv.Itoa(count)
	}
	return strconv.Quote(value)
}

// updateOptions keeps the way in which a device's options are written: as dotted keys, as a [device.options] table,
// or else inline.
func updateOptions(sections []*section, old, options map[string]string) {
	if len(options) == 0 || maps.Equal(options, old) {
		return
	}
	device := sections[0]
	names := slices.Sorted(maps.Keys(options))
	dotted := slices.ContainsFunc(expressions(device.text), func(e expression) bool { return strings.HasPrefix(e.key, OptionPrefix) })
	if !dotted && len(sections) == 1 {
		var pairs []string
		for _, name := range names {
			pairs = append(pairs, name+" = "+strconv.Quote(options[name]))
		}
		device.set("options", "{ "+strings.Join(pairs, ", ")+" }")
		return
	}
	for _, name := range names {
		if options[name] == old[name] {
			continue
		}
		if dotted {
			device.set(OptionPrefix+name, strconv.Quote(options[name]))
		} else {
			sections[1].set(name, strconv.Quote(options[name]))
		}
	}
}

// Remove takes a device's lines out. Lines of comment stay, since they may be about its neighbours too.
func (f *File) Remove(id string) {
	for _, s := range f.devices[id] {
		for _, e := range slices.Backward(expressions(s.text)) {
			s.text = s.text[:e.start] + s.text[e.end:]
		}
		s.text = strings.TrimLeft(s.text, "\r\n")
	}
	delete(f.devices, id)
}
