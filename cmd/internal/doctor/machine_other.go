//go:build !linux

package doctor

import "golang.org/x/sys/unix"

func inMemory(unix.Statfs_t) bool { return false }

func clockIsFree() bool { return false }
