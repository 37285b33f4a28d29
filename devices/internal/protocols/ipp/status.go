package ipp

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/OpenPrinting/goipp"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/supply"
)

// The values of printer-state.
const (
	idle    = 3
	stopped = 5
)

const lastSuccessCode = 0x00ff

func judge(message *goipp.Message) devices.Reading {
	if message.Code > lastSuccessCode {
		return probe.One(devices.Degraded, devices.ReasonStatusRefused, refusal(goipp.Status(message.Code)))
	}
	printer := attributesOf(message)
	reading := printer.status()
	reading.Info = probe.Info(map[string]string{
		"model":    printer.text("printer-make-and-model", 0),
		"firmware": printer.text("printer-firmware-string-version", 0),
	})
	if supplies := printer.supplies(); len(supplies) > 0 {
		reading.Levels = supply.Levels(supplies)
	}
	return reading
}

func refusal(status goipp.Status) string {
	if status == goipp.StatusErrorNotFound {
		return "There is no printer at the URL's path. Most use /ipp/print."
	}
	return fmt.Sprintf("The printer answers %s.", status)
}

func (a attributes) status() devices.Reading {
	state, hasState := a.integer("printer-state", 0)
	keywords := a.stateReasons()
	switch {
	case hasState && (state < idle || state > stopped):
		return probe.BadReply()
	case !hasState && len(keywords) == 0:
		return probe.One(devices.Unknown, devices.ReasonStatusUnavailable, "The printer answers, but gives no state.")
	}

	var found probe.Findings
	var others []string
	shutDown := false
	for _, keyword := range keywords {
		name, severity := splitSeverity(keyword)
		switch known, reason := meaning(name, severity); {
		case reason != "":
			found.Add(known, reason)
		case name == "shutdown":
			shutDown = true
		case severity != "-report" && name != "none" && name != "connecting-to-device":
			others = append(others, cmp.Or(supply.Keyword(name, 48), "other"))
		}
	}
	found.AddIf(shutDown && found.Reading().State != devices.Offline, devices.Offline, "printer_offline")
	if state == stopped {
		found.AddIf(!found.Any(), devices.Offline, "printer_error")
		return devices.Reading{State: devices.Offline, Reasons: found.Reading().Reasons}
	}
	// A busy printer may refuse jobs for a moment.
	found.AddIf(state == idle && a.isFalse("printer-is-accepting-jobs"), devices.Degraded, "not_accepting_jobs")
	// A maker's own keywords must not crowd out the ones that say what to do.
	others = slices.Compact(slices.Sorted(slices.Values(others)))
	for _, reason := range others[:min(len(others), devices.MaxReasons-len(found.Reading().Reasons))] {
		found.Add(devices.Degraded, reason)
	}
	return found.Reading()
}

func (a attributes) stateReasons() (keywords []string) {
	for i := range a["printer-state-reasons"] {
		if keyword := strings.ToLower(probe.Text(a.text("printer-state-reasons", i))); keyword != "" {
			keywords = append(keywords, keyword)
		}
	}
	return keywords
}

// splitSeverity takes a keyword with no suffix as an error, as RFC 8011 does.
func splitSeverity(keyword string) (name, severity string) {
	for _, suffix := range []string{"-report", "-warning"} {
		if name, found := strings.CutSuffix(keyword, suffix); found {
			return name, suffix
		}
	}
	return strings.TrimSuffix(keyword, "-error"), "-error"
}

// meaning goes by the keyword before the severity: printers send a jam as a report, and low ink as an error.
func meaning(name, severity string) (devices.State, string) {
	switch name {
	case "media-jam":
		return devices.Offline, "paper_jam"
	case "cover-open", "door-open", "interlock-open":
		return devices.Offline, "cover_open"
	case "paused":
		return devices.Offline, "paused"
	case "media-empty", "media-needed":
		if severity == "-error" {
			return devices.Offline, "paper_out"
		}
		return devices.Degraded, "paper_out" // another tray may have paper
	case "media-low":
		return devices.Degraded, "paper_low"
	case "toner-low", "marker-supply-low":
		return devices.Degraded, "supply_low"
	case "toner-empty", "marker-supply-empty":
		return devices.Degraded, "supply_empty"
	}
	return "", ""
}

// supplies reads CUPS's marker attributes, or else the standard's printer-supply.
func (a attributes) supplies() (supplies []supply.Supply) {
	for i := range a["marker-levels"] {
		kind := a.text("marker-types", i)
		if level, ok := a.integer("marker-levels", i); ok {
			name := cmp.Or(a.text("marker-names", i), kind)
			supplies = append(supplies, supply.Supply{Name: name, Level: level, Capacity: 100, Waste: isWaste(kind)})
		}
	}
	if len(supplies) > 0 {
		return supplies
	}
	for i := range min(len(a["printer-supply"]), supply.Max) {
		supplies = append(supplies, parseSupply(a.text("printer-supply", i), a.text("printer-supply-description", i)))
	}
	return supplies
}

// parseSupply reads a row such as "type=toner;maxcapacity=100;level=75;colorantname=black;".
func parseSupply(row, description string) supply.Supply {
	fields := map[string]string{}
	for field := range strings.SplitSeq(strings.ToLower(row), ";") {
		key, value, _ := strings.Cut(strings.TrimSpace(field), "=")
		fields[key] = value
	}
	number := func(key string) int64 {
		if n, err := strconv.ParseInt(fields[key], 10, 32); err == nil {
			return n
		}
		return -1
	}
	return supply.Supply{
		Name:  cmp.Or(description, fields["colorantname"]+" "+fields["type"]),
		Level: number("level"), Capacity: number("maxcapacity"),
		Waste: isWaste(fields["type"]) || fields["class"] == "receptaclethatisfilled",
	}
}

func isWaste(kind string) bool { return strings.HasPrefix(strings.ToLower(kind), "waste") }
