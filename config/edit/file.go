// Package edit changes single values in config files that people also edit. Every other byte stays.
package edit

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// File is one TOML file, cut at each table's header.
type File struct {
	Path string
	// Values is the file as it was read, with keys in lower case.
	Values map[string]any

	original string
	newline  string
	sections []*section
	// devices holds each [[device]] by id, followed by its sub-tables.
	devices map[string][]*section
}

// Parse takes a file's text.
func Parse(path, text string) (*File, error) {
	f := &File{Path: path, original: text, newline: "\n", devices: map[string][]*section{}}
	if strings.Contains(text, "\r\n") {
		f.newline = "\r\n"
	}
	if toml.Unmarshal([]byte(text), &f.Values) != nil { // the parser's message may repeat a secret
		return nil, fmt.Errorf("%s is not valid TOML: \"siterelay config check\" names the line", path)
	}
	f.Values = lowerKeys(f.Values).(map[string]any)
	start, name, unclaimed, id := 0, "", f.Devices(), ""
	cut := func(end int) {
		s := &section{text: text[start:end], newline: f.newline}
		f.sections = append(f.sections, s)
		if name == "device" && len(unclaimed) > 0 {
			id, unclaimed = unclaimed[0]["id"], unclaimed[1:]
		}
		if name == "device" || strings.HasPrefix(name, "device.") {
			f.devices[id] = append(f.devices[id], s)
		}
	}
	for _, e := range expressions(text) {
		if e.kind != unstable.KeyValue {
			cut(e.line)
			start, name = e.line, e.key
		}
	}
	cut(len(text))
	return f, nil
}

func lowerKeys(value any) any {
	switch v := value.(type) {
	case map[string]any:
		lower := map[string]any{}
		for key, item := range v {
			lower[strings.ToLower(key)] = lowerKeys(item)
		}
		return lower
	case []any:
		for i := range v {
			v[i] = lowerKeys(v[i])
		}
	}
	return value
}

// Text is the file with its changes.
func (f *File) Text() string {
	var text strings.Builder
	for _, s := range f.sections {
		text.WriteString(s.text)
	}
	return text.String()
}

// Begin gives a file that is still empty its first text, which must set nothing.
func (f *File) Begin(text string) {
	if len(f.sections) == 1 && strings.TrimSpace(f.sections[0].text) == "" {
		if blank, err := Parse(f.Path, text); err == nil {
			f.sections, f.newline = blank.sections, blank.newline
		}
	}
}

// Set gives a top-level key a value. A new key goes under the comment that shows it, if there is one.
func (f *File) Set(key, value string) {
	top := f.sections[0]
	if old, set := f.Values[key]; set && old == value {
		return
	}
	example := regexp.MustCompile(`(?m)^# ?` + regexp.QuoteMeta(key) + ` = .*\n`).FindStringIndex(top.text)
	if _, set := top.find(key); !set && example != nil {
		top.insert(example[1], key, strconv.Quote(value))
	} else {
		top.set(key, strconv.Quote(value))
	}
}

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
		for prefix, values := range map[string]map[string]any{"": table, OptionPrefix: options} {
			for key, value := range values {
				d[prefix+key] = strings.TrimSpace(fmt.Sprint(value))
			}
		}
		delete(d, "options")
		list = append(list, d)
	}
	return list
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
	s := &section{text: "[[device]]" + f.newline, newline: f.newline}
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
	own := f.devices[d["id"]]
	for _, key := range DeviceKeys() {
		if count, err := strconv.Atoi(d[key]); d[key] != old[key] && key == "failures" && err == nil {
			own[0].set(key, strconv.Itoa(count))
		} else if d[key] != old[key] {
			own[0].set(key, strconv.Quote(d[key]))
		}
	}
	options := d.Options()
	if maps.Equal(options, old.Options()) {
		return
	}
	dotted := slices.ContainsFunc(expressions(own[0].text), func(e expression) bool { return strings.HasPrefix(e.key, OptionPrefix) })
	var inline []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		switch value := strconv.Quote(options[name]); {
		case len(own) == 1 && !dotted:
			inline = append(inline, name+" = "+value)
		case options[name] == old[OptionPrefix+name]:
		case dotted:
			own[0].set(OptionPrefix+name, value)
		default:
			own[1].set(name, value)
		}
	}
	if inline != nil {
		own[0].set("options", "{ "+strings.Join(inline, ", ")+" }")
	}
}

// Remove takes a device's lines out. Lines of comment stay, since they may be about its neighbours too.
func (f *File) Remove(id string) {
	for _, s := range f.devices[id] {
		for _, e := range slices.Backward(expressions(s.text)) {
			s.text = s.text[:e.line] + s.text[e.next:]
		}
		s.text = strings.TrimLeft(s.text, "\r\n")
	}
	delete(f.devices, id)
}
