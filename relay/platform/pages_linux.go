package platform

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// mapping is one entry of /proc/PID/smaps.
type mapping struct {
	start, end          uintptr
	permissions, device string
	inode               uint64
	// cleanCounts is how many of its two counts of written pages, in memory and in swap, were seen to be zero.
	cleanCounts int
}

func releaseProgramPages() {
	smaps, _ := os.ReadFile("/proc/self/smaps") // empty where /proc is hidden
	code := reflect.ValueOf(parseMappings).Pointer()
	for _, m := range unchangedParts(parseMappings(string(smaps)), code) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, unix.MADV_DONTNEED) // It is only advice.
	}
}

// unchangedParts gives the read-only mappings of the file that holds the address code, if they have only that file's bytes.
// One that a loader or a debugger wrote to would lose what was written.
func unchangedParts(all []mapping, code uintptr) (parts []mapping) {
	i := slices.IndexFunc(all, func(m mapping) bool { return m.start <= code && code < m.end })
	if i < 0 || all[i].inode == 0 {
		return nil
	}
	for _, m := range all {
		sameFile := m.device == all[i].device && m.inode == all[i].inode
		readOnly := m.permissions == "r--p" || m.permissions == "r-xp"
		if sameFile && readOnly && m.cleanCounts == 2 {
			parts = append(parts, m)
		}
	}
	return parts
}

func parseMappings(smaps string) (all []mapping) {
	for line := range strings.Lines(smaps) {
		label, value, _ := strings.Cut(line, " ")
		switch {
		case !strings.HasSuffix(label, ":"):
			var m mapping
			var offset string
			if _, err := fmt.Sscanf(line, "%x-%x %s %s %s %d", &m.start, &m.end, &m.permissions, &offset, &m.device, &m.inode); err != nil {
				return nil
			}
			all = append(all, m)
		case (label == "Anonymous:" || label == "Swap:") && strings.TrimSpace(value) == "0 kB" && len(all) > 0:
			all[len(all)-1].cleanCounts++
		}
	}
	return all
}
