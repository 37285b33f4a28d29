package gateway_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"siterelay/cmd/test/ports"
	"siterelay/cmd/test/rig"
)

// bare is a gateway whose folder and limits the test sets up itself.
type bare struct {
	t                *testing.T
	dir, listen, ice string
	process          *exec.Cmd
}

func newBare(t *testing.T, dir string) *bare {
	rig.Binary(t)
	b := &bare{t: t, dir: dir, listen: "127.0.0.1:" + ports.For(t), ice: "127.0.0.1:" + ports.For(t)}
	t.Cleanup(b.kill)
	return b
}

func (b *bare) args(args ...string) []string {
	return append([]string{rig.Binary(b.t), "--config", os.DevNull, "--data-dir", b.dir}, args...)
}

func (b *bare) run(args ...string) string {
	b.t.Helper()
	args = b.args(args...)
	output, err := exec.Command(args[0], args[1:]...).CombinedOutput()
	if err != nil {
		b.t.Fatalf("%v: %v: %s", args[5:], err, output)
	}
	return strings.TrimSpace(string(output))
}

func (b *bare) serve(descriptors int) {
	b.t.Helper()
	script := fmt.Sprintf(`ulimit -n %d && exec "$@"`, descriptors)
	b.process = exec.Command("sh", append([]string{"-c", script, "sh"}, b.args("serve", "--listen", b.listen, "--ice-listen", b.ice)...)...)
	must(b.t, b.process.Start())
	rig.Await(b.t, "the gateway", func() error { return rig.Unless(b.status("") != 0, "") })
}

func (b *bare) kill() {
	if b.process != nil {
		_ = b.process.Process.Kill()
		_ = b.process.Wait()
		b.process = nil
	}
}

func (b *bare) status(token string) int {
	status, _ := ask("http://"+b.listen+"/v1/snapshot", token, "")
	return status
}

// smallDisk gives a folder on a 16 MB file system, which the calling goroutine and its child processes alone can see.
func smallDisk(t *testing.T) string {
	rig.Binary(t)
	dir := t.TempDir()
	runtime.LockOSThread() // never unlocked, so the thread and its mounts end with the test
	must(t, unix.Unshare(unix.CLONE_NEWNS))
	must(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	must(t, unix.Mount("tmpfs", dir, "tmpfs", 0, "size=16m"))
	t.Cleanup(func() { must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return dir
}

func TestARevocationOnAFullDiskHoldsAtOnceAndForGood(t *testing.T) {
	t.Parallel()
	b := newBare(t, smallDisk(t))
	token := map[string]string{}
	for _, name := range []string{"stays", "first", "second"} {
		token[name] = b.run("token", "create", name, "--role", "viewer")
	}
	expect := func(want string) {
		t.Helper()
		if got := fmt.Sprint(b.status(token["stays"]), b.status(token["first"]), b.status(token["second"])); got != want {
			t.Fatalf("the three tokens get %s, want %s", got, want)
		}
	}
	b.serve(1024)
	open := live(t, "http://"+b.listen, token["first"])
	if os.WriteFile(b.dir+"/filler", make([]byte, 17<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
	if said := b.run("token", "revoke", "first"); !strings.Contains(said, "for good") {
		t.Errorf("it said %q", said)
	}
	expect("200 401 200")
	open.await("closing", func(m message) bool { return m.Reason == "revoked" })
	b.kill()
	b.run("token", "revoke", "second")
	b.serve(1024)
	expect("200 401 401")

	must(t, os.Remove(b.dir+"/filler"))
	rig.Await(t, "the file to take the revocations in", func() error {
		text, _ := os.ReadFile(b.dir + "/tokens.json")
		marks, _ := filepath.Glob(b.dir + "/tokens.revoked*")
		return rig.Unless(strings.Count(string(text), "sha256") == 1 && len(marks) == 0, string(text))
	})
	expect("200 401 401")
}

func TestStrangersLeaveDescriptorsAndLockNobodyOut(t *testing.T) {
	t.Parallel()
	b := newBare(t, t.TempDir())
	token, url := b.run("token", "create", "desk", "--role", "admin"), "http://"+b.listen
	b.serve(128)
	overTCP := connect(t, url, token, route{tcp: true})
	for i := range 300 {
		for _, address := range []string{b.listen, b.ice} {
			conn, err := net.Dial("tcp", address)
			must(t, err)
			defer conn.Close()
			if i%2 == 0 {
				_, _ = conn.Write([]byte{0}) // the gateway may have closed it already
			}
		}
	}
	// A port's queue is first in, first out, so these come after the whole flood.
	if status := b.status(token); status != http.StatusOK {
		t.Fatalf("a token gets %d", status)
	}
	connect(t, url, token, route{tcp: true})
	if held, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", b.process.Process.Pid)); len(held) > 64 {
		t.Errorf("the gateway holds %d of its 128 descriptors", len(held))
	}
	b.run("status")
	overTCP.say(`{"type":"snapshot"}`)
	overTCP.await("snapshot", nil)
}

func TestABackupSweepsWhatKilledOnesLeftAndSparesARunningOne(t *testing.T) {
	t.Parallel()
	g, dir := rig.Start(t, rig.Setup{}), t.TempDir()
	reports := make([]rig.Report, 1000)
	for i := range reports {
		reports[i] = rig.Report{Device: fmt.Sprint("d", i), State: "online", Detail: strings.Repeat("x", 200)}
	}
	g.Report(reports...)
	// It starts backups until it has frozen one in the middle of its copy.
	frozen := func(name string) (backup *exec.Cmd) {
		copies := func() bool {
			found, _ := filepath.Glob(filepath.Join(dir, name+".partial-*"))
			return len(found) > 1
		}
		rig.Await(t, "a backup in mid-copy", func() error {
			backup = g.Command("backup", filepath.Join(dir, name))
			must(t, backup.Start())
			for !copies() && !hasEnded(backup, unix.WNOHANG) {
				runtime.Gosched()
			}
			if _ = backup.Process.Signal(syscall.SIGSTOP); !hasEnded(backup, unix.WSTOPPED) && copies() {
				return nil
			}
			_ = backup.Process.Signal(syscall.SIGCONT)
			return errors.Join(errors.New("it finished first"), backup.Wait())
		})
		t.Cleanup(func() { _ = backup.Process.Kill() })
		return backup
	}
	killed, running := frozen("monday.db"), frozen("tuesday.db")
	must(t, killed.Process.Kill())
	_ = killed.Wait()
	g.Run("backup", filepath.Join(dir, "wednesday.db"))
	must(t, running.Process.Signal(syscall.SIGCONT))
	must(t, running.Wait())
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, _ := entry.Info(); filepath.Ext(entry.Name()) != ".db" || strings.Contains(entry.Name(), "partial") || info.Mode() != 0o600 {
			t.Errorf("%s is left, with mode %s", entry.Name(), info.Mode())
		}
	}
	_, err := os.Stat(filepath.Join(dir, "tuesday.db"))
	must(t, err)
}

// hasEnded leaves the process to be waited for.
func hasEnded(process *exec.Cmd, options int) bool {
	const exited = 1 // CLD_EXITED
	var info unix.Siginfo
	return unix.Waitid(unix.P_PID, process.Process.Pid, &info, unix.WEXITED|unix.WNOWAIT|options, nil) == nil && info.Code == exited
}
