//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"siterelay/relay/retry"
)

const (
	// maxWait bounds every wait that is not itself a measurement, but for maxCatchUp, which bounds one for a year of events.
	maxWait    = time.Minute
	maxCatchUp = 20 * time.Minute
)

// process is a server on the servers' core.
type process struct {
	cmd     *exec.Cmd
	logFile string
	exited  chan struct{}
}

// start runs a server and waits until ready succeeds.
func (b *bench) start(ctx context.Context, dir string, ready func() error, command ...string) (*process, error) {
	p := &process{logFile: filepath.Join(dir, "log"), exited: make(chan struct{})}
	log, err := os.Create(p.logFile)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p.cmd = exec.Command("taskset", append([]string{"-c", strconv.Itoa(b.serverCPU)}, command...)...)
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.Env = cleanEnvironment()
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	if err := p.awaitReady(ctx, ready); err != nil {
		p.stop()
		output, _ := os.ReadFile(p.logFile)
		return nil, fmt.Errorf("start %s: %w\n%s", command[0], err, output)
	}
	return p, nil
}

// awaitReady gives ready's last error if the process exits, ctx ends or maxWait passes first.
func (p *process) awaitReady(ctx context.Context, ready func() error) error {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-ctx.Done():
			return err
		case <-p.exited:
			return err
		}
	}
}

// cleanEnvironment keeps the settings of an installed gateway out of the one under test.
func cleanEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SITERELAY_") })
}

func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(10 * time.Second):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}

func (p *process) cpu() time.Duration { return cpuOf(p.cmd.Process.Pid) }

// cpuOf reads a process's CPU clock, user and system, which is exact where /proc counts ticks of 10 ms.
func cpuOf(pid int) time.Duration {
	var spent unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|2), &spent) // the clock id that clock_getcpuclockid(3) gives
	return time.Duration(spent.Nano())
}

func (p *process) resident() (int64, error) {
	kB, err := p.counter("status", "VmRSS:")
	return kB * 1024, err
}

// footprint is in bytes. What is resident and not anonymous is pages of files, nearly all the binary's.
type footprint struct{ resident, anonymous int64 }

func (p *process) footprint() (footprint, error) {
	resident, residentErr := p.resident()
	kB, anonymousErr := p.counter("status", "RssAnon:")
	return footprint{resident, kB * 1024}, errors.Join(residentErr, anonymousErr)
}

// resetPeak has peakResident begin again from the present.
func (p *process) resetPeak() error {
	return os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", p.cmd.Process.Pid), []byte("5"), 0)
}

func (p *process) peakResident() (int64, error) {
	kB, err := p.counter("status", "VmHWM:")
	return kB * 1024, err
}

// awaitQuiet returns once the process has used under a tenth of a core for a while.
func (p *process) awaitQuiet(ctx context.Context, while time.Duration) error {
	for deadline := time.Now().Add(maxCatchUp); time.Now().Before(deadline); {
		before := p.cpu()
		if err := sleep(ctx, while); err != nil || p.cpu()-before < while/10 {
			return err
		}
	}
	return errors.New("the server is still busy")
}

// writtenInAll is for a process that has exited.
func (p *process) writtenInAll() int64 {
	const blockSize = 512
	return int64(p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Oublock) * blockSize //nolint:unconvert // It is narrower on ARM.
}

func (p *process) written() (int64, error) { return p.counter("io", "write_bytes:") }

func (p *process) counter(file, label string) (int64, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, file))
	fields := strings.Fields(string(text))
	i := slices.Index(fields, label)
	if i < 0 {
		return 0, errors.Join(err, fmt.Errorf("the server's /proc/PID/%s has no %s", file, label))
	}
	return strconv.ParseInt(fields[i+1], 10, 64)
}

// sleep lets a measurement run for d. Its error is what ended ctx meanwhile, such as a lost client.
func sleep(ctx context.Context, d time.Duration) error {
	retry.Sleep(ctx, d)
	return context.Cause(ctx)
}
