package gateway_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"siterelay/cmd/test/rig"
)

// startFrozenBackup gives a backup that has made its partial files, and is stopped before it has read the database.
func startFrozenBackup(t *testing.T, g *rig.Gateway, file string) *exec.Cmd {
	// While this lease is held, whoever else opens the database waits.
	database, err := os.Open(filepath.Join(g.DataDir, "siterelay.db"))
	must(t, err)
	defer database.Close()
	_, err = unix.FcntlInt(database.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
	must(t, err)

	backup := g.Command("backup", file)
	must(t, backup.Start())
	t.Cleanup(func() { _ = backup.Process.Kill() })
	rig.Await(t, "the backup's partial files", func() error {
		found, _ := filepath.Glob(file + ".partial-*")
		return rig.Unless(len(found) > 1, strings.Join(found, " "))
	})
	must(t, backup.Process.Signal(syscall.SIGSTOP))
	must(t, unix.Waitid(unix.P_PID, backup.Process.Pid, &unix.Siginfo{}, unix.WSTOPPED, nil))
	return backup
}

func TestABackupSweepsWhatKilledOnesLeftAndSparesARunningOne(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, rig.Setup{})
	g.Set("till", "online")
	g.Stop(syscall.SIGTERM)
	dir := t.TempDir()
	killed := startFrozenBackup(t, g, filepath.Join(dir, "monday.db"))
	running := startFrozenBackup(t, g, filepath.Join(dir, "tuesday.db"))
	must(t, killed.Process.Kill())
	_ = killed.Wait()

	g.Run("backup", filepath.Join(dir, "wednesday.db"))
	must(t, running.Process.Signal(syscall.SIGCONT))
	must(t, running.Wait())

	entries, _ := os.ReadDir(dir)
	var left []string
	for _, entry := range entries {
		info, _ := entry.Info()
		left = append(left, entry.Name()+" "+info.Mode().String())
	}
	if got := strings.Join(left, ", "); got != "tuesday.db -rw-------, wednesday.db -rw-------" {
		t.Errorf("the folder holds %s", got)
	}
}
