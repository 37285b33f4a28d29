package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/backup"
	"siterelay/cmd/internal/initconfig"
	"siterelay/config"
	"siterelay/relay"
	"siterelay/relay/escape"
	"siterelay/relay/platform"
	"siterelay/relay/tokens"
)

func newRestoreCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "restore FILE",
		Short: "Bring a whole gateway, or only its history, back from a backup",
		Long: "With --passphrase-file, bring back the whole gateway that \"backup --all\" or a scheduled backup holds.\n" +
			"It writes only to the config's folder and the data folder, and replaces a gateway only with --replace.\n" +
			"Without it, replace a stopped gateway's state and history. Tokens are then left alone, so a revoked one stays revoked.\n" +
			"Either way, what is replaced is kept.",
		Example: "  sudo siterelay restore /mnt/usb/shop.age --passphrase-file passphrase.txt\n  sudo siterelay restore /mnt/usb/shop.db",
		Args:    cobra.ExactArgs(1),
	}
	passphraseFile := addPassphraseFlag(command)
	replace := command.Flags().Bool("replace", false, "replace the gateway that is here, and keep its files aside")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		var err error
		switch {
		case *passphraseFile != "":
			err = c.restoreAll(cmd, args[0], *passphraseFile, *replace)
		case backup.IsWhole(args[0]):
			return usagef("%s is an encrypted backup of a whole gateway: give its passphrase with --passphrase-file", args[0])
		default:
			err = c.restoreDatabase(cmd, args[0])
		}
		if errors.Is(err, relay.ErrInUse) {
			return fmt.Errorf("%w: stop it first", err)
		}
		return err
	}
	return command
}

func (c *cli) restoreAll(cmd *cobra.Command, file, passphraseFile string, replace bool) error {
	key, err := readKey(passphraseFile)
	if err != nil {
		return err
	}
	result, err := backup.Restore(cmd.Context(), backup.Request{File: file, Key: key, Sources: c.sources(), Replace: replace})
	switch {
	case errors.Is(err, backup.ErrExists):
		return fmt.Errorf("%w\nTo replace it, add --replace. Its files are then kept aside", err)
	case errors.Is(err, backup.ErrNotWhole) && !backup.IsWhole(file):
		return fmt.Errorf("%w\nFor a backup of the database alone, leave --passphrase-file out", err)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w\nRun this %s, or name your own places with --config and --data-dir", err, platform.AsAdministrator)
	case err != nil:
		return err
	}
	printRestored(cmd, result)
	return nil
}

func printRestored(cmd *cobra.Command, result backup.Result) {
	say := func(format string, args ...any) {
		fmt.Fprintln(cmd.OutOrStdout(), escape.Line(fmt.Sprintf(format, args...)))
	}
	made := result.Manifest.Created.Local().Format("2006-01-02 15:04 MST")
	say("Restored the site %s as it was at %s.", result.Manifest.Site, made)
	say("Its config is %s, and its data is in %s.", result.ConfigFile, result.DataDir)
	for _, note := range result.Notes {
		say("%s", note)
	}
	for _, kept := range result.Kept {
		say("What it replaced is in %s.", kept)
	}
	if result.KeptPeople {
		say("People stay as they are here, so nobody revoked since is back. For the backup's instead, move %s away and restore again.",
			filepath.Join(result.DataDir, tokens.FileName))
		say(`A [[token]] that the config had then works again: check "siterelay token list".`)
	} else {
		say(`Whoever could sign in then can again, even if revoked since: check "siterelay token list".`)
	}
	for _, warning := range result.Warnings {
		printWarning(cmd, warning)
	}
	say("Keep the old gateway switched off, give this machine its address, and start:")
	switch {
	case result.IsHub:
		say("  siterelay --config %s hub", result.ConfigFile)
	case result.ConfigFile == config.DefaultFile() && initconfig.ServiceInstalled():
		say("  sudo systemctl enable --now siterelay")
	default:
		say("  siterelay --config %s serve", result.ConfigFile)
	}
}

func (c *cli) restoreDatabase(cmd *cobra.Command, file string) error {
	dir, err := c.findDataDir()
	if err != nil {
		return err
	}
	kept, err := relay.Restore(dir, file)
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), "Restored from", escape.Line(file))
	if kept != "" {
		fmt.Fprintln(cmd.OutOrStdout(), "The database that it replaced is now", escape.Line(kept))
	}
	c.warnOfMissingConfig(cmd)
	return nil
}

// warnOfMissingConfig warns if the next start would remove the devices that were just restored.
func (c *cli) warnOfMissingConfig(cmd *cobra.Command) {
	const advice = "A backup holds no config, and a start removes the devices that were configured and no longer are. " +
		"Put siterelay.toml and conf.d back before you start the gateway."
	cfg, err := c.loadConfig()
	switch {
	case err != nil:
		cmd.PrintErrln(`Warning: the config cannot be used, and "siterelay config check" says why.`, advice)
	case len(cfg.Files) == 0:
		cmd.PrintErrln("Warning: there is no config file.", advice)
	case len(cfg.Devices) == 0 && !cfg.IsHub():
		cmd.PrintErrln("Warning: the config names no devices.", advice)
	}
}
