package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/output"
	"siterelay/relay/escape"
	"siterelay/relay/event"
	"siterelay/relay/hub/rollout"
	"siterelay/relay/retry"
	"siterelay/relay/tokens"
)

const rolloutPoll = 250 * time.Millisecond

// waitFlags say whether a command that has stored a config file waits for its sites.
type waitFlags struct {
	wait    bool
	timeout time.Duration
}

func addWaitFlags(command *cobra.Command) *waitFlags {
	flags := &waitFlags{}
	command.Flags().BoolVar(&flags.wait, "wait", false, "wait until no site is pending, and fail unless all that take config have applied it")
	command.Flags().DurationVar(&flags.timeout, "timeout", time.Minute, "the longest `DURATION` of --wait")
	return flags
}

// follow says what will become of a file that was just stored, and with --wait what has.
func (f *waitFlags) follow(cmd *cobra.Command, c *cli, file rollout.Detail) error {
	printRolloutPlan(cmd, file)
	if !f.wait {
		return nil
	}
	deadline := time.Now().Add(f.timeout)
	revision := file.Revision
	for file.Counts[event.ConfigPending] > 0 && time.Now().Before(deadline) && retry.Sleep(cmd.Context(), rolloutPoll) {
		var now rollout.Detail
		if err := c.gateway().Get(cmd.Context(), siteConfigPath(file.Name), &now); err != nil {
			return fmt.Errorf("the file was stored, but its sites cannot be followed: %w", err)
		}
		if now.Revision != revision {
			return fmt.Errorf("%s has changed the file meanwhile", now.By)
		}
		file = now
	}
	return printRolloutOutcome(cmd, file)
}

func printRolloutPlan(cmd *cobra.Command, file rollout.Detail) {
	byState := map[string][]string{}
	var losing, notJoined []string
	for _, target := range file.Targets {
		switch {
		case target.State != rollout.Waiting && !(tokens.Scope{Sites: file.Sites}).MaySee(target.Site):
			losing = append(losing, target.Site)
		case target.State == event.ConfigUnmanaged && target.Error != "":
			notJoined = append(notJoined, target.Site)
		default:
			byState[target.State] = append(byState[target.State], target.Site)
		}
	}
	say := func(what string, sites []string) {
		if len(sites) > 0 {
			fmt.Fprintf(cmd.OutOrStdout(), "  %s: %s\n", escape.Line(what), someOf(sites))
		}
	}
	fmt.Fprintln(cmd.OutOrStdout(), escape.Line("Stored "+file.Name+" for the sites "+someOf(file.Sites)+"."))
	say("To get it, now or when back", byState[event.ConfigPending])
	say("Have it", byState[event.ConfigApplied])
	say("Refuse it", byState[event.ConfigRefused])
	say("To lose it, as they no longer match", losing)
	say(`Held back until "siterelay sites promote `+file.Name+`"`, byState[rollout.Waiting])
	say(`To get it once they have joined with --manage`, notJoined)
	say(`Take no config from the hub, which needs "join --manage"`, byState[event.ConfigUnmanaged])

	unmatched := slices.DeleteFunc(slices.Clone(file.Sites), func(pattern string) bool {
		return slices.ContainsFunc(file.Targets, func(t rollout.Target) bool { return tokens.Scope{Sites: []string{pattern}}.MaySee(t.Site) })
	})
	if len(unmatched) > 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), escape.Line("No site matches "+someOf(unmatched)+" yet. One that joins later gets the file."))
	}
}

func printRolloutOutcome(cmd *cobra.Command, file rollout.Detail) error {
	var pending []string
	for _, target := range file.Targets {
		if target.State == event.ConfigPending {
			pending = append(pending, target.Site)
		}
		if target.Error != "" && target.State != event.ConfigUnmanaged {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s: %s\n", target.Site, target.State, output.Lines(target.Error, "; "))
		}
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Applied at %s.\n", countOfSites(file.Counts[event.ConfigApplied]))
	var failures []string
	if refused := file.Counts[event.ConfigRefused]; refused > 0 {
		failures = append(failures, "refused at "+countOfSites(refused))
	}
	if len(pending) > 0 {
		failures = append(failures, "still pending at "+someOf(pending))
	}
	if len(failures) == 0 {
		return nil
	}
	return errors.New("the file is stored, but " + strings.Join(failures, ", and "))
}

func countOfSites(n int) string {
	if n == 1 {
		return "1 site"
	}
	return fmt.Sprint(n, " sites")
}
