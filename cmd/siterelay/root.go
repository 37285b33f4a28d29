package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"siterelay/config"
)

// app holds the flags that work on every command.
type app struct {
	configFile string
	dataDir    string
}

// usageError is a mistake in how a command was called. It exits 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// failure is an error from a command that was called correctly. It exits 1.
type failure struct{ error }

func newRootCommand() *cobra.Command {
	app := &app{}
	root := &cobra.Command{
		Use:   "siterelay",
		Short: "Live status of a shop's payment terminals, printers and scanners",
		Long: "siterelay collects the status of a shop's payment terminals, printers and scanners,\n" +
			"and serves it to live dashboards. To look around, run: siterelay demo",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVar(&app.configFile, "config", "", "config `FILE` (or SITERELAY_CONFIG)")
	root.PersistentFlags().StringVar(&app.dataDir, "data-dir", "", "`DIR` that holds state and tokens (or SITERELAY_DATA_DIR)")
	_ = root.MarkPersistentFlagDirname("data-dir") // fails only for an unknown flag
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Run", newDemoCommand(app), newServeCommand(app), newAgentCommand(app), newHubCommand(app))
	group("Set up", newInitCommand(app), newDoctorCommand(app), newConfigCommand(app), newReloadCommand(app),
		newInviteCommand(app), newTokenCommand(app), newAlertCommand(app))
	group("Devices", newDeviceCommand(app), newDiscoverCommand(), newProbeCommand(), newDriversCommand(), newMaintenanceCommand(app))
	group("Look", newStatusCommand(app), newWatchCommand(app), newHistoryCommand(app), newReportCommand(app),
		newClientsCommand(app), newSitesCommand(app))
	group("Look after", newTypingCommand(app), newBackupCommand(app), newRestoreCommand(app))
	root.AddCommand(append(packagingCommands(), newVersionCommand(app))...)
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		classifyErrors(command)
	}
	return root
}

// classifyErrors marks what a command's own code returns as a failure. Whatever cobra refuses is then wrong usage.
func classifyErrors(command *cobra.Command) {
	if !command.Runnable() {
		// Cobra would answer a misspelt subcommand with help and exit 0.
		command.Args = cobra.NoArgs
		command.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if work := command.RunE; work != nil {
		command.RunE = func(cmd *cobra.Command, args []string) error {
			if err := refuseEmpty(cmd, "config", "data-dir", "until", "expires", "sites", "devices"); err != nil {
				return err
			}
			err := work(cmd, args)
			if err == nil || errors.As(err, &usageError{}) || errors.As(err, &config.FlagError{}) {
				return err
			}
			return failure{err}
		}
	}
	for _, child := range command.Commands() {
		classifyErrors(child)
	}
}

// refuseEmpty keeps a script's unset variable, as in --data-dir "$DIR", from standing for the default.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && strings.Trim(flag.Value.String(), "[] ") == "" {
			return usagef("--%s is empty: give it a value, or leave it out", name)
		}
	}
	return nil
}

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills
	slackenTimers()
	go fitHeapToLoad(ctx)
	root := newRootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	for i, line := range lines {
		lines[i] = plain(line)
	}
	fmt.Fprintln(os.Stderr, "siterelay:", strings.Join(lines, "\n"))
	if errors.As(err, &failure{}) {
		return 1
	}
	fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", command.CommandPath())
	return 2
}
