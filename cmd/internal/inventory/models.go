package inventory

import (
	"siterelay/devices"
	"siterelay/relay/lazy"
)

// modelFamily is a line of models that share a protocol. The zero value is an unknown model.
type modelFamily struct {
	// pattern is matched against the slug of the maker and model.
	pattern *lazy.Pattern
	kind    devices.Kind
	// scheme is empty unless a query is known to be understood: a printer prints one that it does not understand.
	scheme string
	// port is a status port, where there is one beside the print port.
	port string
	// languages lists the printer languages that someone may rightly have chosen for it.
	languages []string
	// advice is the note for a model that gets no driver.
	advice string
}

func (f modelFamily) isKnown() bool { return f.pattern != nil }

// atWordStart matches a pattern at the start of any word of a slug.
func atWordStart(pattern string) *lazy.Pattern { return lazy.Regexp(`(^|-)(` + pattern + `)`) }

var modelFamilies = []modelFamily{
	{
		pattern:   atWordStart(`tm-?(t20|t70|t81|t82|t83|t88|m10|m30|m50|l90|l100|u220|p20|p80|h6000)(\D|$)`),
		kind:      devices.Printer,
		scheme:    "escpos",
		languages: []string{"escpos", "epos"},
	},
	{
		pattern:   atWordStart(`tsp-?(100|143|650|654|700|743|800|847)(\D|$)|mc-?print|mcp-?[23]\d`),
		kind:      devices.Printer,
		scheme:    "star",
		port:      "9101",
		languages: []string{"star", "escpos"},
	},
	{
		pattern:   atWordStart(`(zd-?[456]|zt-?[1-6]|zq-?[56])\d\d`),
		kind:      devices.Printer,
		scheme:    "zpl",
		port:      "9200",
		languages: []string{"zpl"},
	},
	{
		pattern:   atWordStart(`(g[kx]-?4|zd-?2)\d\d`),
		kind:      devices.Printer,
		languages: []string{"zpl"},
		advice:    "if this Zebra is set to ZPL and not EPL, put zpl in a driver column",
	},
	{
		pattern:   atWordStart(`tsc-(te|ttp|tdp|da|tx|tc|mb|ml|mh)-?\d`),
		kind:      devices.Printer,
		scheme:    "tspl",
		languages: []string{"tspl", "zpl"},
	},
	{
		pattern: atWordStart(`laserjet|officejet|ecosys|taskalfa|imagerunner|i-sensys|versalink|bizhub|brother-(hl|mfc|dcp)`),
		kind:    devices.Printer,
		scheme:  "ipp",
	},
	{
		pattern: atWordStart(`verifone|ingenico|adyen|castles|ccv|pax(-|$)|sumup|wisepos|stripe|[pvm]400|(desk|move|lane)-?\d{4}`),
		kind:    devices.Terminal,
	},
	{
		pattern: atWordStart(`datalogic|voyager|xenon|gryphon|magellan|(ds|ls|li)-?\d{4}`),
		kind:    devices.Scanner,
	},
}

// uncertainWords mark a model that may not be what it is called, as in "TM-T88 compatible".
var uncertainWords = lazy.Regexp(`(?i)\?|compatib|kompatib|clone|emulat|similar|fiscal|fiskal|\b(like|or|oder|maybe|was|not)\b`)

// familyOf is empty for a model that is unknown, uncertain, or of two families.
func familyOf(model string) modelFamily {
	name := slug(model)
	var found []modelFamily
	for _, family := range modelFamilies {
		if family.pattern.MatchString(name) {
			found = append(found, family)
		}
	}
	if len(found) != 1 || uncertainWords.MatchString(model) {
		return modelFamily{}
	}
	return found[0]
}

var (
	printerWords  = lazy.Regexp(`(?i)printer|drucker|imprimante|impresora`)
	scannerWords  = lazy.Regexp(`(?i)scanner|barcode`)
	terminalWords = lazy.Regexp(`(?i)terminal|card (reader|machine)|pin ?pad|\bpdq\b`)
)

// kindIn finds the kind in words such as "Receipt printer".
func kindIn(text string) devices.Kind {
	switch {
	case printerWords.MatchString(text):
		return devices.Printer
	case scannerWords.MatchString(text):
		return devices.Scanner
	case terminalWords.MatchString(text):
		return devices.Terminal
	case slug(text) == string(devices.Other):
		return devices.Other
	}
	return ""
}
