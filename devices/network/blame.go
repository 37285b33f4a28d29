package network

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"
)

// OwnError is a failure of this machine or of its DNS server, which says nothing about the host.
type OwnError struct {
	// Cause is for people, and the same each time.
	Cause string
	Err   error
}

func (e *OwnError) Error() string { return e.Cause + ": " + e.Err.Error() }

func (e *OwnError) Unwrap() error { return e.Err }

// OwnCause says why err is this machine's fault. It is empty if err is not.
func OwnCause(err error) string {
	if own, ok := errors.AsType[*OwnError](err); ok {
		return own.Cause
	}
	for _, errno := range []syscall.Errno{
		syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.ENOBUFS, syscall.EAGAIN, syscall.EADDRNOTAVAIL, syscall.EADDRINUSE,
		syscall.EACCES, syscall.EPERM, syscall.EAFNOSUPPORT, syscall.ENETDOWN,
	} {
		if errors.Is(err, errno) {
			return errno.Error()
		}
	}
	return ""
}

// Blame is given the failure to reach address, and makes it an OwnError if no packet could have left this machine.
// The error alone does not tell: a pulled cable looks like a time-out.
func Blame(address netip.Addr, err error) error {
	cause := OwnCause(err)
	if cause == "" && !errors.Is(err, syscall.ECONNREFUSED) {
		cause = obstacle(address)
	}
	if cause == "" {
		return err
	}
	return &OwnError{Cause: cause, Err: err}
}

// obstacle asks the kernel for its way to address. Connecting a datagram socket sends nothing.
func obstacle(address netip.Addr) string {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(address, 9)))
	if cause := OwnCause(err); cause != "" {
		return cause
	} else if err != nil {
		return "this machine has no route there"
	}
	source := conn.LocalAddr().(*net.UDPAddr).IP
	_ = conn.Close()
	if onDeadLink(source) {
		return "this machine's own network link is down"
	}
	return ""
}

// onDeadLink reports whether our own address is on a link with no carrier, and on no other.
func onDeadLink(source net.IP) bool {
	links, _ := net.Interfaces()
	holds := func(running net.Flags) bool {
		return slices.ContainsFunc(links, func(link net.Interface) bool {
			return link.Flags&(net.FlagUp|net.FlagRunning) == net.FlagUp|running && hasAddress(link, source.Equal)
		})
	}
	return holds(0) && !holds(net.FlagRunning)
}

func hasAddress(link net.Interface, suits func(net.IP) bool) bool {
	addresses, _ := link.Addrs()
	return slices.ContainsFunc(addresses, func(address net.Addr) bool {
		own, ok := address.(*net.IPNet)
		return ok && suits(own.IP)
	})
}
