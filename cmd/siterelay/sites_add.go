package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/htmlindex"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/inventory"
	"siterelay/cmd/internal/local"
	"siterelay/cmd/internal/output"
	"siterelay/cmd/internal/period"
	"siterelay/config"
	"siterelay/relay/escape"
)

func newSitesAddCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "add NAME...",
		Short: "Add sites to the running hub, and print a join code for each",
		Long: "Add sites to the running hub. For one name this prints only its join code, and for several a line \"NAME CODE\" each.\n" +
			"A code works once, with \"siterelay join\" at the shop, and cannot be shown again. Adding a site that has not joined\n" +
			"gives a new code, and ends the old one.",
		Example: "  siterelay sites add harbour\n" +
			"  siterelay sites add harbour --replace\n" +
			"  siterelay sites add --sheet shops.xlsx --expires 30d > codes.csv",
	}
	var request app.AddSites
	flags := command.Flags()
	flags.BoolVar(&request.Replace, "replace", false, "give a code for a new gateway; the old one's credential ends when the code is used")
	flags.StringVar(&request.Address, "address", "", "`HOST[:PORT]` at which these shops reach the hub, if not the hub's own setting")
	flags.BoolVar(&request.Manual, "manual", false, "write config files into this folder, for a gateway that is too old to join")
	expires := flags.String("expires", "", "`WHEN` the codes end: 12h, 30d, 2030-01-31 or an RFC 3339 time (default 7d)")
	sheet := flags.String("sheet", "", "take the names from a CSV or .xlsx `FILE`, or - for standard input, and print CSV")
	encoding := flags.String("encoding", "", "`NAME` of the sheet's encoding, if it is CSV and not UTF-8")
	asJSON := addJSONFlag(command)
	for _, other := range []string{"sheet", "expires", "json"} {
		command.MarkFlagsMutuallyExclusive("manual", other)
	}
	command.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := errors.Join(checkNotEmpty(cmd, "sheet", "address"), checkSiteNames(args, *sheet != "", request.Manual)); err != nil {
			return err
		}
		request.Sites = args
		request.Expires, err = codeLifetime(*expires)
		if err != nil {
			return err
		}
		if request.Manual {
			return c.addManualSite(cmd, request)
		}
		var added app.AddedSites
		if *sheet != "" {
			added, err = c.addSheetOfSites(cmd, *sheet, *encoding, request)
		} else {
			added, err = c.addSites(cmd.Context(), request)
		}
		switch {
		case err != nil:
			return err
		case *asJSON:
			return output.JSON(cmd.OutOrStdout(), added)
		case *sheet != "":
			return printCodeSheet(cmd, added)
		}
		return printCodes(cmd, added)
	}
	return command
}

func checkSiteNames(names []string, hasSheet, isManual bool) error {
	switch {
	case hasSheet == (len(names) > 0):
		return usagef("give the sites' names, or else --sheet FILE")
	case isManual && len(names) > 1:
		return usagef("--manual takes one name")
	}
	for _, name := range names {
		if err := config.CheckSiteName(name); err != nil {
			return usagef("%.80q cannot be a site's name, which %v", name, err)
		}
	}
	return nil
}

// codeLifetime gives --expires as the hub takes it.
func codeLifetime(flag string) (string, error) {
	now := time.Now()
	end, err := period.Expiry(flag, now)
	if err != nil {
		return "", usageError{err}
	}
	if end.IsZero() {
		return "", nil
	}
	return end.Sub(now).String(), nil
}

func (c *cli) addSites(ctx context.Context, request app.AddSites) (added app.AddedSites, err error) {
	if err := c.checkHubRuns(ctx); err != nil {
		return added, err
	}
	err = c.gateway().Post(ctx, "/v1/sites", request, &added)
	return added, err
}

// checkHubRuns is for the commands that a hub and a shop are easily mixed up for.
func (c *cli) checkHubRuns(ctx context.Context) error {
	var info app.Info
	err := c.gateway().Get(ctx, "/v1/gateway", &info)
	if errors.Is(err, local.ErrNotRunning) {
		dir, _ := c.findDataDir() // It was found a moment ago.
		return fmt.Errorf(`no hub is running on the data folder %s: start "siterelay hub", or name its folder with --data-dir`, dir)
	}
	if err == nil && !info.Hub {
		return fmt.Errorf("this is the gateway of the site %s: run this command on the hub", info.Site)
	}
	return err
}

func (c *cli) addSheetOfSites(cmd *cobra.Command, path, encoding string, request app.AddSites) (app.AddedSites, error) {
	if _, err := htmlindex.Get(encoding); encoding != "" && err != nil {
		return app.AddedSites{}, usagef("--encoding: %.40q is not a name such as %s", encoding, commonEncodings)
	}
	data, err := readSheetFile(cmd.InOrStdin(), path)
	if err != nil {
		return app.AddedSites{}, err
	}
	rows, err := inventory.ReadSites(data, encoding)
	if guess, ok := errors.AsType[*inventory.NotUTF8Error](err); ok {
		err = confirmEncoding(cmd, guess, false)
	}
	if err != nil {
		return app.AddedSites{}, fmt.Errorf("%s: %w", path, err)
	}
	return app.AddSheet(rows, request, func(request app.AddSites) (app.AddedSites, error) { return c.addSites(cmd.Context(), request) })
}

func readSheetFile(stdin io.Reader, path string) ([]byte, error) {
	if path == "-" {
		return inventory.ReadFile(stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return inventory.ReadFile(file)
}

func printCodes(cmd *cobra.Command, added app.AddedSites) error {
	var lines strings.Builder
	for _, code := range added.Codes {
		if len(added.Codes) > 1 {
			lines.WriteString(code.Site + " ")
		}
		lines.WriteString(code.Code + "\n")
	}
	if _, err := io.WriteString(cmd.OutOrStdout(), lines.String()); err != nil {
		return err
	}
	printJoinHint(cmd, added)
	return nil
}

// printJoinHint says nothing to a script, which may take both streams for the code.
func printJoinHint(cmd *cobra.Command, added app.AddedSites) {
	if !isTerminal(cmd.ErrOrStderr()) || len(added.Codes) == 0 {
		return
	}
	cmd.PrintErrf("\nAt the shop, run: siterelay join CODE --manage --max-role operator\n"+
		"A code works once, until %s. The shop must reach %s; if it cannot, add the site again with --address.\n",
		time.UnixMilli(added.Codes[0].Expires).Format(period.MinuteLayout), escape.Line(strings.Join(added.Addresses, " or ")))
}

func printCodeSheet(cmd *cobra.Command, added app.AddedSites) error {
	table := [][]string{{"site", "code", "expires"}}
	for _, code := range added.Codes {
		table = append(table, []string{escape.Cell(code.Site), escape.Cell(code.Code), time.UnixMilli(code.Expires).Format(time.RFC3339)})
	}
	if err := csv.NewWriter(cmd.OutOrStdout()).WriteAll(table); err != nil {
		return err
	}
	for _, site := range added.Skipped {
		cmd.PrintErrf("Skipped row %d, %q: %s.\n", site.Row, site.Name, escape.Line(site.Reason))
	}
	if len(added.Codes) == 0 {
		return errors.New("no site was added; --replace gives new codes to those that the hub has")
	}
	printJoinHint(cmd, added)
	return nil
}

func newSitesRemoveCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME...",
		Short: "End a site's credential at once, and forget the site",
		Long: "End a site's credential and its code at once. The hub forgets the site, its devices and the copy of its config.\n" +
			"The shop's gateway works on by itself. For a new gateway at the same shop, use \"sites add NAME --replace\" instead.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkSiteNames(args, false, false); err != nil {
				return err
			}
			if err := c.checkHubRuns(cmd.Context()); err != nil {
				return err
			}
			var failures error
			for _, name := range slices.Compact(slices.Sorted(slices.Values(args))) {
				err := c.gateway().Delete(cmd.Context(), "/v1/sites/"+url.PathEscape(name), nil)
				if err == nil {
					fmt.Fprintf(cmd.OutOrStdout(), "Removed the site %s.\n", name)
				}
				failures = errors.Join(failures, err)
			}
			return failures
		},
	}
}
