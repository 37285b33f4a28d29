package main

import (
	"slices"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/app"
	"siterelay/relay/tokens"
)

func newTokenCommand(c *cli) *cobra.Command {
	command := &cobra.Command{Use: "token", Short: "Create, list and revoke tokens"}
	command.AddCommand(newTokenCreateCommand(c), newTokenListCommand(c), newTokenRevokeCommand(c))
	return command
}

// warnOfOtherSites names the tokens that this gateway refuses, since they are limited to other sites.
// A hub takes them all.
func (c *cli) warnOfOtherSites(cmd *cobra.Command, list ...tokens.Token) {
	if !slices.ContainsFunc(list, func(t tokens.Token) bool { return len(t.Sites) > 0 }) {
		return
	}
	here := c.pingGateway(cmd.Context())
	caveat := ""
	if here.PID == 0 {
		cfg, err := c.loadConfig()
		if err != nil {
			return
		}
		here = app.Info{Site: cfg.Site, Hub: cfg.IsHub()}
		caveat = ", unless this is a hub's data folder"
	}
	if here.Hub {
		return
	}
	for _, token := range list {
		if !token.MaySee(here.Site) {
			cmd.PrintErrf("Warning: the token %q does not work here%s. It is limited to the sites %q, and this site is %q. "+
				"A site is a whole gateway, not a group of its devices.\n", token.Name, caveat, token.Sites, here.Site)
		}
	}
}
