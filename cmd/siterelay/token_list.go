package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/output"
	"siterelay/relay/tokens"
)

func newTokenListCommand(c *cli) *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List tokens, without their secrets", Args: cobra.NoArgs}
	asJSON := addJSONFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		store, err := c.openTokens()
		if err != nil {
			return err
		}
		list, err := store.List()
		if err != nil {
			return err
		}
		if *asJSON {
			withoutHashes := []tokens.Token{}
			for _, token := range list {
				token.Hash = ""
				withoutHashes = append(withoutHashes, token)
			}
			return output.JSON(cmd.OutOrStdout(), withoutHashes)
		}
		var rows [][]string
		for _, token := range list {
			rows = append(rows, []string{token.Name, string(token.Role), tokenExpiry(store, token), tokenSource(token), tokenLimits(token)})
		}
		err = output.Table(cmd.OutOrStdout(), []string{"NAME", "ROLE", "EXPIRES", "SOURCE", "LIMITED TO"}, rows)
		c.warnOfOtherSites(cmd, list...)
		return err
	}
	return command
}

// tokenExpiry asks the store, since a token also ends when its inviter's does.
func tokenExpiry(store *tokens.Store, token tokens.Token) string {
	inForce, works, err := store.Find(token.Hash)
	switch {
	case token.Expired(time.Now()):
		return "expired"
	case err != nil:
		return "unknown until the clock is set"
	case !works:
		return "ended with its inviter"
	case inForce.Expires.IsZero():
		return "never"
	}
	return inForce.Expires.Local().Format(time.DateTime)
}

func tokenSource(token tokens.Token) string {
	if token.Declared {
		return "config"
	}
	if token.IsCompanyPerson() {
		return "company sign-in"
	}
	source := "created " + token.Created.Local().Format(time.DateOnly)
	if token.InvitedBy != "" {
		source += ", invited by " + token.InvitedBy
	}
	return source
}

func tokenLimits(token tokens.Token) string {
	var limits []string
	if len(token.Sites) > 0 {
		limits = append(limits, "sites "+strings.Join(token.Sites, ", "))
	}
	if token.LimitedToGroups() {
		limits = append(limits, "groups "+strings.Join(token.Groups, ", "))
	}
	if len(token.Devices) > 0 {
		limits = append(limits, "reports for "+strings.Join(token.Devices, ", "))
	}
	return strings.Join(limits, "; ")
}
