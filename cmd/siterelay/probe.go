package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/output"
	"siterelay/config"
	"siterelay/devices"
	"siterelay/devices/drivers"
	"siterelay/relay"
)

func newProbeCommand(*cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "probe URL",
		Short: "Ask one device for its status, once",
		Long: "Ask one device for its status, once. The exit code is 0 whenever there is a reading, offline included.\n" +
			"For the URLs and their options, run: siterelay drivers",
		Example: "  siterelay probe escpos://192.0.2.7\n" +
			"  siterelay probe 'ssi:///dev/ttyACM0?baud=9600' --trace\n" +
			"  siterelay probe stripe://tmr_123 --option api_key_file=stripe.key --json",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeDrivers("://"),
	}
	options := addOptionFlag(command)
	timeout := command.Flags().Duration("timeout", devices.DefaultTimeout, "how long the device may take")
	trace := command.Flags().Bool("trace", false, "show the exchange on stderr, with secrets hidden")
	asJSON := addJSONFlag(command)
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if *timeout <= 0 {
			return usagef("--timeout must be more than 0")
		}
		driver, err := openDriver(args[0], *options)
		if err != nil {
			return usageError{err}
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		if *trace {
			start := time.Now()
			ctx = devices.WithTrace(ctx, func(line string) {
				fmt.Fprintf(cmd.ErrOrStderr(), "%6.3fs  %s\n", time.Since(start).Seconds(), relay.MaskCards(line))
			})
		}
		reading := relay.MaskReading(driver.Probe(ctx))
		if err := cmd.Context().Err(); err != nil {
			return fmt.Errorf("interrupted: %w", err)
		}
		if *asJSON {
			return output.JSON(cmd.OutOrStdout(), withoutNulls(reading))
		}
		return printReading(cmd.OutOrStdout(), reading)
	}
	return command
}

func openDriver(url string, pairs []string) (devices.Driver, error) {
	given := map[string]string{}
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if _, twice := given[key]; !found || twice {
			return nil, usagef("--option takes KEY=VALUE, and each key once")
		}
		given[key] = value
	}
	options, err := config.ResolveOptions(given)
	if err != nil {
		return nil, err
	}
	driver, _, err := drivers.Open(url, options)
	return driver, err
}

// withoutNulls makes empty lists and maps print as [] and {}, which scripts can loop over.
func withoutNulls(reading devices.Reading) devices.Reading {
	reading.Reasons = append([]string{}, reading.Reasons...)
	reading.Info = maps.Collect(maps.All(reading.Info))
	reading.Levels = maps.Collect(maps.All(reading.Levels))
	return reading
}

func printReading(w io.Writer, reading devices.Reading) error {
	var rows [][]string
	if len(reading.Reasons) > 0 {
		rows = append(rows, []string{"reasons", strings.Join(reading.Reasons, ", ")})
	}
	if reading.Detail != "" {
		rows = append(rows, []string{"detail", reading.Detail})
	}
	for _, key := range slices.Sorted(maps.Keys(reading.Info)) {
		rows = append(rows, []string{key, reading.Info[key]})
	}
	for _, key := range slices.Sorted(maps.Keys(reading.Levels)) {
		rows = append(rows, []string{key, fmt.Sprintf("%d%%", reading.Levels[key])})
	}
	return output.Table(w, []string{"state", string(reading.State)}, rows)
}
