package gateway_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"siterelay/cmd/test/rig"
)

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
	token := b.run("token", "create", "desk", "--role", "admin")
	url := "http://" + b.listen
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
