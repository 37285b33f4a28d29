package network

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"time"
)

var (
	// ErrNoSuchName means that DNS says that the name does not exist.
	ErrNoSuchName = errors.New("DNS has no such name")
	// ErrNoResponder means that no host answered for a .local name. A host does that itself, so it is probably off.
	ErrNoResponder = errors.New("nothing answers to the name by mDNS")
)

const (
	// defaultLookupTimeout bounds a look-up whose context has no deadline.
	defaultLookupTimeout = 10 * time.Second
	// systemHeadStart lets the hosts file overrule mDNS.
	systemHeadStart = 30 * time.Millisecond
)

// Lookup gives a host's addresses, at least one. Its error is ErrNoSuchName, ErrNoResponder or an OwnError.
// It leaves a third of ctx's time, so that a slow DNS server cannot make the host look silent.
func Lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address.Unmap()}, nil
	}
	limit := defaultLookupTimeout
	if deadline, bounded := ctx.Deadline(); bounded {
		limit = time.Until(deadline) * 2 / 3
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if name := strings.ToLower(strings.TrimSuffix(host, ".")); strings.HasSuffix(name, ".local") {
		return lookupLocal(ctx, name)
	}
	return lookupSystem(ctx, host)
}

func lookupSystem(ctx context.Context, host string) ([]netip.Addr, error) {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err == nil {
		for i, address := range addresses {
			addresses[i] = address.Unmap()
		}
		return addresses, nil
	}
	// Resolvers hide why they failed, and glibc's may call a name absent when it had no descriptor to ask with.
	if cause := lackOfDescriptors(); cause != "" {
		return nil, &OwnError{Cause: cause, Err: err}
	}
	if failure, ok := errors.AsType[*net.DNSError](err); ok && failure.IsNotFound {
		return nil, fmt.Errorf("%s: %w", host, ErrNoSuchName)
	}
	return nil, &OwnError{Cause: "this machine's DNS server is silent or failing", Err: err}
}

func lackOfDescriptors() string {
	file, err := os.Open(os.DevNull)
	if err == nil {
		_ = file.Close()
	}
	return OwnCause(err)
}

// answeredByMulticast holds the names that mDNS has ever found. For those, silence means that the host is off, even if
// DNS is failing too. Like a resolver's cache, it describes the machine's network, and so is shared by the whole process.
var answeredByMulticast sync.Map

// lookupLocal also asks the system, since some offices keep .local names in DNS. The first address wins.
func lookupLocal(ctx context.Context, name string) ([]netip.Addr, error) {
	var both sync.WaitGroup
	defer both.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var fromSystem []netip.Addr
	var systemErr error
	both.Go(func() {
		fromSystem, systemErr = lookupSystem(ctx, name)
		if systemErr == nil {
			stop()
		}
	})
	select {
	case <-ctx.Done():
	case <-time.After(systemHeadStart):
	}
	address, err := lookupMulticast(ctx, name)
	if err == nil {
		answeredByMulticast.Store(name, true)
		return []netip.Addr{address}, nil
	}
	both.Wait()
	_, multicastName := answeredByMulticast.Load(name)
	if systemErr != nil && (multicastName || errors.Is(systemErr, ErrNoSuchName)) {
		return nil, err
	}
	return fromSystem, systemErr
}
