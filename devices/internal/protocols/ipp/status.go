package ipp

import (
	"cmp"
	"fmt"
	"slices"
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

func toReading(message *goipp.Message) devices.Reading {
	if message.Code > lastSuccessCode {
		return probe.Fault(devices.Degraded, devices.ReasonStatusRefused, refusalDetail(goipp.Status(message.Code)))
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

func refusalDetail(status goipp.Status) string {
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
		return probe.Fault(devices.Unknown, devices.ReasonStatusUnavailable, "The printer answers, but gives no state.")
	}

	var found probe.Findings
	var others []string
	shutDown := false
	for _, keyword := range keywords {
		name, severity := splitSeverity(keyword)
		faultState, reason := faultOf(name, severity)
		switch {
		case reason != "":
			found.Add(faultState, reason)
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

// faultOf goes by the keyword before the severity: printers send a jam as a report, and low ink as an error.
func faultOf(name, severity string) (devices.State, string) {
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
