package doctor

import "golang.org/x/sys/unix"

func inMemory(disk unix.Statfs_t) bool { return disk.Type == unix.TMPFS_MAGIC }

// clockIsFree reports whether the kernel says that nothing keeps its clock right.
func clockIsFree() bool {
	state, err := unix.Adjtimex(&unix.Timex{})
	return err == nil && state == unix.TIME_ERROR
}
