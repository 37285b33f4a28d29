package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/inventory"
	"siterelay/cmd/internal/local"
)

func newDeviceRemoveCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:     "remove [ID...]",
		Short:   "Stop watching devices; their history stays",
		Long:    "Take devices out of the config. One that registered itself by reporting is removed from the running gateway.",
		Example: "  siterelay device remove labels pickup\n  siterelay device remove --group 'Stall 4'",
	}
	groups := addGroupsFlag(command)
	command.RunE = func(cmd *cobra.Command, ids []string) error {
		return c.removeDevices(cmd, ids, *groups)
	}
	return command
}

func (c *cli) removeDevices(cmd *cobra.Command, ids, groups []string) error {
	ctx := cmd.Context()
	inv, err := c.openInventory()
	if err != nil {
		return err
	}
	for _, group := range groups {
		members, err := c.devicesOfGroup(ctx, inv, group)
		if err != nil {
			return fmt.Errorf("nothing was removed: %w", err)
		}
		ids = append(ids, members...)
	}
	var inConfig, onlyInGateway []string
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		switch {
		case inv.Has(id):
			inConfig = append(inConfig, id)
		case c.gateway().HasDevice(ctx, id):
			onlyInGateway = append(onlyInGateway, id)
		default:
			return fmt.Errorf("nothing was removed: there is no device %q in the config or in a running gateway", id)
		}
	}

	// The gateway reloads either way. A device that only it has may have left the config already,
	// by a command that was killed before its own reload.
	if len(inConfig) > 0 {
		err = c.changeDevices(cmd, func(inv *inventory.Inventory) error { return removeEverywhere(inv, inConfig) })
	} else {
		err = c.gateway().Post(ctx, "/v1/reload", nil, nil)
	}
	if err != nil {
		return err
	}
	removed := inConfig
	var selfRegistered []string
	for _, id := range onlyInGateway {
		if c.gateway().HasDevice(ctx, id) {
			selfRegistered = append(selfRegistered, id)
		} else {
			removed = append(removed, id)
		}
	}
	for _, id := range removed {
		fmt.Fprintln(cmd.OutOrStdout(), id, "is removed.")
	}
	return c.commandEachDevice(cmd, selfRegistered, "device.remove", map[string]any{}, "is removed, until it reports again")
}

// removeEverywhere also removes a device of the dashboard's that a file had set aside, which would otherwise take its place.
func removeEverywhere(inv *inventory.Inventory, ids []string) error {
	if err := inv.Remove(ids); err != nil {
		return err
	}
	for _, file := range inv.Files {
		for _, id := range ids {
			file.Remove(id)
		}
	}
	return nil
}

// devicesOfGroup adds those that a running gateway shows in the group, since a device that reports may name its own.
func (c *cli) devicesOfGroup(ctx context.Context, inv *inventory.Inventory, group string) ([]string, error) {
	ids := inv.InGroup(group)
	if !c.pingGateway(ctx).Hub {
		shown, err := c.shownInGroup(ctx, group)
		if err != nil && !errors.Is(err, local.ErrNotRunning) {
			return nil, err
		}
		ids = append(ids, shown...)
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("no device is in the group %.60q", group)
	}
	return ids, nil
}
