package config

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"siterelay/devices/drivers"
)

// CheckHubFile gives the mistakes for which every site would refuse a file from its hub. ProblemsOf takes them apart.
func CheckHubFile(name, text string) error { return CheckHubFiles([]HubFile{{Name: name, Text: text}}) }

// CheckHubFiles is CheckHubFile for files that go to one site, and so must not clash.
func CheckHubFiles(list []HubFile) error { return new(Checker).CheckHubFiles(list...) }

// CheckHubFiles is the function of that name, for many small texts.
func (k *Checker) CheckHubFiles(list ...HubFile) error {
	l, c := k.newLoader()
	l.bindHubAlone(c, list)
	l.check(c)
	return l.err()
}

// bindHubAlone binds files as if a site had nothing else, and no limit of its own.
func (l *loader) bindHubAlone(c *Config, list []HubFile) {
	l.isPartial = true
	c.Status.MaxDevices = math.MaxInt32
	c.hub = hubState{hubSource: hubSource{isNew: true}}
	var named []Document
	for _, file := range inNameOrder(list) {
		named = append(named, Document{Path: file.Name, Text: withoutBOM(file.Text)})
	}
	documents := l.parseHub(named)
	l.declareHub(c, documents, declarations{})
	for _, doc := range documents {
		l.bindRemote(c, doc)
	}
	c.complete()
}

// HubFileHasSecret reports whether a file's text must not be shown. It is true, too, of a text with a mistake.
func HubFileHasSecret(text string) bool {
	l, c := newLoader(Sources{})
	l.bindHubAlone(c, []HubFile{{Text: text}})
	l.check(c)
	return len(l.errors) > 0 || l.holdsSecret(reflect.ValueOf(*c)) || slices.ContainsFunc(c.Devices, Device.hasSecret)
}

func (s schema) holdsSecret(table reflect.Value) bool {
	return slices.ContainsFunc(s.fields(table.Type()), func(f field) bool {
		value := table.FieldByIndex(f.index)
		switch f.shape {
		case shapeSecret:
			return !value.IsZero()
		case shapeHeaders:
			return slices.ContainsFunc(value.MapKeys(), func(name reflect.Value) bool { return isSecretHeader(name.String()) })
		case shapeSection:
			return s.holdsSecret(value)
		case shapeEntries:
			for i := range value.Len() {
				if s.holdsSecret(value.Index(i)) {
					return true
				}
			}
		default:
		}
		return false
	})
}

// hasSecret takes any path or query of a web page for one, since keys are put there too.
func (d Device) hasSecret() bool {
	scheme, rest, _ := strings.Cut(d.URL, "://")
	if protocol, _ := drivers.Lookup(scheme); protocol.PageQuery && strings.ContainsAny(strings.TrimSuffix(rest, "/"), "/?") {
		return true
	}
	shown := d.withoutSecrets()
	for name, value := range d.Options {
		if shown.Options[name] != value {
			return true
		}
	}
	return shown.URL != d.URL
}
