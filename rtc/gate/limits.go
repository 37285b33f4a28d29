package gate

import "syscall"

// Limits bounds a port's connections.
type Limits struct {
	// Strangers have yet to prove that they have a token, and the Trusted have.
	Strangers, Trusted int
}

// maxStrangers lets a thousand dashboards come back at once, with several connections each.
const maxStrangers = 4096

// Both ports together take at most five eighths of the descriptors that the process may have, and strangers
// three sixteenths. The rest is for probes, alerts, the database and the Unix socket.

// HTTPLimits gives the HTTP port's share, of which the trusted get no more than they want.
func HTTPLimits(wanted int) Limits {
	all := descriptors()
	return Limits{Strangers: min(all/8, maxStrangers), Trusted: min(all*3/8, wanted)}
}

// ICELimits gives the share of the ICE port, which most peers reach by UDP.
func ICELimits(wanted int) Limits {
	all := descriptors()
	return Limits{Strangers: min(all/16, maxStrangers), Trusted: min(all/16, wanted)}
}

func descriptors() int {
	limit := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // it fails only for an unknown resource
	return int(min(max(limit.Cur, 16), 1<<24))
}
