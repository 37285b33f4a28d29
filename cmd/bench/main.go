//go:build unix

// Bench measures the real siterelay binary and the real nats-server on the same work. Linux only.
//
//	go run ./cmd/bench [flags] [ROW...]
//
// The server runs on one core and the load on another. Latency counts from the scheduled send time,
// and every delivery is checked against what the server acknowledged.
//
// Start with rows, below. Each is a function in one of the rows_*.go files, and drives a server (work.go): gateway.go or nats.go.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"time"

	"siterelay/relay/platform"
)

const pinnedVariable = "BENCH_PINNED"

// bench holds the settings of one run.
type bench struct {
	binary, natsBinary string
	// against is an older binary, with which the rest row compares.
	against       string
	dir, profiles string
	serverCPU     int
	duration      time.Duration
	// shrink divides every count and rate, for a smoke test.
	shrink int
	// row names the row that is running, for its profiles.
	row string
}

func (b *bench) scaled(count int) int { return max(count/b.shrink, 2) }

type row struct {
	name, work string
	run        func(*bench, context.Context) ([]figure, error)
}

func rows() []row {
	return []row{
		{"fanout", "1,000 events/s, each in its own request, to 100 clients", (*bench).fanout},
		{"ingest", "Synced ingest, 1,000 reports with ids in flight, in requests of 100", (*bench).ingest},
		{"peak", "Most durable deliveries a second to 100 clients with p99 under 100 ms", (*bench).peak},
		{"site", "A real site: 10 events/s, 10 clients", (*bench).site},
		{"reconnect", "100 clients reconnect at once to 2,000 devices", (*bench).reconnect},
		{"alerts", "10,000 devices fail, with no channel and with ten dead ones and a webhook", (*bench).alerts},
		{"rest", "2,000 devices and 10 clients, nothing changing; with -against, four small shops too", (*bench).rest},
		{"polling", "200 devices polled at default intervals", (*bench).polling},
		{"idle", "500 idle clients", (*bench).idle},
		{"wear", "A 40-device shop's day: 400 changes, each synced alone", (*bench).wear},
		{"size", "Stripped binary", (*bench).size},
		{"large", "10,000 devices and a full log of 500,000 events", (*bench).large},
		{"year", "Reports on a year of 2,000 devices, each with an incident a day", (*bench).year},
		{"chain", "The same year on a hub, as 100 sites of 20 devices", (*bench).chain},
	}
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	var b bench
	flag.StringVar(&b.binary, "siterelay", "", "the `binary` to measure (default: build this tree, stripped)")
	flag.StringVar(&b.against, "against", "", "an older `binary`, with which the rest row compares memory")
	flag.StringVar(&b.natsBinary, "nats", "nats-server", "the NATS `binary`; empty leaves NATS out")
	flag.StringVar(&b.dir, "dir", os.TempDir(), "`folder` for the servers' data; it must be on a real disk")
	flag.StringVar(&b.profiles, "profile", "", "write the gateway's CPU and heap profiles to this `folder`")
	flag.DurationVar(&b.duration, "duration", 10*time.Second, "length of one measurement; quiet rows take a multiple")
	flag.IntVar(&b.shrink, "shrink", 1, "divide every count and rate by this, to check that the rows run")
	flag.IntVar(&b.serverCPU, "server-cpu", 0, "the servers' `core`")
	loadCPU := flag.Int("load-cpu", 1, "the load's `core`")
	asJSON := flag.Bool("json", false, "print one JSON object for each row")
	flag.Usage = usage
	flag.Parse()
	chosen, err := choose(flag.Args())
	if err != nil {
		return err
	}
	if b.shrink < 1 || b.duration <= 0 || b.duration > 10*time.Minute {
		return errors.New("-shrink must be at least 1, and -duration above 0 and at most 10m")
	}
	if _, err := exec.LookPath(b.natsBinary); err != nil && b.natsBinary != "" {
		return errors.New(`no nats-server: run "go install github.com/nats-io/nats-server/v2@v2.15.3", or pass -nats ""`)
	}
	if os.Getenv(pinnedVariable) == "" {
		return pinSelf(*loadCPU)
	}
	debug.SetGCPercent(400) // the load's own pauses would count as the server's latency
	ctx, stop := platform.StopContext(context.Background())
	defer stop()
	return b.runRows(ctx, chosen, os.Stdout, *asJSON)
}

func usage() {
	fmt.Fprintln(os.Stderr, "Usage: go run ./cmd/bench [flags] [ROW...]\n\nRows (default: all):")
	for _, r := range rows() {
		fmt.Fprintf(os.Stderr, "  %-10s %s\n", r.name, r.work)
	}
	fmt.Fprintln(os.Stderr, "\nFlags:")
	flag.PrintDefaults()
}

func choose(names []string) (chosen []row, err error) {
	all := rows()
	if len(names) == 0 {
		return all, nil
	}
	for _, name := range names {
		i := slices.IndexFunc(all, func(r row) bool { return r.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no row %q: flags go first, and -h lists the rows", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// pinSelf starts this program again on one core, which is the only way to move all of its threads.
func pinSelf(cpu int) error {
	self, err := os.Executable()
	taskset, lookErr := exec.LookPath("taskset")
	if err := errors.Join(err, lookErr); err != nil {
		return err
	}
	args := append([]string{taskset, "-c", strconv.Itoa(cpu), self}, os.Args[1:]...)
	return syscall.Exec(taskset, args, append(os.Environ(), pinnedVariable+"=1"))
}

// runRows goes on past a row that fails. A missed target is a result, not an error.
func (b *bench) runRows(ctx context.Context, chosen []row, out io.Writer, asJSON bool) (err error) {
	b.dir, err = os.MkdirTemp(b.dir, "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if b.binary == "" {
		b.binary = filepath.Join(b.dir, "siterelay")
		build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", b.binary, "siterelay/cmd/siterelay")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("build siterelay: %w\n%s", err, output)
		}
	}
	var failures []error
	for _, r := range chosen {
		b.row = r.name
		figures, err := r.run(b, ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
		case asJSON:
			failures = append(failures, json.NewEncoder(out).Encode(map[string]any{"row": r.name, "work": r.work, "figures": figures}))
		default:
			printRow(out, r, figures)
		}
	}
	return errors.Join(failures...)
}
