package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/skip2/go-qrcode"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"siterelay/config"
	"siterelay/devices"
	"siterelay/relay/tokens"
	"siterelay/rtc"
)

func newInviteCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "invite NAME --role viewer|operator|admin",
		Short: "Print a link and QR code that sign one colleague in, once",
		Long: "Print a link and QR code that sign one colleague in, once. NAME is who others see acting.\n" +
			"Invite the same name again for a second phone or computer. \"token revoke NAME\" ends them all.\n" +
			"It works with the gateway running or stopped.",
		Example: "  siterelay invite front-desk --role operator\n  siterelay invite relief --role viewer --expires 14d\n  siterelay invite --list",
	}
	var (
		asJSON   = jsonFlag(command)
		flags    = command.Flags()
		role     = flags.String("role", "", "viewer, operator or admin")
		validFor = flags.String("valid-for", "24h", "`DURATION` for which the link can be used, 30d at most")
		expires  = flags.String("expires", "", "`WHEN` the colleague's access ends: 14d or 2030-01-31 (default never)")
		sites    = flags.StringSlice("sites", nil, "`GLOB` of the sites that they may see; it works at no other site's gateway")
		list     = flags.Bool("list", false, "list the open invitations")
	)
	_ = command.RegisterFlagCompletionFunc("role", // fails only for an unknown flag
		cobra.FixedCompletions([]string{"viewer", "operator", "admin"}, cobra.ShellCompDirectiveNoFileComp))
	command.Args = func(cmd *cobra.Command, args []string) error {
		if *list {
			return cobra.NoArgs(cmd, args)
		}
		return cobra.ExactArgs(1)(cmd, args)
	}
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if *list {
			return listInvitations(cmd, app, *asJSON)
		}
		open, err := devices.ParseDuration(*validFor)
		if err != nil {
			return usagef("--valid-for takes a duration such as 2h or 7d, not %q", *validFor)
		}
		guest := tokens.Token{Name: args[0], Scope: tokens.Scope{Role: tokens.Role(strings.ToLower(*role)), Sites: *sites}}
		if guest.Expires, err = parseExpiry(*expires); err != nil {
			return err
		}
		invitation := tokens.Invitation{Token: guest, Expires: time.Now().Add(open)}
		if err := invitation.Check(); err != nil {
			return usageError{err}
		}
		at, err := app.entrance(cmd)
		if err != nil {
			return err
		}
		link, err := app.invite(cmd, at, invitation)
		if err != nil {
			return err
		}
		app.warnOfOtherSites(cmd, guest)
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), link)
		}
		if at.PID == 0 {
			defer fmt.Fprintln(cmd.OutOrStdout(), "The gateway is not running. The link works once it is.")
		}
		return link.print(cmd.OutOrStdout())
	}
	return command
}

// entrance says where people reach the gateway. With no PID it is stopped, and this is where they will.
func (a *app) entrance(cmd *cobra.Command) (info gatewayInfo, err error) {
	if err := a.get(cmd.Context(), "/v1/gateway", &info); !errors.Is(err, errNotRunning) {
		return info, err
	}
	cfg, err := a.load(cmd)
	if err != nil {
		return info, err
	}
	return plannedEntrance(cfg)
}

func plannedEntrance(cfg *config.Config) (info gatewayInfo, err error) {
	address, err := listenAddress(cfg.Listen)
	if err != nil {
		return info, err
	}
	info.URL = baseURL(cfg, address)
	if usesTLS(cfg, address.Addr()) {
		source, err := openCertificate(cfg)
		if err == nil {
			err = source.Trouble() // the gateway would start with another
		}
		if err != nil {
			return info, err
		}
		info.Fingerprint = source.Fingerprint()
	}
	return info, nil
}

func listenAddress(listen string) (netip.AddrPort, error) {
	resolved, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("listen: %w", err)
	}
	address := resolved.AddrPort()
	return netip.AddrPortFrom(cmp.Or(address.Addr().Unmap(), netip.IPv4Unspecified()), address.Port()), nil
}

type signInLink struct {
	Name        string      `json:"name"`
	Role        tokens.Role `json:"role"`
	URL         string      `json:"url"`
	Expires     int64       `json:"expires"`
	Fingerprint string      `json:"fingerprint,omitempty"`
	// AnotherDevice means that the name is already someone's.
	AnotherDevice bool `json:"another_device"`
}

func (a *app) invite(cmd *cobra.Command, at gatewayInfo, invitation tokens.Invitation) (signInLink, error) {
	store, err := a.openTokens(cmd)
	if err != nil {
		return signInLink{}, err
	}
	// Whoever runs a command outranks everyone, so a known name needs no consent, only telling.
	invitation.AnotherDevice = true
	code, err := store.Invite(tokens.Local(), &invitation)
	guest := invitation.Token
	return signInLink{guest.Name, guest.Role, rtc.InvitationLink(at.URL, code), invitation.Expires.UnixMilli(), at.Fingerprint, invitation.AnotherDevice}, err
}

func (l signInLink) print(w io.Writer) error {
	code, err := qrcode.New(l.URL, qrcode.Low)
	if err != nil {
		return err
	}
	before, after := "", ""
	if isTerminal(w) {
		before, after = "\x1b[97;40m", "\x1b[0m" // a camera wants the same colours on any theme
	}
	for line := range strings.Lines(code.ToSmallString(false)) {
		fmt.Fprintln(w, before+strings.TrimSuffix(line, "\n")+after)
	}
	fmt.Fprintf(w, "\nScan the code or open this link to sign in as %s (%s). It works once, until %s.\n\n  %s\n\n",
		l.Name, l.Role, time.UnixMilli(l.Expires).Format("2006-01-02 15:04 MST"), l.URL)
	if l.AnotherDevice {
		fmt.Fprintf(w, "There is already someone named %s. This link is for another device of theirs, and whoever opens it acts as them.\n\n", l.Name)
	}
	if l.Fingerprint != "" {
		fmt.Fprintf(w, "If the browser warns about the certificate, go on only if its SHA-256 fingerprint is:\n\n  %s\n\n", l.Fingerprint)
	}
	return nil
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func listInvitations(cmd *cobra.Command, app *app, asJSON bool) error {
	store, err := app.openTokens(cmd)
	if err != nil {
		return err
	}
	open, err := store.Invitations()
	if err != nil {
		return err
	}
	var rows [][]string
	for i, invitation := range open {
		open[i].Hash = ""
		rows = append(rows, []string{
			invitation.Token.Name, string(invitation.Token.Role), invitation.Expires.Local().Format(time.DateTime), cmp.Or(invitation.By, tokens.LocalName),
		})
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), append([]tokens.Invitation{}, open...))
	}
	return printTable(cmd.OutOrStdout(), []string{"NAME", "ROLE", "OPEN UNTIL", "INVITED BY"}, rows)
}
