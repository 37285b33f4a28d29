package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/config"
)

// usageError is a mistake in how a command was called. It exits 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// runError is the failure of a command that was called correctly. It exits 1.
type runError struct{ error }

// classifyErrors wraps what a command and its subcommands return in runError, unless they say that it is wrong usage.
// Cobra's own errors stay as they are, and so count as wrong usage.
func classifyErrors(command *cobra.Command) {
	if !command.Runnable() {
		// Cobra would answer a misspelt subcommand with help and exit 0.
		command.Args = cobra.NoArgs
		command.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if work := command.RunE; work != nil {
		command.RunE = func(cmd *cobra.Command, args []string) error {
			if err := checkNotEmpty(cmd, "config", "data-dir", "until", "expires", "sites", "devices"); err != nil {
				return err
			}
			err := work(cmd, args)
			if err == nil || errors.As(err, &usageError{}) || errors.As(err, &config.FlagError{}) {
				return err
			}
			return runError{err}
		}
	}
	for _, child := range command.Commands() {
		classifyErrors(child)
	}
}

// checkNotEmpty keeps a script's unset variable, as in --data-dir "$DIR", from standing for the default.
func checkNotEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		flag := cmd.Flags().Lookup(name)
		if flag == nil || !flag.Changed {
			continue
		}
		// An empty list prints as "[]".
		if strings.Trim(flag.Value.String(), "[] ") == "" {
			return usagef("--%s is empty: give it a value, or leave it out", name)
		}
	}
	return nil
}
