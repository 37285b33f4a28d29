package main

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/config"
	"siterelay/devices"
	"siterelay/relay/uptime"
)

const minuteLayout = "2006-01-02 15:04 MST"

// periodFlags are the ways to say which time a report is about.
type periodFlags struct{ last, month, from, to string }

func newReportCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "report",
		Short: "Show the uptime of each device and group",
		Long: "Show how each device and group spent a period: by default, the last 30 days.\n" +
			"Uptime is the time online or degraded, as a share of that and the time offline.\n" +
			"Dates are in the site's time zone.",
		Example: "  siterelay report --last 7d\n  siterelay report --month last --csv > uptime.csv",
		Args:    cobra.NoArgs,
	}
	var period periodFlags
	flags := command.Flags()
	flags.StringVar(&period.last, "last", "", "a `DURATION` up to now, such as 24h or 7d")
	flags.StringVar(&period.month, "month", "", "a calendar `MONTH`: 2030-03, this or last")
	flags.StringVar(&period.from, "from", "", "the first `DATE`, such as 2030-03-04 or \"2030-03-04 09:00\"")
	flags.StringVar(&period.to, "to", "", "the last `DATE`, which is included")
	site := flags.String("site", "", "on a hub, only this `SITE`")
	asJSON, asCSV := jsonFlag(command), flags.Bool("csv", false, "print CSV for a spreadsheet")
	command.MarkFlagsMutuallyExclusive("json", "csv")
	command.MarkFlagsMutuallyExclusive("last", "month", "from")
	command.MarkFlagsMutuallyExclusive("last", "month", "to")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		zone, err := config.Zone(app.sources(cmd))
		if err != nil {
			return err
		}
		from, to, err := period.resolve(time.Now().In(zone))
		if err != nil {
			return usageError{err}
		}
		var report uptime.Report
		path := fmt.Sprintf("/v1/uptime?from=%d&to=%d&site=%s", from.UnixMilli(), to.UnixMilli(), url.QueryEscape(*site))
		if err := app.get(cmd.Context(), path, &report); err != nil {
			return err
		}
		switch {
		case *asJSON:
			return printJSON(cmd.OutOrStdout(), report)
		case *asCSV:
			return report.WriteCSV(cmd.OutOrStdout())
		}
		return printReport(cmd.OutOrStdout(), report, zone)
	}
	return command
}

func (p periodFlags) resolve(now time.Time) (from, to time.Time, err error) {
	length, err := devices.ParseDuration(cmp.Or(p.last, "30d"))
	if err != nil {
		return from, to, fmt.Errorf("--last: %w", err)
	}
	if to = now; p.to != "" {
		if to, err = parseBoundary(p.to, now.Location(), 1); err != nil {
			return from, to, fmt.Errorf("--to: %w", err)
		}
	}
	if from = to.Add(-length); p.from != "" {
		if from, err = parseBoundary(p.from, now.Location(), 0); err != nil {
			return from, to, fmt.Errorf("--from: %w", err)
		}
	}
	if p.month != "" {
		first, err := parseMonth(p.month, now)
		if err != nil {
			return from, to, fmt.Errorf("--month: %q is not like 2030-03, this or last", p.month)
		}
		from, to = config.ClockTime(first, 0, now.Location()), config.ClockTime(first.AddDate(0, 1, 0), 0, now.Location())
	}
	if !from.Before(to) || from.After(now) {
		err = fmt.Errorf("the period must start in the past, and before it ends; it starts at %s", from.Format(time.DateTime))
	}
	return from, to, err
}

// parseBoundary adds days to a date that has no time, so that a last day can be included.
func parseBoundary(text string, zone *time.Location, days int) (time.Time, error) {
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return config.ClockTime(date.AddDate(0, 0, days), 0, zone), nil
	}
	for _, layout := range []string{"2006-01-02 15:04", "2006-01-02T15:04", time.DateTime} {
		if shown, err := time.Parse(layout, text); err == nil {
			moment := config.ClockTime(shown.Truncate(24*time.Hour), shown.Hour()*60+shown.Minute(), zone)
			return moment.Add(time.Duration(shown.Second()) * time.Second), nil
		}
	}
	if moment, err := time.Parse(time.RFC3339, text); err == nil {
		return moment, nil
	}
	return time.Time{}, fmt.Errorf(`%q is not like 2030-03-04 or "2030-03-04 09:00"`, text)
}

// parseMonth gives the first day in UTC, where every day has a midnight.
func parseMonth(text string, now time.Time) (time.Time, error) {
	this := time.Date(now.Year(), now.Month(), 1, 0, 0, 0, 0, time.UTC)
	switch text {
	case "this":
		return this, nil
	case "last":
		return this.AddDate(0, -1, 0), nil
	}
	return time.Parse("2006-01", text)
}

func printReport(w io.Writer, report uptime.Report, zone *time.Location) error {
	fmt.Fprintf(w, "%s to %s\n\n", time.UnixMilli(report.From).In(zone).Format(minuteLayout), time.UnixMilli(report.To).In(zone).Format(minuteLayout))
	header := []string{"GROUP", "DEVICE", "UPTIME"}
	for _, bucket := range uptime.Buckets() {
		header = append(header, strings.ToUpper(string(bucket)))
	}
	if report.HasSites() {
		header = append([]string{"SITE"}, header...)
	}
	var rows [][]string
	add := func(group uptime.Group, device string, totals uptime.Totals) {
		row := []string{cmp.Or(group.Group, "-"), device, "-"}
		if totals.Uptime != nil {
			row[2] = totals.Percent() + "%"
		}
		for _, bucket := range uptime.Buckets() {
			row = append(row, timeSpent(totals.MS[bucket]))
		}
		if report.HasSites() {
			row = append([]string{group.Site}, row...)
		}
		rows = append(rows, row)
	}
	remaining := report.Devices
	for _, group := range report.Groups {
		for ; len(remaining) > 0 && remaining[0].Group == group.Group && remaining[0].Site == group.Site; remaining = remaining[1:] {
			add(group, cmp.Or(remaining[0].Name, remaining[0].ID), remaining[0].Totals)
		}
		add(group, "(all)", group.Totals)
	}
	return printTable(w, header, rows)
}

func timeSpent(ms int64) string {
	switch seconds := (ms + 500) / 1000; {
	case ms == 0:
		return "-"
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm", seconds/60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}
