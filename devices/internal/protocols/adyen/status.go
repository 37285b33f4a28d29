package adyen

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/supply"
)

const paymentsPending = "offline_payments_pending"

// diagnosis is a DiagnosisResponse. Every flag is optional, and an absent one is not false.
type diagnosis struct {
	Response  struct{ Result, ErrorCondition, AdditionalResponse string }
	POIStatus struct {
		GlobalStatus, PrinterStatus                                      string
		CommunicationOKFlag, PEDOKFlag, CardReaderOKFlag, SecurityOKFlag *bool `json:",omitempty"`
		FraudPreventionFlag                                              bool
	}
	HostStatus []struct{ IsReachableFlag *bool } `json:",omitempty"`
}

func (d *diagnosis) saysOnlyBusy() bool {
	condition := d.Response.ErrorCondition
	return d.Response.Result == "Failure" && (condition == "Busy" || condition == "InProgress") && d.POIStatus.GlobalStatus == ""
}

func (d *diagnosis) reading() devices.Reading {
	found := d.faults()
	battery, unsent := parseAdditional(d.Response.AdditionalResponse)
	levels := supply.Battery(battery, &found)
	found.AddIf(unsent != nil && *unsent > 0, devices.Degraded, paymentsPending)

	failed := d.Response.Result == "Failure"
	switch condition := d.Response.ErrorCondition; {
	case !failed, condition == "Busy", condition == "InProgress":
	case condition == "DeviceOut":
		found.Add(devices.Offline, "out_of_order")
	case condition == "UnreachableHost":
		found.Add(devices.Degraded, "host_unreachable")
	default:
		found.Add(devices.Degraded, devices.ReasonStatusRefused)
	}
	switch d.POIStatus.GlobalStatus {
	case "OK", "Busy":
	case "Maintenance":
		found.Add(devices.Maintenance, "device_maintenance")
	case "Unreachable":
		found.Add(devices.Offline, devices.ReasonUnreachable)
	case "":
		if !failed && !found.Any() {
			return probe.Fault(devices.Unknown, devices.ReasonStatusUnavailable, "The terminal answers, but gives no status.")
		}
	default:
		return probe.BadReply()
	}
	reading := found.Reading()
	reading.Levels = levels
	return reading
}

func (d *diagnosis) faults() (found probe.Findings) {
	isFalse := func(flag *bool) bool { return flag != nil && !*flag }
	status := d.POIStatus
	found.AddIf(isFalse(status.CommunicationOKFlag), devices.Degraded, "communication_fault")
	found.AddIf(isFalse(status.PEDOKFlag), devices.Degraded, "pinpad_fault")
	found.AddIf(isFalse(status.CardReaderOKFlag), devices.Degraded, "card_reader_fault")
	found.AddIf(isFalse(status.SecurityOKFlag), devices.Degraded, "security_fault")
	found.AddIf(status.FraudPreventionFlag, devices.Degraded, "tamper_suspected")
	for _, host := range d.HostStatus {
		found.AddIf(isFalse(host.IsReachableFlag), devices.Degraded, "host_unreachable")
	}
	// A terminal takes payments without its printer.
	printer := map[string]string{"PaperLow": "paper_low", "NoPaper": "paper_out", "PaperJam": "paper_jam", "OutOfOrder": "printer_fault"}[status.PrinterStatus]
	found.AddIf(printer != "", devices.Degraded, printer)
	return found
}

// parseAdditional reads AdditionalResponse, which an account's settings make either a form or JSON in base64.
func parseAdditional(text string) (battery, unsent *float64) {
	fields := map[string]string{}
	var object map[string]json.RawMessage
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && json.Unmarshal(decoded, &object) == nil {
		for name, value := range object {
			fields[name] = strings.Trim(string(value), `"`)
		}
	}
	for pair := range strings.SplitSeq(text, "&") {
		name, value, _ := strings.Cut(pair, "=")
		fields[name] = value
	}
	number := func(name string) *float64 {
		// A percent sign may follow, escaped or not.
		digits, _, _ := strings.Cut(fields[name], "%")
		if n, err := strconv.ParseFloat(digits, 64); err == nil {
			return &n
		}
		return nil
	}
	return number("batteryLevel"), number("unconfirmedBatchCount")
}
