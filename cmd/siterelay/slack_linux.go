package main

import (
	"runtime"
	"syscall"
	"time"
)

// slackenTimers lets the kernel wake our threads a little late. The runtime's monitor looks in every 20 µs,
// and on a single core each look interrupts the work: together a seventh of a busy gateway's CPU.
func slackenTimers() {
	if runtime.NumCPU() == 1 {
		// A build with cgo refuses this, and is only slower for it.
		_, _, _ = syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(500*time.Microsecond), 0)
	}
}
