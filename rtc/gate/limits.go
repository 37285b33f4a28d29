package gate

import "siterelay/relay/platform"

// Limits bounds a port's connections.
type Limits struct {
	// Untrusted connections have not shown a token yet, and Trusted ones have.
	Untrusted, Trusted int
}

// maxUntrusted lets a thousand dashboards come back at once, with several connections each.
const maxUntrusted = 4096

// Both ports together take at most five eighths of the descriptors that the process may have, and untrusted connections
// three sixteenths. The rest is for probes, alerts, the database and the Unix socket.

// HTTPLimits gives the HTTP port's share, of which the trusted get no more than they want.
func HTTPLimits(wanted int) Limits {
	all := descriptors()
	return Limits{Untrusted: min(all/8, maxUntrusted), Trusted: min(all*3/8, wanted)}
}

// ICELimits gives the share of the ICE port, which most peers reach by UDP.
func ICELimits(wanted int) Limits {
	all := descriptors()
	return Limits{Untrusted: min(all/16, maxUntrusted), Trusted: min(all/16, wanted)}
}

// descriptors is at least 16, so that every share is at least one.
func descriptors() int { return max(platform.DescriptorLimit(), 16) }
