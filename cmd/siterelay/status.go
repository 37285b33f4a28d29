package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/rtc/client"
	"siterelay/rtc/wire"
)

// unconfirmed stands in place of the state of a device that the gateway cannot vouch for.
const unconfirmed devices.State = "unconfirmed"

// siteStatus is GET /v1/snapshot, with each device's and site's data drawn out for those who want no events.
type siteStatus struct {
	Site string `json:"site"`
	event.Cursor
	Time        int64             `json:"time"`
	Notices     []wire.Notice     `json:"notices,omitempty"`
	Unconfirmed []string          `json:"unconfirmed"`
	Sites       []json.RawMessage `json:"sites,omitempty"`
	Devices     []json.RawMessage `json:"devices"`
	Events      []event.Event     `json:"events"`
}

// shownDevice is a device, or on a hub a site.
type shownDevice struct {
	event.Device
	Notices     []wire.Notice `json:"notices"`
	Unconfirmed bool          `json:"unconfirmed"`
	LastKnown   *lastKnown    `json:"last_known"`
}

// lastKnown is the stored state of a device that is shown as unknown.
type lastKnown struct {
	State   devices.State `json:"state"`
	Reasons []string      `json:"reasons,omitempty"`
}

func (d shownDevice) shownState() devices.State {
	if d.Unconfirmed {
		return unconfirmed
	}
	return d.State
}

// shownReasons gives a device's reasons. Maintenance covers them, unless they are urgent.
func shownReasons(d event.Device) []string {
	if d.Maintenance != nil && event.Urgent(d.Maintenance.Reasons) {
		return d.Maintenance.Reasons
	}
	return d.Reasons
}

func newStatusCommand(app *app) *cobra.Command {
	command := &cobra.Command{Use: "status", Short: "Show every device's state, problems first", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		var status siteStatus
		if err := app.get(cmd.Context(), "/v1/snapshot", &status); err != nil {
			return err
		}
		status.drawOut()
		for _, notice := range status.Notices {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning:", plain(notice.Message))
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), status)
		}
		return status.print(cmd.OutOrStdout())
	}
	return command
}

// drawOut fills Sites and Devices from the events. While the gateway cannot keep state current, no device is confirmed.
func (s *siteStatus) drawOut() {
	stale := wire.AnyStale(s.Notices)
	listed := slices.Sorted(slices.Values(s.Unconfirmed))
	s.Devices, s.Unconfirmed = []json.RawMessage{}, []string{}
	for _, e := range s.Events {
		id := strings.TrimPrefix(e.Entity, event.DevicePrefix)
		_, isListed := slices.BinarySearch(listed, id)
		switch {
		case e.Type == client.SiteStatus && stale:
			s.Sites = append(s.Sites, maskUnconfirmed(e.Data))
		case e.Type == client.SiteStatus:
			s.Sites = append(s.Sites, e.Data)
		case e.Type != event.DeviceStatus:
		case stale || isListed:
			s.Devices, s.Unconfirmed = append(s.Devices, maskUnconfirmed(e.Data)), append(s.Unconfirmed, id)
		default:
			s.Devices = append(s.Devices, e.Data)
		}
	}
	slices.Sort(s.Unconfirmed)
}

// maskUnconfirmed makes a device unknown, as a hub does for a silent site, so that no script takes it for fine.
func maskUnconfirmed(data json.RawMessage) json.RawMessage {
	var fields map[string]any
	var stored shownDevice
	if json.Unmarshal(data, &fields) != nil || json.Unmarshal(data, &stored) != nil || fields == nil {
		return data
	}
	fields["last_known"] = cmp.Or(stored.LastKnown, &lastKnown{stored.State, stored.Reasons})
	fields["state"], fields["unconfirmed"] = devices.Unknown, true
	delete(fields, "reasons")
	masked, _ := event.Marshal(fields) // they were decoded from JSON
	return masked
}

func decodeShown(data []json.RawMessage) (list []shownDevice) {
	for _, text := range data {
		var d shownDevice
		if json.Unmarshal(text, &d) != nil {
			continue
		}
		// The table has its own way to mark these.
		if d.Unconfirmed && d.LastKnown != nil {
			d.State, d.Reasons = d.LastKnown.State, d.LastKnown.Reasons
		}
		list = append(list, d)
	}
	return list
}

func (s *siteStatus) print(out io.Writer) error {
	list := decodeShown(s.Devices)
	summary := "No devices yet. Add one to the config, or have one report."
	if len(list) > 0 {
		if err := printDevices(out, list, s.Time); err != nil {
			return err
		}
		summary = "\n" + countStates(list)
	}
	lines := []string{summary}
	if len(s.Unconfirmed) > 0 {
		lines = append(lines, "An unconfirmed device has not been heard from since the gateway started, or was last unable to watch it.")
	}
	lines = append(lines, siteTroubles(decodeShown(s.Sites), s.Time)...)
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}

func statesByUrgency() []devices.State {
	return []devices.State{devices.Offline, devices.Degraded, unconfirmed, devices.Unknown, devices.Maintenance, devices.Online}
}

func printDevices(out io.Writer, list []shownDevice, now int64) error {
	urgency := statesByUrgency()
	calm := func(d shownDevice) int {
		if event.Urgent(shownReasons(d.Device)) {
			return 0
		}
		return 1
	}
	slices.SortFunc(list, func(a, b shownDevice) int {
		return cmp.Or(calm(a)-calm(b), slices.Index(urgency, a.shownState())-slices.Index(urgency, b.shownState()),
			slices.Index(urgency, a.State)-slices.Index(urgency, b.State), cmp.Compare(a.ID, b.ID))
	})
	var rows [][]string
	for _, d := range list {
		age, remarks := roughly(now-d.Since), deviceRemarks(d.Device)
		if d.Unconfirmed {
			// Nobody knows that the stored state has lasted until now.
			age, remarks = "-", strings.TrimSuffix("was "+string(d.State)+": "+remarks, ": ")
		}
		rows = append(rows, []string{d.ID, string(d.shownState()), age, string(d.Kind), d.Group, d.Name, remarks})
	}
	return printTable(out, []string{"DEVICE", "STATE", "FOR", "KIND", "GROUP", "NAME", "REASONS"}, rows)
}

func countStates(list []shownDevice) string {
	counts := map[devices.State]int{}
	for _, d := range list {
		counts[d.shownState()]++
	}
	var totals []string
	for _, state := range statesByUrgency() {
		if counts[state] > 0 {
			totals = append(totals, fmt.Sprint(counts[state], " ", state))
		}
	}
	return strings.Join(totals, ", ")
}

// siteTroubles gives a line for each of a hub's sites that is not online, and for each notice of a site.
func siteTroubles(sites []shownDevice, now int64) (lines []string) {
	slices.SortFunc(sites, func(a, b shownDevice) int { return cmp.Compare(a.ID, b.ID) })
	for _, site := range sites {
		if site.State != devices.Online {
			line := fmt.Sprintf("site %s: %s for %s, %s", site.ID, site.State, roughly(now-site.Since), deviceRemarks(site.Device))
			lines = append(lines, plain(strings.TrimSuffix(line, ", ")))
		}
		for _, notice := range site.Notices {
			lines = append(lines, plain(fmt.Sprintf("site %s warns: %s", site.ID, notice.Message)))
		}
	}
	return lines
}

// deviceRemarks gives a device's reasons, and whatever else qualifies its state.
func deviceRemarks(d event.Device) string {
	remarks := slices.Clone(shownReasons(d))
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
