package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/output"
	"siterelay/cmd/internal/period"
	"siterelay/config"
	"siterelay/relay/calendar"
	"siterelay/relay/duration"
	"siterelay/relay/uptime"
)

func newReportCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "report",
		Short: "Show the uptime of each device and group",
		Long: "Show how each device and group spent a period: by default, the last 30 days.\n" +
			"Uptime is the time online or degraded, as a share of that and the time offline.\n" +
			"Dates are in the site's time zone. Across a hub's sites they are in the hub's.",
		Example: "  siterelay report --last 7d\n  siterelay report --month last --csv > uptime.csv",
		Args:    cobra.NoArgs,
	}
	var span period.Flags
	flags := command.Flags()
	flags.StringVar(&span.Last, "last", "", "a `DURATION` up to now, such as 24h or 7d")
	flags.StringVar(&span.Month, "month", "", "a calendar `MONTH`: 2030-03, this or last")
	flags.StringVar(&span.From, "from", "", "the first `DATE`, such as 2030-03-04 or \"2030-03-04 09:00\"")
	flags.StringVar(&span.To, "to", "", "the last `DATE`, which is included")
	site := flags.String("site", "", "on a hub, only this `SITE`")
	asJSON := addJSONFlag(command)
	asCSV := flags.Bool("csv", false, "print CSV for a spreadsheet")
	command.MarkFlagsMutuallyExclusive("json", "csv")
	command.MarkFlagsMutuallyExclusive("last", "month", "from")
	command.MarkFlagsMutuallyExclusive("last", "month", "to")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		zone, err := reportZone(cmd.Context(), c, *site)
		if err != nil {
			return err
		}
		from, to, err := span.Resolve(time.Now().In(zone))
		if err != nil {
			return usageError{err}
		}
		var report uptime.Report
		path := fmt.Sprintf("/v1/uptime?from=%d&to=%d&site=%s", from.UnixMilli(), to.UnixMilli(), url.QueryEscape(*site))
		if err := c.gateway().Get(cmd.Context(), path, &report); err != nil {
			return err
		}
		switch {
		case *asJSON:
			return output.JSON(cmd.OutOrStdout(), report)
		case *asCSV:
			return report.WriteCSV(cmd.OutOrStdout())
		}
		return printReport(cmd.OutOrStdout(), report, zone)
	}
	return command
}

// reportZone gives the zone in which dates are meant. Only the hub knows that of one of its sites, and names it in any report.
func reportZone(ctx context.Context, c *cli, site string) (*time.Location, error) {
	if site == "" {
		return config.Zone(c.sources())
	}
	var empty uptime.Report
	path := fmt.Sprintf("/v1/uptime?from=%d&to=%[1]d&site=%s", time.Now().UnixMilli(), url.QueryEscape(site))
	if err := c.gateway().Get(ctx, path, &empty); err != nil {
		return nil, err
	}
	return calendar.LoadZone(empty.Timezone)
}

func printReport(w io.Writer, report uptime.Report, zone *time.Location) error {
	from := time.UnixMilli(report.From).In(zone)
	to := time.UnixMilli(report.To).In(zone)
	fmt.Fprintf(w, "%s to %s\n\n", from.Format(period.MinuteLayout), to.Format(period.MinuteLayout))

	header := []string{"SITE", "GROUP", "DEVICE", "UPTIME"}
	for _, bucket := range uptime.Buckets() {
		header = append(header, strings.ToUpper(string(bucket)))
	}
	var rows [][]string
	// The devices are in the order of their groups.
	remaining := report.Devices
	for _, group := range report.Groups {
		for len(remaining) > 0 && remaining[0].Site == group.Site && remaining[0].Group == group.Group {
			device := remaining[0]
			remaining = remaining[1:]
			rows = append(rows, reportRow(group, cmp.Or(device.Name, device.ID), device.Totals))
		}
		rows = append(rows, reportRow(group, "(all)", group.Totals))
	}
	// Only a hub's report keeps the first column.
	if !report.HasSites() {
		header = header[1:]
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	return output.Table(w, header, rows)
}

func reportRow(group uptime.Group, device string, totals uptime.Totals) []string {
	percent := "-"
	if totals.Uptime != nil {
		percent = totals.Percent() + "%"
	}
	row := []string{group.Site, cmp.Or(group.Group, "-"), device, percent}
	for _, bucket := range uptime.Buckets() {
		spent := "-"
		if ms := totals.MS[bucket]; ms != 0 {
			spent = duration.Total(time.Duration(ms) * time.Millisecond)
		}
		row = append(row, spent)
	}
	return row
}
