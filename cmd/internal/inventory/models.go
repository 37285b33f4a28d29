package inventory

import (
	"regexp"
	"slices"

	"siterelay/devices"
)

// family is a line of models that share a protocol.
type family struct {
	// pattern is matched against the slug of the maker and model.
	pattern *regexp.Regexp
	kind    devices.Kind
	// scheme is empty unless a query is known to be understood: a printer prints one that it does not understand.
	scheme string
	// port is a status port, where there is one beside the print port.
	port string
	// dialects lists the printer languages that someone may rightly have chosen for it.
	dialects []string
	advice   string
}

func words(pattern string) *regexp.Regexp { return regexp.MustCompile(`(^|-)(` + pattern + `)`) }

var families = []family{
	{pattern: words(`tm-?(t20|t70|t81|t82|t83|t88|m10|m30|m50|l90|l100|u220|p20|p80|h6000)(\D|$)`),
		kind: devices.Printer, scheme: "escpos", dialects: []string{"escpos", "epos"}},
	{pattern: words(`tsp-?(100|143|650|654|700|743|800|847)(\D|$)|mc-?print|mcp-?[23]\d`),
		kind: devices.Printer, scheme: "star", port: "9101", dialects: []string{"star", "escpos"}},
	{pattern: words(`(zd-?[456]|zt-?[1-6]|zq-?[56])\d\d`), kind: devices.Printer, scheme: "zpl", port: "9200", dialects: []string{"zpl"}},
	{pattern: words(`(g[kx]-?4|zd-?2)\d\d`), kind: devices.Printer, dialects: []string{"zpl"},
		advice: "if this Zebra is set to ZPL and not EPL, put zpl in a driver column"},
	{pattern: words(`tsc-(te|ttp|tdp|da|tx|tc|mb|ml|mh)-?\d`), kind: devices.Printer, scheme: "tspl", dialects: []string{"tspl", "zpl"}},
	{pattern: words(`laserjet|officejet|ecosys|taskalfa|imagerunner|i-sensys|versalink|bizhub|brother-(hl|mfc|dcp)`),
		kind: devices.Printer, scheme: "ipp"},
	{pattern: words(`verifone|ingenico|adyen|castles|ccv|pax(-|$)|sumup|wisepos|stripe|[pvm]400|(desk|move|lane)-?\d{4}`), kind: devices.Terminal},
	{pattern: words(`datalogic|voyager|xenon|gryphon|magellan|(ds|ls|li)-?\d{4}`), kind: devices.Scanner},
}

var doubt = regexp.MustCompile(`(?i)\?|compatib|kompatib|clone|emulat|similar|fiscal|fiskal|\b(like|or|oder|maybe|was|not)\b`)

// familyOf is empty for a model that is unknown, in doubt, or one of two.
func familyOf(model string) (found family) {
	name := slug(model)
	for _, f := range families {
		if f.pattern.MatchString(name) {
			if found.pattern != nil || doubt.MatchString(model) {
				return family{}
			}
			found = f
		}
	}
	return found
}

// isDialect reports whether a driver's query means something else to another maker's printer.
func isDialect(scheme string) bool {
	return slices.Contains([]string{"escpos", "epos", "star", "zpl", "tspl"}, scheme)
}

var (
	printerWords  = regexp.MustCompile(`(?i)printer|drucker|imprimante|impresora`)
	scannerWords  = regexp.MustCompile(`(?i)scanner|barcode`)
	terminalWords = regexp.MustCompile(`(?i)terminal|card (reader|machine)|pin ?pad|\bpdq\b`)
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
