package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/doctor"
	"siterelay/config"
	"siterelay/relay/tokens"
)

func newDoctorCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check this gateway and its devices, and say how to mend what is wrong",
		Long: "Check the config, permissions, disk, clock, ports and every device, and open a real data channel.\n" +
			"A running gateway is asked for its devices' states; with none, each device is probed once.\n" +
			"The exit code is 1 if there is a failure. Warnings leave it 0.",
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		patient := app.patient()
		if patient.Gateway != nil {
			defer patient.Gateway.Close()
		}
		findings := doctor.Examine(cmd.Context(), patient)
		if err := cmd.Context().Err(); err != nil {
			return fmt.Errorf("interrupted: %w", err)
		}
		counts := map[doctor.Level]int{}
		for _, f := range findings {
			counts[f.Level]++
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), map[string]any{"ok": counts[doctor.Failure] == 0, "findings": findings})
		} else {
			printFindings(cmd.OutOrStdout(), findings)
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "\nPassed: %d. Warnings: %d. Failures: %d.\n", counts[doctor.OK], counts[doctor.Warning], counts[doctor.Failure])
		}
		if counts[doctor.Failure] > 0 {
			return errors.New("some checks failed")
		}
		return err
	}
	return command
}

func (a *app) patient() doctor.Patient {
	p := doctor.Patient{Version: version()}
	// The config's error covers a data folder that cannot be told.
	dir, _ := a.findDataDir()
	p.DataDir = cmp.Or(dir, config.Default().DataDir)
	p.Tokens = tokens.Open(p.DataDir)
	if p.Config, p.ConfigError = a.load(nil); p.Config != nil {
		p.Tokens.Declare(declaredTokens(p.Config))
	}
	if p.Gateway, p.GatewayError = (&app{dataDir: p.DataDir}).local(); errors.Is(p.GatewayError, errNotRunning) {
		p.GatewayError = nil
	}
	return p
}

func printFindings(w io.Writer, findings []doctor.Finding) {
	const indent = "         "
	for _, f := range findings {
		lines := strings.Split(f.Check+": "+f.Message, "\n")
		for i := range lines {
			lines[i] = plain(lines[i])
		}
		label := string(f.Level)
		if f.Level == doctor.Failure {
			label = strings.ToUpper(label)
		}
		fmt.Fprintf(w, "%-*s%s\n", len(indent), label, strings.Join(lines, "\n"+indent))
		if f.Fix != "" {
			fmt.Fprintf(w, "%s> %s\n", indent, plain(f.Fix))
		}
	}
}
