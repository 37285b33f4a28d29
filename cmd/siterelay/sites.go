package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/output"
	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/escape"
	"siterelay/relay/hub"
	"siterelay/relay/trade"
	"siterelay/relay/trade/board"
)

// listedSite is an entry of GET /v1/sites.
type listedSite struct {
	hub.Site
	// CodeExpires is in Unix milliseconds, and 0 with no unused join code.
	CodeExpires int64 `json:"code_expires"`
}

func newSitesCommand(c *cli) *cobra.Command {
	command := &cobra.Command{Use: "sites", Short: "Show the running hub's sites, whether they can trade, and their devices by state", Args: cobra.NoArgs}
	asJSON := addJSONFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		var reply json.RawMessage
		if err := c.gateway().Get(cmd.Context(), "/v1/sites", &reply); err != nil {
			return err
		}
		if *asJSON {
			return output.JSON(cmd.OutOrStdout(), reply)
		}
		var list struct {
			Sites   []listedSite
			Notices []relay.Notice
			Joining bool
		}
		if err := json.Unmarshal(reply, &list); err != nil {
			return err
		}
		for _, notice := range list.Notices {
			fmt.Fprintln(cmd.ErrOrStderr(), escape.Line(notice.Message))
		}
		if len(list.Sites) == 0 && list.Joining {
			cmd.PrintErrln(`There is no site yet. "siterelay sites add NAME" gives a code for one.`)
		}
		verdicts, err := c.fetchVerdicts(cmd.Context(), "")
		if err != nil && !errors.Is(err, errNoVerdicts) {
			return err
		}
		if err := printLead(cmd.OutOrStdout(), verdicts, true); err != nil {
			return err
		}
		return printSites(cmd, list.Sites, verdicts)
	}
	command.AddCommand(newSitesAddCommand(c), newSitesRemoveCommand(c), newSitesForgetCommand(c), newSitesExportNATSCommand(c))
	command.AddCommand(newSitesConfigCommands(c)...)
	return command
}

func newSitesForgetCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "forget SITE",
		Short: "Remove a site that has closed from the running hub",
		Long: "Remove a silent site and its devices from this hub, and its messages from the stream. If its gateway returns, so does the site:\n" +
			"\"sites remove\" also ends its credential and deletes the copy of its config. With an outside NATS, this command deletes the copy.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.gateway().Post(cmd.Context(), "/v1/sites/"+url.PathEscape(args[0])+"/forget", nil, &struct{}{})
		},
	}
}

func printSites(cmd *cobra.Command, sites []listedSite, verdicts []board.TextRow) error {
	header := []string{"SITE", "STATE", "FOR", "REASON", "VERSION", "CONFIG"}
	for _, state := range devices.States() {
		header = append(header, strings.ToUpper(string(state)))
	}
	header = append(header, "TRADE")
	cells := tradeCells(verdicts)
	var rows [][]string
	for _, site := range sites {
		row := []string{site.ID, string(site.State), shortDuration(time.Now().UnixMilli() - site.Since), siteRemarks(site), site.Version, site.Config.State}
		for _, state := range devices.States() {
			row = append(row, fmt.Sprint(site.Devices[state]))
		}
		rows = append(rows, append(row, cmp.Or(cells[site.ID], "-")))
		if site.Config.Error != "" {
			fmt.Fprintln(cmd.ErrOrStderr(), site.ID+": config "+site.Config.State+": "+escape.Line(site.Config.Error))
		}
		for _, notice := range site.Notices {
			fmt.Fprintln(cmd.ErrOrStderr(), site.ID+": "+escape.Line(notice.Message))
		}
	}
	if err := output.Table(cmd.OutOrStdout(), header, rows); err != nil {
		return err
	}
	printTooOld(cmd, sites)
	return nil
}

// printTooOld has one line for all the sites that lack the same things, since a chain upgrades in waves.
func printTooOld(cmd *cobra.Command, sites []listedSite) {
	const mostNamed = 10
	namesOf := map[string][]string{}
	for _, site := range sites {
		if len(site.Cannot) > 0 {
			lacks := strings.ReplaceAll(strings.Join(site.Cannot, ", "), "_", " ")
			namesOf[lacks] = append(namesOf[lacks], site.ID)
		}
	}
	for _, lacks := range slices.Sorted(maps.Keys(namesOf)) {
		names := namesOf[lacks]
		if more := len(names) - mostNamed; more > 0 {
			names = append(names[:mostNamed], fmt.Sprint("and ", more, " more"))
		}
		fmt.Fprintf(cmd.OutOrStdout(), "\nToo old for %s, until upgraded: %s.\n", escape.Line(lacks), strings.Join(names, ", "))
	}
}

// tradeCells gives each site's verdict, with how many of its groups cannot trade.
func tradeCells(rows []board.TextRow) map[string]string {
	cells := map[string]string{}
	stopped := map[string]int{}
	for _, row := range rows {
		if row.Group == "" {
			cells[row.Site] = string(row.Verdict)
		} else if row.Verdict == trade.No {
			stopped[row.Site]++
		}
	}
	for site, n := range stopped {
		groups := fmt.Sprint(n, " groups cannot")
		if n == 1 {
			groups = "1 group cannot"
		}
		cells[site] = joinNonEmpty(", ", cells[site], groups)
	}
	return cells
}

func siteRemarks(site listedSite) string {
	remarks := strings.Join(site.Reasons, ", ")
	if site.Expected {
		remarks += " (expected)"
	}
	if site.NotJoined() && site.CodeExpires != 0 && site.CodeExpires <= time.Now().UnixMilli() {
		remarks += " (code expired)"
	}
	if m := site.SiteMaintenance; m != nil {
		remarks = joinNonEmpty(", ", remarks, "in maintenance until "+localTime(m.Until))
	}
	return remarks
}
