package alerts

import (
	"slices"

	"siterelay/devices"
	"siterelay/relay/event"
)

// What people do about several reasons alike. Any other reason is an action of its own.
const (
	reconnect     = "reconnect"
	checkStatus   = "check_status"
	charge        = "charge"
	loadPaper     = "load_paper"
	clearJam      = "clear_jam"
	replaceSupply = "replace_supply"
	emptyOutput   = "empty_output"
	closeCover    = "close_cover"
)

func actionFor(reason string) string {
	switch reason {
	case devices.ReasonUnreachable, devices.ReasonSilent, "not_present", "cloud_reports_offline":
		return reconnect
	case devices.ReasonNoStatusReply, devices.ReasonBadReply, devices.ReasonStatusUnavailable, devices.ReasonStatusRefused:
		return checkStatus
	case "battery_low", "power_low":
		return charge
	case "paper_low", "paper_out":
		return loadPaper
	case "paper_jam", "cutter_error":
		return clearJam
	case "supply_low", "supply_empty", "ribbon_out":
		return replaceSupply
	case "output_near_full", "output_full":
		return emptyOutput
	case "cover_open", "tray_missing", "printer_offline", "printer_not_ready":
		return closeCover
	}
	return reason
}

func isUrgent(reason string) bool { return event.Urgent([]string{reason}) }

// reasons gives those that ask something of people. Online or in maintenance, only the urgent ones do.
func (c change) reasons() []string {
	all := c.Reasons
	if c.Maintenance != nil {
		all = c.Maintenance.Reasons
	}
	if c.State != devices.Online && c.State != devices.Maintenance {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(reason string) bool { return !isUrgent(reason) })
}

func (c change) urgent() bool { return event.Urgent(c.reasons()) }

func (c change) actions() (actions []string) {
	for _, reason := range c.reasons() {
		actions = append(actions, actionFor(reason))
	}
	return union(actions, nil)
}

// union is sorted, and shares nothing with a or b.
func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// news gives the actions that nobody would take who knows only of the known ones.
func news(known, actions []string) []string {
	// Whoever sees to the paper opens the cover, and closes it.
	atTheCover := len(known) == 0 || slices.ContainsFunc(known, func(action string) bool {
		return action == loadPaper || action == clearJam || action == replaceSupply
	})
	return slices.DeleteFunc(slices.Clone(actions), func(action string) bool {
		return slices.Contains(known, action) || action == closeCover && atTheCover
	})
}
