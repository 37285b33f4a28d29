package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/devices"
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
			if err := token.CheckNew(); err != nil {
				return usageError{err}
			}
			store, err := app.openTokens(cmd)
			if err != nil {
				return err
			}
			secret, err := store.Create(token)
			if err != nil {
				return err
			}
			app.showGateway(cmd.Context())
			app.warnOfOtherSites(cmd, token)
			_, err = fmt.Fprintln(cmd.OutOrStdout(), secret)
			return err
		},
	}
	command.Flags().StringVar(&role, "role", "", "viewer, operator, admin or device")
	command.Flags().StringSliceVar(&token.Devices, "devices", nil, "`GLOB` of the device ids that it may report")
	command.Flags().StringSliceVar(&token.Sites, "sites", nil, "`GLOB` of the sites that it may see; it works at no other site's gateway")
	command.Flags().StringVar(&expires, "expires", "", "`WHEN` it ends: 12h, 90d, 2030-01-31 or an RFC 3339 time")
	_ = command.MarkFlagRequired("role") // these two fail only for an unknown flag
	_ = command.RegisterFlagCompletionFunc("role",
		cobra.FixedCompletions([]string{"viewer", "operator", "admin", "device"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

// showGateway has a running gateway take in a change to the token file now, before anything can damage the file.
// It gives that gateway's description, or none.
func (a *app) showGateway(ctx context.Context) (info gatewayInfo) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = a.get(ctx, "/v1/gateway", &info) // it also looks by itself
	return info
}

// warnOfOtherSites names the tokens that this gateway refuses. A hub takes them, for the sites that they name.
func (a *app) warnOfOtherSites(cmd *cobra.Command, list ...tokens.Token) {
	if !slices.ContainsFunc(list, func(t tokens.Token) bool { return len(t.Sites) > 0 }) {
		return
	}
	here, unless := a.showGateway(cmd.Context()), ""
	if cfg, err := a.load(cmd); err == nil && here.PID == 0 {
		here.Site, here.Hub, unless = cfg.Site, cfg.Hub.NATS != "", ", unless this is a hub's data folder"
	}
	for _, token := range list {
		if here.Site != "" && !here.Hub && !token.MaySee(here.Site) {
			cmd.PrintErrf("Warning: the token %q does not work here%s. It is limited to the sites %q, and this site is %q. A site is a whole gateway, not a group of its devices.\n",
				token.Name, unless, token.Sites, here.Site)
		}
	}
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
	if at, err := parseBoundary(text, time.Local, 0); err == nil {
		return at, nil
	}
	duration, err := devices.ParseDuration(text)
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
			rows = append(rows, tokenRow(store, t))
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), append([]tokens.Token{}, list...))
		}
		defer app.warnOfOtherSites(cmd, list...)
		return printTable(cmd.OutOrStdout(), []string{"NAME", "ROLE", "EXPIRES", "SOURCE", "LIMITED TO"}, rows)
	}
	return command
}

func tokenRow(store *tokens.Store, t tokens.Token) []string {
	expires, source := "never", "created "+t.Created.Local().Format(time.DateOnly)
	switch now, works, err := store.Find(t.Hash); {
	case t.Expired(time.Now()):
		expires = "expired"
	case err != nil:
		expires = "unknown until the clock is set"
	case !works:
		expires = "ended with its inviter"
	case !now.Expires.IsZero():
		expires = now.Expires.Local().Format(time.DateTime)
	}
	if t.Declared {
		source = "config"
	} else if t.InvitedBy != "" {
		source += ", invited by " + t.InvitedBy
	}
	var limits []string
	if len(t.Sites) > 0 {
		limits = append(limits, "sites "+strings.Join(t.Sites, ", "))
	}
	if len(t.Devices) > 0 {
		limits = append(limits, "reports for "+strings.Join(t.Devices, ", "))
	}
	return []string{t.Name, string(t.Role), expires, source, strings.Join(limits, "; ")}
}
