package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/output"
	"siterelay/relay/escape"
	"siterelay/relay/hub/rollout"
)

func newSitesConfigCommands(c *cli) []*cobra.Command {
	return []*cobra.Command{
		newSitesApplyCommand(c),
		newSitesConfigsCommand(c),
		newSitesPromoteCommand(c),
		newSitesCancelCommand(c),
		newSitesWithdrawCommand(c),
	}
}

// siteConfigPath takes the path of the file too, since that is what "sites apply" was given.
func siteConfigPath(nameOrPath string) string {
	return "/v1/configs/" + url.PathEscape(filepath.Base(nameOrPath))
}

func checkSiteConfigNames(_ *cobra.Command, args []string) error {
	for _, arg := range args {
		if err := rollout.CheckName(filepath.Base(arg)); err != nil {
			return err
		}
	}
	return nil
}

func newSitesApplyCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "apply FILE --sites GLOB",
		Short: "Send a config file to sites",
		Long: "Store a TOML file on the running hub, for every site that matches and has opted in. A site that is off, or joins later, " +
			"gets it then. It replaces a file of the same name, also at the sites that no longer match.",
		Example: "  siterelay sites apply hours.toml --sites 'north-*' --first 3 --wait\n  siterelay sites promote hours.toml",
		Args:    cobra.MatchAll(cobra.ExactArgs(1), checkSiteConfigNames),
	}
	var request app.SiteConfigRequest
	command.Flags().StringSliceVar(&request.Sites, "sites", nil, "`GLOB` of the sites that get it; '*' is all")
	command.Flags().StringVar(&request.First, "first", "", "try it at a `NUMBER|GLOB` of those sites; the others wait for \"sites promote\"")
	_ = command.MarkFlagRequired("sites") // It fails only for an unknown flag.
	wait := addWaitFlags(command)
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkNotEmpty(cmd, "first"); err != nil {
			return err
		}
		text, err := readSiteConfig(args[0])
		if err != nil {
			return err
		}
		request.Text = &text
		var file rollout.Detail
		if err := c.gateway().Put(cmd.Context(), siteConfigPath(args[0]), request, &file); err != nil {
			return err
		}
		return wait.follow(cmd, c, file)
	}
	return command
}

func readSiteConfig(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, rollout.MaxFileBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > rollout.MaxFileBytes:
		return "", fmt.Errorf("%s is over %d MiB: split it", path, rollout.MaxFileBytes>>20)
	case !utf8.Valid(text):
		return "", fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", path)
	}
	return string(text), nil
}

func newSitesPromoteCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "promote NAME",
		Short: "Send a config file that is on trial to the rest of its sites",
		Args:  cobra.MatchAll(cobra.ExactArgs(1), checkSiteConfigNames),
	}
	wait := addWaitFlags(command)
	command.RunE = func(cmd *cobra.Command, args []string) error {
		var file rollout.Detail
		if err := c.gateway().Post(cmd.Context(), siteConfigPath(args[0])+"/promote", nil, &file); err != nil {
			return err
		}
		return wait.follow(cmd, c, file)
	}
	return command
}

func newSitesCancelCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "cancel NAME",
		Short: "End the trial of a config file: its first sites go back to what they had",
		Args:  cobra.MatchAll(cobra.ExactArgs(1), checkSiteConfigNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			var reply struct{ Name, Withdrawn string }
			if err := c.gateway().Post(cmd.Context(), siteConfigPath(args[0])+"/cancel", nil, &reply); err != nil {
				return err
			}
			outcome := "The trial of " + reply.Name + " is over. Its sites go back to the version before."
			if reply.Withdrawn != "" {
				outcome = "The trial of " + reply.Withdrawn + " is over. There was no version before, so it is withdrawn."
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), escape.Line(outcome))
			return err
		},
	}
}

func newSitesWithdrawCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "withdraw NAME",
		Short: "Take a config file, and all that it set, from every site",
		Args:  cobra.MatchAll(cobra.ExactArgs(1), checkSiteConfigNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			var reply struct{ Withdrawn string }
			if err := c.gateway().Delete(cmd.Context(), siteConfigPath(args[0]), &reply); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Withdrew %s. A site that is off loses it when it is back.\n", escape.Line(reply.Withdrawn))
			return err
		},
	}
}

func newSitesConfigsCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "configs [NAME]",
		Short: "List the hub's config files and how far each has come, or one file's sites",
		Args:  cobra.MatchAll(cobra.MaximumNArgs(1), checkSiteConfigNames),
	}
	asJSON := addJSONFlag(command)
	command.RunE = func(cmd *cobra.Command, args []string) error {
		path, show := "/v1/configs", printSiteConfigs
		if len(args) == 1 {
			path, show = siteConfigPath(args[0]), printTargets
		}
		var reply json.RawMessage
		if err := c.gateway().Get(cmd.Context(), path, &reply); err != nil {
			return err
		}
		if *asJSON {
			return output.JSON(cmd.OutOrStdout(), reply)
		}
		return show(cmd, reply)
	}
	return command
}

func printSiteConfigs(cmd *cobra.Command, reply []byte) error {
	var list struct{ Configs []rollout.Summary }
	if err := json.Unmarshal(reply, &list); err != nil {
		return err
	}
	if len(list.Configs) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), `The hub has no config files. Send one with "siterelay sites apply FILE --sites GLOB".`)
		return nil
	}
	header := []string{"NAME", "SITES", "APPLIED", "PENDING", "REFUSED", "UNMANAGED", "WAITING", "FIRST", "AGE", "BY"}
	var rows [][]string
	for _, file := range list.Configs {
		row := []string{file.Name, someOf(file.Sites)}
		for _, state := range header[2:7] {
			row = append(row, fmt.Sprint(file.Counts[strings.ToLower(state)]))
		}
		rows = append(rows, append(row, someOf(file.First), shortDuration(time.Now().UnixMilli()-file.Updated), file.By))
	}
	return output.Table(cmd.OutOrStdout(), header, rows)
}

func printTargets(cmd *cobra.Command, reply []byte) error {
	var file rollout.Detail
	if err := json.Unmarshal(reply, &file); err != nil {
		return err
	}
	var rows [][]string
	for _, target := range file.Targets {
		rows = append(rows, []string{target.Site, target.State, output.Lines(target.Error, "; ")})
	}
	return output.Table(cmd.OutOrStdout(), []string{"SITE", "CONFIG", "WHY"}, rows)
}

// someOf keeps a list of hundreds to one line.
func someOf(names []string) string {
	const most = 5
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
