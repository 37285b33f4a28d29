package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/output"
	"siterelay/devices"
	"siterelay/relay/escape"
	"siterelay/relay/event"
)

func newStatusCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "Show whether the site can trade, and every device's state, problems first",
		Long: "Show whether the site can trade, and every device's state, problems first.\n" +
			"A device is listed if it has one of the values of each filter that is given. A filter may be repeated.",
		Example: "  siterelay status\n  siterelay status --state offline,degraded --kind printer --group 'Stall 4'",
		Args:    cobra.NoArgs,
	}
	filters := addFilterFlags(command)
	asJSON := addJSONFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		filter, err := filters.parse()
		if err != nil {
			return err
		}
		var status siteStatus
		if err := c.gateway().Get(cmd.Context(), "/v1/snapshot", &status); err != nil {
			return cannotTell(err)
		}
		// The verdicts come second, so that they count every fault that the table shows.
		verdicts, err := c.fetchVerdicts(cmd.Context(), "")
		if err != nil && !errors.Is(err, errNoVerdicts) {
			return cannotTell(err)
		}
		status.Trade = verdicts
		status.extractStates()
		for _, notice := range status.Notices {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning:", escape.Line(notice.Message))
		}
		status.onHub = len(status.Sites) > 0
		if len(status.Sites)+len(status.Devices) == 0 { // An empty snapshot does not show whose it is.
			var info app.Info
			if err := c.gateway().Get(cmd.Context(), "/v1/gateway", &info); err != nil {
				return cannotTell(err)
			}
			status.onHub = info.Hub
		}
		for _, warning := range filters.unknownNames(&status) {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning:", escape.Line(warning))
		}
		if err := status.narrow(filter); err != nil {
			return err
		}
		if *asJSON {
			return output.JSON(cmd.OutOrStdout(), status)
		}
		if err := printLead(cmd.OutOrStdout(), status.Trade, status.onHub); err != nil {
			return err
		}
		return status.print(cmd.OutOrStdout())
	}
	return command
}

func decodeShown(data []json.RawMessage) (list []shownDevice) {
	for _, text := range data {
		var d shownDevice
		if err := json.Unmarshal(text, &d); err != nil {
			continue
		}
		// The table shows such a device as "unconfirmed", with its last known state among the remarks.
		if d.Unconfirmed && d.LastKnown != nil {
			d.State = d.LastKnown.State
			d.Reasons = d.LastKnown.Reasons
		}
		list = append(list, d)
	}
	return list
}

func (s *siteStatus) print(out io.Writer) error {
	list := decodeShown(s.Devices)
	if len(list) > 0 {
		if err := printDevices(out, list, s.Time); err != nil {
			return err
		}
		fmt.Fprintln(out)
	}
	lines := s.summary(list)
	if len(s.Unconfirmed) > 0 {
		lines = append(lines, "An unconfirmed device has not been heard from since the gateway started, or was last unable to watch it.")
	}
	lines = append(lines, siteWarnings(decodeShown(s.Sites), s.Time)...)
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}

// summary counts the devices of the table, and says what a filter has left out.
func (s *siteStatus) summary(list []shownDevice) []string {
	switch {
	case s.Filtered != nil && s.Filtered.Total > 0:
		return s.Filtered.describe(list)
	case len(list) == 0 && s.onHub:
		return []string{`No site has reported a device yet. "siterelay sites" lists the sites.`}
	case len(list) == 0:
		return []string{"No devices yet. Add one to the config, or have one report."}
	}
	return []string{countStates(list)}
}

func statesByUrgency() []devices.State {
	return []devices.State{devices.Offline, devices.Degraded, unconfirmed, devices.Unknown, devices.Maintenance, devices.Online}
}

// compareUrgency orders by an urgent reason, then by the state shown, then by the last known state, then by id.
func compareUrgency(a, b shownDevice) int {
	reasonRank := func(d shownDevice) int {
		if event.Urgent(d.ShownReasons()) {
			return 0
		}
		return 1
	}
	stateRank := func(state devices.State) int { return slices.Index(statesByUrgency(), state) }
	return cmp.Or(
		cmp.Compare(reasonRank(a), reasonRank(b)),
		cmp.Compare(stateRank(a.shownState()), stateRank(b.shownState())),
		cmp.Compare(stateRank(a.State), stateRank(b.State)),
		cmp.Compare(a.ID, b.ID),
	)
}

func printDevices(out io.Writer, list []shownDevice, now int64) error {
	slices.SortFunc(list, compareUrgency)
	var rows [][]string
	for _, d := range list {
		age := shortDuration(now - d.Since)
		remarks := deviceRemarks(d.Device)
		if d.Unconfirmed {
			age = "-" // Nobody knows that the stored state has lasted until now.
			remarks = joinNonEmpty(": ", "was "+string(d.State), remarks)
		}
		rows = append(rows, []string{d.ID, string(d.shownState()), age, string(d.Kind), d.Group, d.Name, remarks})
	}
	return output.Table(out, []string{"DEVICE", "STATE", "FOR", "KIND", "GROUP", "NAME", "REASONS"}, rows)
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

// siteWarnings gives a line for each of a hub's sites that is not online, and for each notice of a site.
func siteWarnings(sites []shownDevice, now int64) (lines []string) {
	slices.SortFunc(sites, func(a, b shownDevice) int { return cmp.Compare(a.ID, b.ID) })
	for _, site := range sites {
		if site.State != devices.Online {
			state := fmt.Sprintf("site %s: %s for %s", site.ID, site.State, shortDuration(now-site.Since))
			lines = append(lines, escape.Line(joinNonEmpty(", ", state, deviceRemarks(site.Device))))
		}
		for _, notice := range site.Notices {
			lines = append(lines, escape.Line(fmt.Sprintf("site %s warns: %s", site.ID, notice.Message)))
		}
	}
	return lines
}
