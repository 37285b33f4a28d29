package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/period"
	"siterelay/config"
	"siterelay/relay/commands"
	"siterelay/relay/escape"
	"siterelay/relay/event"
	"siterelay/rtc/wire"
)

func newMaintenanceCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "maintenance",
		Short: "Mark devices, or a whole site, as being worked on, so that they raise no alert",
	}
	command.AddCommand(newMaintenanceStartCommand(c), newMaintenanceEndCommand(c))
	return command
}

func newMaintenanceStartCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "start [DEVICE...] [--group NAME] [--site NAME]",
		Short: "Start maintenance, with a reason and an end",
		Example: `  siterelay maintenance start till-1-printer --for 30m --reason "new print head"` + "\n" +
			`  siterelay maintenance start --group Deli --for 2d --reason refit` + "\n" +
			`  siterelay maintenance start --site harbour --for 4h --reason "power is off"`,
	}
	targets := addTargetFlags(command)
	reason := command.Flags().String("reason", "", "why, for colleagues")
	length := command.Flags().String("for", "1h", "`DURATION`, such as 30m or 2d")
	until := command.Flags().String("until", "", "`WHEN` it ends, in the time zone of this config, such as \"2030-01-31 08:00\"")
	command.MarkFlagsMutuallyExclusive("for", "until")
	command.RunE = func(cmd *cobra.Command, ids []string) error {
		zone, err := config.Zone(c.sources())
		if err != nil {
			return err
		}
		now := time.Now().In(zone)
		end, err := period.MaintenanceEnd(*length, *until, now)
		if err != nil {
			return usageError{err}
		}
		args := map[string]any{"reason": *reason, "duration_ms": end.Sub(now).Milliseconds()}
		return c.commandTargets(cmd, ids, targets, "maintenance.start", args, "is in maintenance until "+end.In(zone).Format(period.MinuteLayout))
	}
	return command
}

func newMaintenanceEndCommand(c *cli) *cobra.Command {
	command := &cobra.Command{Use: "end [DEVICE...] [--group NAME] [--site NAME]", Short: "End maintenance now"}
	targets := addTargetFlags(command)
	command.RunE = func(cmd *cobra.Command, ids []string) error {
		return c.commandTargets(cmd, ids, targets, "maintenance.end", map[string]any{}, "is out of maintenance")
	}
	return command
}

// maintenanceTargets is the flags that pick devices, or whole sites.
type maintenanceTargets struct{ groups, sites *[]string }

// addGroupsFlag also makes the command need an id or a group.
func addGroupsFlag(command *cobra.Command) *[]string {
	groups := command.Flags().StringArray("group", nil, "every device in the group of this `NAME`, in any letter case")
	completeFlag[string](command, "group")
	command.Args = func(_ *cobra.Command, ids []string) error {
		if len(ids)+len(*groups) == 0 {
			return usagef("give the devices' ids, or --group")
		}
		return checkNoneBlank("group", *groups)
	}
	return groups
}

// addTargetFlags is addGroupsFlag for a command that may name a site instead.
func addTargetFlags(command *cobra.Command) maintenanceTargets {
	t := maintenanceTargets{
		groups: addGroupsFlag(command),
		sites:  command.Flags().StringArray("site", nil, "the whole site of this `NAME`; with ids or --group, only those of it"),
	}
	completeFlag[string](command, "site")
	command.Args = func(_ *cobra.Command, ids []string) error {
		if len(ids)+len(*t.groups)+len(*t.sites) == 0 {
			return usagef("give the devices' ids, or --group, or --site")
		}
		return cmp.Or(checkNoneBlank("group", *t.groups), checkNoneBlank("site", *t.sites))
	}
	return t
}

func checkNoneBlank(flag string, values []string) error {
	if slices.ContainsFunc(values, func(value string) bool { return strings.Trim(value, ", \t") == "" }) {
		return usagef("--%s is empty: give it a value, or leave it out", flag)
	}
	return nil
}

// commandTargets sends a command for each device or whole site, once. It goes on past an unknown group.
func (c *cli) commandTargets(cmd *cobra.Command, ids []string, t maintenanceTargets, name string, args map[string]any, outcome string) error {
	sites := slices.Compact(slices.Sorted(slices.Values(splitAtCommas(*t.sites))))
	if len(ids)+len(*t.groups) == 0 {
		return c.commandEach(cmd, "site", sites, "site_"+name, args, outcome)
	}
	var unknown []error
	if len(sites)+len(*t.groups) > 0 {
		status, err := c.currentStates(cmd.Context())
		if err != nil {
			return err
		}
		local, err := status.idsAt(sites, ids, len(*t.groups) > 0)
		if err != nil {
			return err
		}
		var members []string
		members, unknown = status.groupMembers(sites, *t.groups)
		ids = slices.Concat(local, members)
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	return errors.Join(append(unknown, c.commandEachDevice(cmd, ids, name, args, outcome))...)
}

// currentStates asks the running gateway, which also knows the devices that only send reports.
func (c *cli) currentStates(ctx context.Context) (*siteStatus, error) {
	var status siteStatus
	if err := c.gateway().Get(ctx, "/v1/snapshot", &status); err != nil {
		return nil, err
	}
	status.extractStates()
	return &status, nil
}

// shownInGroup gives the devices that a running gateway has in a group.
func (c *cli) shownInGroup(ctx context.Context, group string) ([]string, error) {
	status, err := c.currentStates(ctx)
	if err != nil {
		return nil, err
	}
	ids, _ := status.groupMembers(nil, []string{group})
	return ids, nil
}

// idsAt gives the ids as the gateway or hub knows them. On a hub, a group needs a site, since every shop may have one of that name.
func (s *siteStatus) idsAt(sites, ids []string, hasGroups bool) (known []string, err error) {
	names := []string{s.Site}
	onHub := len(s.Sites) > 0
	if onHub {
		names = nil
		for _, site := range decodeShown(s.Sites) {
			names = append(names, site.ID)
		}
	}
	if onHub && hasGroups && len(sites) == 0 {
		return nil, usagef("on a hub, --group needs --site")
	}
	for _, site := range sites {
		if !slices.Contains(names, site) {
			return nil, fmt.Errorf("there is no site %q", site)
		}
	}
	for _, id := range ids {
		if !onHub || event.SiteOfID(id) != "" {
			known = append(known, id)
			continue
		}
		for _, site := range sites {
			known = append(known, event.HubID(site, id))
		}
	}
	return known, nil
}

// groupMembers gives those at the sites, or at a gateway. unknown names each empty group.
func (s *siteStatus) groupMembers(sites, groups []string) (ids []string, unknown []error) {
	var known []string
	for _, d := range decodeShown(s.Devices) {
		if d.Site != "" && !slices.Contains(sites, d.Site) {
			continue
		}
		group := strings.TrimSpace(d.Group)
		known = append(known, group)
		if slices.ContainsFunc(groups, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), group) }) {
			ids = append(ids, d.ID)
		}
	}
	for _, warning := range missingNames("group", groups, known) {
		unknown = append(unknown, errors.New(warning))
	}
	return ids, unknown
}

func (c *cli) commandEachDevice(cmd *cobra.Command, ids []string, name string, args map[string]any, outcome string) error {
	return c.commandEach(cmd, "device", ids, name, args, outcome)
}

// commandEach sends one command for each target, as the argument of that key, and prints the outcome after each.
// It goes on past a refusal that is one target's alone, so that a typing mistake or a shop that is off leaves no other out.
func (c *cli) commandEach(cmd *cobra.Command, key string, targets []string, name string, args map[string]any, outcome string) error {
	var failures error
	// Once a site has kept a command waiting, its other devices are not tried.
	silent := map[string]bool{}
	for _, target := range targets {
		site := event.SiteOfID(target)
		if silent[site] {
			failures = errors.Join(failures, fmt.Errorf("%s: not tried, since its site does not answer", escape.Line(target)))
			continue
		}
		args[key] = target
		err := c.gateway().Command(cmd.Context(), name, args)
		refusal, refused := errors.AsType[*wire.Error](err)
		switch {
		case err == nil:
			fmt.Fprintf(cmd.OutOrStdout(), "%s %s.\n", escape.Line(target), outcome)
		case !refused || refusal.Code == commands.Invalid:
			return errors.Join(failures, err)
		default:
			failures = errors.Join(failures, fmt.Errorf("%s: %s", escape.Line(target), escape.Line(refusal.Message)))
			silent[site] = site != "" && (refusal.Code == commands.SiteUnreachable || refusal.Code == commands.OutcomeUnknown)
		}
	}
	return failures
}
