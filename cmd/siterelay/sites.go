package main

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/hub"
)

func newSitesCommand(app *app) *cobra.Command {
	command := &cobra.Command{Use: "sites", Short: "Show the running hub's sites, with their devices by state", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		var reply json.RawMessage
		if err := app.get(cmd.Context(), "/v1/sites", &reply); err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), reply)
		}
		var list struct {
			Sites   []hub.Site
			Notices []relay.Notice
		}
		if err := json.Unmarshal(reply, &list); err != nil {
			return err
		}
		for _, notice := range list.Notices {
			fmt.Fprintln(cmd.ErrOrStderr(), plain(notice.Message))
		}
		return printSites(cmd, list.Sites)
	}
	command.AddCommand(&cobra.Command{
		Use:   "forget SITE",
		Short: "Remove a site that has closed from the running hub",
		Long:  "Remove a silent site and its devices from this hub, and its messages from the stream. If its gateway returns, so does the site.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return app.post(cmd.Context(), "/v1/sites/"+url.PathEscape(args[0])+"/forget", nil, &struct{}{})
		},
	})
	return command
}

func printSites(cmd *cobra.Command, sites []hub.Site) error {
	header := []string{"SITE", "STATE", "FOR", "REASON", "VERSION"}
	for _, state := range devices.States() {
		header = append(header, strings.ToUpper(string(state)))
	}
	var rows [][]string
	for _, site := range sites {
		row := []string{site.ID, string(site.State), roughly(time.Now().UnixMilli() - site.Since), siteRemarks(site.Status), site.Version}
		for _, state := range devices.States() {
			row = append(row, fmt.Sprint(site.Devices[state]))
		}
		rows = append(rows, row)
		for _, notice := range site.Notices {
			fmt.Fprintln(cmd.ErrOrStderr(), site.ID+": "+plain(notice.Message))
		}
	}
	return printTable(cmd.OutOrStdout(), header, rows)
}

func siteRemarks(site hub.Status) string {
	remarks := strings.Join(site.Reasons, ", ")
	if site.Expected {
		remarks += " (expected)"
	}
	return remarks
}
