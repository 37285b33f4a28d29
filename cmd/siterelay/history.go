package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/relay/event"
)

func newHistoryCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "history [DEVICE]",
		Short:   "Show what changed and who did it, oldest first",
		Example: "  siterelay history till-1-printer --since 24h",
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(command)
	limit := command.Flags().IntP("limit", "n", 100, "show the last `N` events; 0 for all")
	since := command.Flags().String("since", "", "go back no further than `WHEN`: 2h, 7d, a date or an RFC 3339 time")
	site := command.Flags().String("site", "", "on a hub, only this `SITE`")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		query := url.Values{"device": args, "site": {*site}}
		if *since != "" {
			at, err := parseMoment(*since, -1)
			if err != nil {
				return usagef("--since takes 2h, 7d, a date or an RFC 3339 time; %q is none", *since)
			}
			query.Set("since", strconv.FormatInt(max(0, at.UnixMilli()), 10))
		}
		if *limit < 0 {
			return usagef("--limit must be 0 or more")
		}
		events, more, err := app.history(cmd.Context(), query, *limit)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), map[string]any{"events": events, "more": more})
		}
		if more {
			fmt.Fprintln(cmd.ErrOrStderr(), "There are older events: raise --limit to see them.")
		}
		var rows [][]string
		certificates := map[string]string{}
		for _, e := range events {
			change, certificate := summarize(e), certificateIn(e)
			if before := certificates[e.Entity]; before != "" && certificate != "" && before != certificate {
				change += " (its certificate changed)"
			}
			certificates[e.Entity] = certificate
			rows = append(rows, []string{
				strconv.FormatInt(e.Seq, 10), time.UnixMilli(e.At).Format(time.DateTime), e.Entity, e.Actor, change,
			})
		}
		return printTable(cmd.OutOrStdout(), []string{"SEQ", "TIME", "ENTITY", "BY", "CHANGE"}, rows)
	}
	return command
}

// history pages back through the log, and gives the events oldest first.
func (a *app) history(ctx context.Context, query url.Values, limit int) (events []event.Event, more bool, err error) {
	const pageSize = 1000
	events = []event.Event{}
	for more = true; more && (limit == 0 || len(events) < limit); {
		query.Set("limit", strconv.Itoa(pageSize))
		if limit > 0 {
			query.Set("limit", strconv.Itoa(min(pageSize, limit-len(events))))
		}
		var page struct {
			Events []event.Event
			More   bool
			Next   int64
		}
		if err := a.get(ctx, "/v1/history?"+query.Encode(), &page); err != nil {
			return nil, false, err
		}
		events, more = append(events, page.Events...), page.More
		query.Set("before", strconv.FormatInt(page.Next, 10))
	}
	slices.Reverse(events)
	return events, more, nil
}

func summarize(e event.Event) string {
	var (
		device event.Device
		note   event.Note
	)
	switch {
	case event.Removes(e.Type):
		return "removed"
	case e.Type == event.NoteSaved && json.Unmarshal(e.Data, &note) == nil:
		return fmt.Sprintf("%.120q", note.Text)
	case json.Unmarshal(e.Data, &device) == nil && device.State != "":
		return strings.TrimSuffix(string(device.State)+": "+deviceRemarks(device), ": ")
	}
	return e.Type
}

func certificateIn(e event.Event) string {
	var device event.Device
	_ = json.Unmarshal(e.Data, &device) // anything else has none
	return device.Info["certificate"]
}
