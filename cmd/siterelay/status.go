package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/rtc/wire"
)

// siteStatus is GET /v1/snapshot, with each device's data drawn out for those who want no events.
type siteStatus struct {
	Site string `json:"site"`
	event.Cursor
	Time    int64             `json:"time"`
	Notices []wire.Notice     `json:"notices,omitempty"`
	Devices []json.RawMessage `json:"devices"`
	Events  []event.Event     `json:"events"`
}

func newStatusCommand(app *app) *cobra.Command {
	command := &cobra.Command{Use: "status", Short: "Show every device's state, problems first", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		status := siteStatus{Devices: []json.RawMessage{}}
		if err := app.get(cmd.Context(), "/v1/snapshot", &status); err != nil {
			return err
		}
		var list []event.Device
		for _, e := range status.Events {
			var d event.Device
			if e.Type == event.DeviceStatus && json.Unmarshal(e.Data, &d) == nil {
				list, status.Devices = append(list, d), append(status.Devices, e.Data)
			}
		}
		for _, notice := range status.Notices {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning:", plain(notice.Message))
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), status)
		}
		return printStatus(cmd, list, status.Time)
	}
	return command
}

func printStatus(cmd *cobra.Command, list []event.Device, now int64) error {
	if len(list) == 0 {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "No devices yet. Add one to the config, or have one report.")
		return err
	}
	urgency := []devices.State{devices.Offline, devices.Degraded, devices.Unknown, devices.Maintenance, devices.Online}
	slices.SortFunc(list, func(a, b event.Device) int {
		return cmp.Or(slices.Index(urgency, a.State)-slices.Index(urgency, b.State), cmp.Compare(a.ID, b.ID))
	})
	var rows [][]string
	counts := map[devices.State]int{}
	for _, d := range list {
		counts[d.State]++
		rows = append(rows, []string{d.ID, string(d.State), roughly(now - d.Since), string(d.Kind), d.Group, d.Name, deviceRemarks(d)})
	}
	if err := printTable(cmd.OutOrStdout(), []string{"DEVICE", "STATE", "FOR", "KIND", "GROUP", "NAME", "REASONS"}, rows); err != nil {
		return err
	}
	var totals []string
	for _, state := range urgency {
		if counts[state] > 0 {
			totals = append(totals, fmt.Sprint(counts[state], " ", state))
		}
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "\n%s\n", strings.Join(totals, ", "))
	return err
}

// deviceRemarks gives a device's reasons, and whatever else qualifies its state.
func deviceRemarks(d event.Device) string {
	remarks := slices.Clone(d.Reasons)
	if m := d.Maintenance; m != nil {
		remarks = append(remarks, strings.TrimSuffix("by "+m.By+": "+m.Reason, ": "))
	}
	if d.Cause != "" {
		remarks = append(remarks, "because of "+d.Cause)
	}
	if d.Expected {
		remarks = append(remarks, "outside opening hours")
	}
	if d.ReachableOnly && d.State == devices.Online {
		remarks = append(remarks, "reachable only")
	}
	if d.Incident != nil {
		for _, ack := range d.Incident.Acks {
			remarks = append(remarks, ack.By+" is on it")
		}
	}
	return strings.Join(remarks, ", ")
}

// roughly gives milliseconds in the one unit that matters.
func roughly(ms int64) string {
	switch d := time.Duration(max(ms, 0)) * time.Millisecond; {
	case d < 2*time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
}
