package doctor

import (
	"cmp"
	"strings"

	"siterelay/devices"
	"siterelay/relay/event"
)

func saysReachableOnly(text string) bool {
	return strings.Contains(strings.ToLower(text), "reachable only")
}

func hasNoReading(d event.Device) bool { return d.State == devices.Unknown && len(d.Reasons) == 0 }

func deviceFinding(d event.Device) Finding {
	level, fix := levelAndFix(d)
	return Finding{Check: devicePrefix + d.ID, Level: level, Message: describeState(d), Fix: fix}
}

func describeState(d event.Device) string {
	text := string(d.State)
	if hasNoReading(d) {
		text = "it has given no reading yet"
	}
	if len(d.Reasons) > 0 {
		text += " (" + strings.Join(d.Reasons, ", ") + ")"
	}
	if d.State == devices.Online && d.ReachableOnly && !saysReachableOnly(d.Detail) {
		text += ", reachable only"
	}
	if d.Detail != "" {
		text += ": " + d.Detail
	}
	return text
}

func levelAndFix(d event.Device) (Level, string) {
	switch {
	case d.State == devices.Online && strings.Contains(d.Detail, "Moved to "):
		return Warning, "A till that uses its old address cannot reach it. Give it a DHCP reservation, and put that address in its url."
	case d.State == devices.Online:
		return OK, ""
	case hasNoReading(d):
		return Warning, "If it sends its own reports, start the gateway, then its sender or its till's agent."
	case strings.Contains(d.Detail, "left to the gateway"):
		return Warning, "Start the gateway, and run this again."
	case d.SiteMaintenance != nil && (d.Maintenance == nil || d.Maintenance.WholeSite):
		return Warning, "The whole site is in maintenance. When the work is done: sudo siterelay maintenance end --site " + cmp.Or(d.Site, "NAME")
	case d.Maintenance != nil:
		return Warning, "When the work is done: sudo siterelay maintenance end " + d.ID
	case d.Cause != "":
		return Failure, "Mend " + d.Cause + " first, which it depends on."
	case d.Expected:
		return Warning, "It is outside its opening hours. Check again when it is switched on."
	case d.State == devices.Degraded || d.State == devices.Maintenance:
		return Warning, advice(d.Driver, d.Reasons)
	}
	return Failure, advice(d.Driver, d.Reasons)
}
