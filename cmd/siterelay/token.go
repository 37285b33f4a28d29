package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/config"
	"siterelay/relay/tokens"
)

func newTokenCommand(app *app) *cobra.Command {
	command := &cobra.Command{Use: "token", Short: "Create, list and revoke tokens"}
	command.AddCommand(newTokenCreateCommand(app), newTokenListCommand(app), newTokenRevokeCommand(app))
	return command
}

// openTokens also knows the config's own tokens, if the config can be read.
func (a *app) openTokens(cmd *cobra.Command) (*tokens.Store, error) {
	dir, err := a.findDataDir()
	if err != nil {
		return nil, err
	}
	store := tokens.Open(dir)
	if cfg, err := a.load(cmd); err == nil {
		store.Declare(declaredTokens(cfg))
	}
	return store, nil
}

func newTokenCreateCommand(app *app) *cobra.Command {
	var (
		token         tokens.Token
		role, expires string
	)
	command := &cobra.Command{
		Use:   "create NAME --role viewer|operator|admin|device",
		Short: "Create a token, and print it once",
		Long: "Create a token, and print it once: only its hash is stored. NAME is who others see acting.\n" +
			"A viewer reads, an operator also types and sends commands, an admin does all, and a device only reports.",
		Example: "  siterelay token create front-desk --role operator\n" +
			"  siterelay token create till-1 --role device --devices 'till-1-*' --expires 90d",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			token.Name, token.Role = args[0], tokens.Role(strings.ToLower(role))
			if token.Expires, err = parseExpiry(expires); err != nil {
				return err
			}
			if err := token.Check(); err != nil {
				return usageError{err}
			}
			store, err := app.openTokens(cmd)
			if err != nil {
				return err
			}
			secret, err := store.Create(token)
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), secret)
			}
			return err
		},
	}
	command.Flags().StringVar(&role, "role", "", "viewer, operator, admin or device")
	command.Flags().StringSliceVar(&token.Devices, "devices", nil, "`GLOB` of the device ids that it may report")
	command.Flags().StringSliceVar(&token.Sites, "sites", nil, "`GLOB` of the sites that it may see on a hub")
	command.Flags().StringVar(&expires, "expires", "", "`WHEN` it ends: 12h, 90d, 2030-01-31 or an RFC 3339 time")
	_ = command.MarkFlagRequired("role") // these two fail only for an unknown flag
	_ = command.RegisterFlagCompletionFunc("role",
		cobra.FixedCompletions([]string{"viewer", "operator", "admin", "device"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func parseExpiry(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	at, err := parseMoment(text, 1)
	if err != nil || !at.After(time.Now()) {
		return at, usagef("--expires must be in the future, such as 12h, 90d or 2030-01-31; %q is not", text)
	}
	return at, nil
}

// parseMoment reads a local date or time, or a duration from now in the direction of sign.
func parseMoment(text string, sign time.Duration) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return at, nil
		}
	}
	duration, err := config.ParseDuration(text)
	return time.Now().Add(sign * duration), err
}

func newTokenListCommand(app *app) *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List tokens, without their secrets", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		store, err := app.openTokens(cmd)
		if err != nil {
			return err
		}
		list, err := store.List()
		if err != nil {
			return err
		}
		var rows [][]string
		for i, t := range list {
			list[i].Hash = ""
			expires, source := "never", "created "+t.Created.Local().Format(time.DateOnly)
			if t.Expired(time.Now()) {
				expires = "expired"
			} else if !t.Expires.IsZero() {
				expires = t.Expires.Local().Format(time.DateTime)
			}
			if t.Declared {
				source = "config"
			}
			rows = append(rows, []string{t.Name, string(t.Role), expires, source, strings.Join(append(t.Devices, t.Sites...), ", ")})
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), append([]tokens.Token{}, list...))
		}
		return printTable(cmd.OutOrStdout(), []string{"NAME", "ROLE", "EXPIRES", "SOURCE", "LIMITED TO"}, rows)
	}
	return command
}

func newTokenRevokeCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "revoke NAME",
		Short: "End a token, and close its connections",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			store, err := app.openTokens(cmd)
			if err != nil {
				return err
			}
			return store.Revoke(args[0])
		},
	}
}
