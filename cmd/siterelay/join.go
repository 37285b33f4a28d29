package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/membership"
	"siterelay/config"
	"siterelay/relay/escape"
	"siterelay/relay/join"
)

// maxCodeInput is far more than the longest code.
const maxCodeInput = 16 << 10

func newJoinCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "join CODE",
		Short: "Join a hub, with a code from \"siterelay sites add\"",
		Long: "Join a hub. The gateway takes the site's name and its own credential from the hub, and keeps its devices, history and tokens.\n" +
			"One that is running takes them at once. A CODE of - is read from standard input, which keeps it out of the shell's history.\n" +
			"With no CODE, the flags change what the hub may do at a site that has joined.",
		Example: "  siterelay join CODE --manage --max-role operator\n" +
			"  siterelay join --manage=false",
		// A shell makes several words of a code that an e-mail has broken.
		Args: cobra.ArbitraryArgs,
	}
	manage := command.Flags().Bool("manage", false, "let the hub send config, and keep a copy of this site's")
	maxRole := command.Flags().String("max-role", "viewer", "the highest `ROLE` that the hub's users have here: viewer, operator or admin")
	completeFlag(command, "max-role", config.HubRoles()...)
	command.RunE = func(cmd *cobra.Command, args []string) error {
		var rights membership.Rights
		if cmd.Flags().Changed("manage") {
			rights.Manage = manage
		}
		if cmd.Flags().Changed("max-role") {
			rights.MaxRole = new(strings.ToLower(*maxRole))
		}
		switch {
		case !slices.Contains(config.HubRoles(), strings.ToLower(*maxRole)):
			return usagef("--max-role must be viewer, operator or admin")
		case slices.Contains(args, "true") || slices.Contains(args, "false"):
			return usagef("write --manage or --manage=false, with no space")
		case len(args) > 0:
			return c.join(cmd, strings.Join(args, " "), rights)
		case rights == membership.Rights{}:
			return usagef(`give the code that "siterelay sites add NAME" printed on the hub`)
		}
		return c.setHubRights(cmd, rights)
	}
	return command
}

func (c *cli) join(cmd *cobra.Command, text string, rights membership.Rights) error {
	if text == "-" {
		var err error
		if text, err = readCode(cmd); err != nil {
			return err
		}
	}
	code, err := join.ParseCode(text)
	if err != nil {
		return err
	}
	gateway, err := membership.Find(cmd.Context(), c.sources())
	if err != nil {
		return err
	}
	formerName, isHostName := config.Site(c.sources())
	if gateway.Running != nil && gateway.Running.Site != formerName {
		formerName, isHostName = gateway.Running.Site, false
	}
	joined, err := gateway.Join(cmd.Context(), code, rights)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "Joined the hub at %s as the site %s.\n", hubAddress(joined), joined.Site)
	if formerName != joined.Site && !isHostName {
		fmt.Fprintf(out, "That name now stands in place of %s, whatever the config says.\n", escape.Line(formerName))
	}
	if before := gateway.Stored; before != nil && (before.Site != joined.Site || before.Pin != joined.Pin) {
		fmt.Fprintf(out, "It has left the site %s at %s. If that site is gone, run on that hub: siterelay sites remove %[1]s\n", before.Site, hubAddress(before))
	}
	c.printHubRights(out, joined)
	status, err := gateway.TakeUp(cmd.Context(), true)
	if err != nil {
		return err
	}
	printUplink(out, status)
	if formerName != joined.Site {
		c.warnOfNewName(cmd, status)
	}
	return nil
}

func hubAddress(joined *config.Joined) string {
	return escape.Line(strings.TrimPrefix(joined.URL, "tls://"))
}

// readCode takes one line from a terminal, and all of any other input: an e-mail may have broken the code.
func readCode(cmd *cobra.Command) (string, error) {
	input := io.LimitReader(cmd.InOrStdin(), maxCodeInput)
	if isTerminal(cmd.InOrStdin()) {
		cmd.PrintErr("Join code: ")
		return readLine(cmd.Context(), bufio.NewReader(input))
	}
	data, err := io.ReadAll(transform.NewReader(input, unicode.BOMOverride(transform.Nop)))
	return string(data), err
}

func (c *cli) setHubRights(cmd *cobra.Command, rights membership.Rights) error {
	gateway, err := membership.Find(cmd.Context(), c.sources())
	if err != nil {
		return err
	}
	joined, err := gateway.SetRights(rights)
	if err != nil {
		return err
	}
	c.printHubRights(cmd.OutOrStdout(), joined)
	status, err := gateway.TakeUp(cmd.Context(), true)
	if err == nil {
		printUplink(cmd.OutOrStdout(), status)
	}
	return err
}

// printHubRights goes by the whole config if it can be read, since a hand-written key wins.
func (c *cli) printHubRights(out io.Writer, joined *config.Joined) {
	manage, maxRole := joined.Manage, joined.MaxRole
	cfg, err := c.loadConfig()
	if err == nil {
		manage, maxRole = cfg.Uplink.Manage, cfg.Uplink.MaxRole
	}
	if manage {
		fmt.Fprintf(out, "The hub may send config, and its users are at most %ss here.\n", maxRole)
		return
	}
	fmt.Fprintf(out, "The hub may not send config (\"siterelay join --manage\" allows it), and its users are at most %ss here.\n", maxRole)
	c.printHubLeftovers(out)
}

func (c *cli) printHubLeftovers(out io.Writer) {
	if cfg, err := c.loadConfig(); err == nil && len(cfg.HubFiles()) > 0 {
		fmt.Fprintln(out, `What the hub set here stays in force. "siterelay config adopt" makes it this site's own, or drops it.`)
	}
}

func printUplink(out io.Writer, status *app.UplinkStatus) {
	switch {
	case status == nil:
		fmt.Fprintln(out, "The gateway is not running. It reports to the hub once it starts.")
	case status.Up:
		fmt.Fprintln(out, "The gateway is running, and the hub has heard from it.")
	default:
		fmt.Fprintf(out, "The gateway is running, but the hub has not heard from it yet (%s). It keeps trying.\n", escape.Line(cmp.Or(status.Outage, "no answer so far")))
	}
}

// warnOfNewName tells of what went by the site's former name.
func (c *cli) warnOfNewName(cmd *cobra.Command, status *app.UplinkStatus) {
	if status != nil && status.UsesMQTT {
		cmd.PrintErrln("Warning: MQTT topics that hold the site's name now have the new one.")
	}
	if store, err := c.openTokens(); err == nil {
		list, _ := store.List() // The gateway tells of a file that cannot be read.
		c.warnOfOtherSites(cmd, list...)
	}
}

func newLeaveCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "leave",
		Short: "Leave the hub that this gateway has joined",
		Long: "Leave the hub. The gateway forgets its credential, takes its own name again, and keeps its devices, history and tokens.\n" +
			"The hub shows the site as offline until \"siterelay sites remove\" is run there.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			gateway, err := membership.Find(cmd.Context(), c.sources())
			if err != nil {
				return err
			}
			if err := gateway.Leave(); err != nil {
				return err
			}
			status, err := gateway.TakeUp(cmd.Context(), false)
			if err != nil {
				return err
			}
			name, _ := config.Site(c.sources())
			if status != nil {
				name = status.Site
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Left the hub. This site is called %s.\n", escape.Line(name))
			c.printHubLeftovers(cmd.OutOrStdout())
			if gateway.Stored == nil {
				return nil
			}
			fmt.Fprintf(cmd.OutOrStdout(), "If the hub still lists it, run there: siterelay sites remove %s\n", gateway.Stored.Site)
			if gateway.Stored.Site != name {
				c.warnOfNewName(cmd, status)
			}
			return nil
		},
	}
}
