package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/relay/escape"
	"siterelay/relay/tokens"
)

func newTokenRevokeCommand(c *cli) *cobra.Command {
	var revocation tokens.Revocation
	command := &cobra.Command{
		Use:   "revoke NAME",
		Short: "End a name's tokens, and close their connections",
		Long: "End a name's tokens and invitations, and close their connections. It works on a full disk too.\n" +
			"Those whom an admin invited end with that admin, unless you keep them. \"token list\" shows who they are.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			store, err := c.openTokens()
			if err != nil {
				return err
			}
			revocation.Name = args[0]
			done, err := store.Revoke(revocation)
			c.pingGateway(cmd.Context())
			if err != nil {
				return err
			}
			printRevoked(cmd, args[0], done)
			return nil
		},
	}
	command.Flags().BoolVar(&revocation.KeepInvited, "keep-invited", false, "keep those who accepted this admin's invitations")
	return command
}

func printRevoked(cmd *cobra.Command, typedName string, done tokens.Revoked) {
	// A name matches in any letter case, so the output says whose tokens have ended.
	name := escape.Line(cmp.Or(strings.Join(done.Names, ", "), typedName))
	if name != escape.Line(typedName) {
		fmt.Fprintf(cmd.OutOrStdout(), "The tokens of %s have ended.\n", name)
	}
	var invited []string
	for _, token := range done.Invited {
		if !token.Expired(time.Now()) {
			invited = append(invited, escape.Line(token.Name))
		}
	}
	slices.Sort(invited)
	if len(invited) > 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "The tokens that came from the invitations of %s have ended too: %s.\n", name, strings.Join(slices.Compact(invited), ", "))
	}
	switch {
	case done.Unchecked:
		cmd.PrintErrf("Any token named %s has ended for good, but check the spelling, since the list cannot be read: %s\n", name, escape.Line(done.Unwritten.Error()))
	case done.Unwritten != nil:
		cmd.PrintErrf("%s has ended for good. That is marked in the data folder until the list can be written: %s\n", name, escape.Line(done.Unwritten.Error()))
	}
}
