// Package drivertest is the one suite that every network driver passes, and the scripted peers that tests play.
package drivertest

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"siterelay/devices"
)

// Suite puts a driver behind a misbehaving network.
type Suite struct {
	// Open returns a new driver for a device at address (HOST:PORT).
	Open func(t *testing.T, address string) devices.Driver
	// Healthy is the address of a simulator that the driver reads as online. The suite stands in front of it.
	Healthy string
	// HTTP adds well-formed HTTP replies with a wrong or endless body.
	HTTP bool
	// Certificate is set when both sides speak TLS, so that the faults happen inside it.
	Certificate *tls.Certificate
	// Cloud is set when no connection means unknown, not offline.
	Cloud bool
	// HalfSuffices is set when half of the exchange already holds a whole status reply.
	HalfSuffices bool
}

const (
	timeout = 400 * time.Millisecond
	// patience is far beyond any time-out here, so that only a driver that hangs fails on a busy machine.
	patience     = 15 * time.Second
	maxAllocated = 32 << 20
)

// Run plays every fault. It measures allocation, so the calling test must not be parallel.
func (s Suite) Run(t *testing.T) {
	var whole atomic.Int64
	t.Run("healthy", func(t *testing.T) {
		s.wantOnline(t, s.relay(func(b byte, w io.Writer) { whole.Add(1); _, _ = w.Write([]byte{b}) }, true))
	})
	t.Run("one byte at a time", func(t *testing.T) {
		var sent atomic.Int64
		s.wantOnline(t, s.relay(func(b byte, w io.Writer) {
			_, _ = w.Write([]byte{b})
			if sent.Add(1) < 200 {
				time.Sleep(time.Millisecond) // keeps the bytes in separate reads
			}
		}, false))
	})
	t.Run("half a reply", func(t *testing.T) {
		var sent atomic.Int64
		got := s.probe(t, s.relay(func(b byte, w io.Writer) {
			if sent.Add(1) <= whole.Load()/2 {
				_, _ = w.Write([]byte{b})
			}
		}, true), timeout)
		if !s.HalfSuffices {
			wantState(t, got, devices.Unknown)
		}
	})
	t.Run("silence", func(t *testing.T) {
		got := s.probe(t, func(net.Conn) {}, timeout)
		wantState(t, got, devices.Unknown)
		if !s.Cloud && !slices.Equal(got.Reasons, []string{devices.ReasonNoStatusReply}) {
			t.Errorf("reasons %v, want no_status_reply", got.Reasons)
		}
	})
	for name, peer := range s.garbage() {
		t.Run(name, func(t *testing.T) { wantState(t, s.probe(t, peer, timeout), devices.Unknown) })
	}
	t.Run("reset", func(t *testing.T) { wantState(t, s.probe(t, reset, timeout), devices.Unknown, devices.Offline) })
	t.Run("refused", s.refused)
	t.Run("cancelled", s.cancelled)
}

// RunReachableOnly is Run for a driver that reads no reply: whatever a peer says, it is reachable and no more.
func (s Suite) RunReachableOnly(t *testing.T) {
	peers := s.garbage()
	peers["silence"], peers["reset"] = func(net.Conn) {}, reset
	for name, peer := range peers {
		t.Run(name, func(t *testing.T) {
			if got := s.probe(t, peer, patience); got.State != devices.Online || !got.ReachableOnly {
				t.Errorf("got %+v, want reachable only", got)
			}
		})
	}
	t.Run("refused", s.refused)
	t.Run("cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		wantState(t, probeUnder(ctx, t, s.Open(t, s.serve(t, awaitQuery)), 0), devices.Unknown)
	})
}

func (s Suite) garbage() map[string]func(net.Conn) {
	const ok = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
	peers := map[string]func(net.Conn){
		"endless text":   answer("", "Lorem: 26 > zero\r\n"),
		"endless zeros":  answer("", "\x00"),
		"endless ones":   answer("", "\xff"),
		"ssh":            answer("SSH-2.0-OpenSSH_9.2p1 Debian-2\r\n", ""),
		"ftp":            answer("220 Printer FTP server ready.\r\n", ""),
		"web page":       answer(ok+"Content-Length: 28\r\n\r\n<html><p>Router</p></html>\r\n", ""),
		"closes at once": func(c net.Conn) { awaitQuery(c); _ = c.Close() },
	}
	if s.HTTP {
		peers["endless body"] = answer(ok+"\r\n", `{"a":[<a>`)
		peers["endless headers"] = answer(ok, "X-More: more\r\n")
		peers["empty body"] = answer(ok+"Content-Length: 0\r\n\r\n", "")
	}
	return peers
}

func (s Suite) refused(t *testing.T) {
	want := devices.Offline
	if s.Cloud {
		want = devices.Unknown
	}
	wantState(t, Probe(t, s.Open(t, ClosedPort(t)), patience), want)
}

func (s Suite) cancelled(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	address := s.serve(t, func(c net.Conn) { awaitQuery(c); cancel() })
	wantState(t, probeUnder(ctx, t, s.Open(t, address), 0), devices.Unknown)
	wantState(t, probeUnder(ctx, t, s.Open(t, address), 0), devices.Unknown)
}

func (s Suite) wantOnline(t *testing.T, peer func(net.Conn)) {
	t.Helper()
	wantState(t, s.probe(t, peer, patience), devices.Online)
}

func (s Suite) probe(t *testing.T, peer func(net.Conn), limit time.Duration) devices.Reading {
	t.Helper()
	driver := s.Open(t, s.serve(t, peer))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	reading := Probe(t, driver, limit)
	if reading.State == devices.Offline && limit == timeout {
		reading = Probe(t, driver, limit) // a machine that stalls can use up the time before the connection is made
	}
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > maxAllocated {
		t.Errorf("one probe allocated %d MiB", used>>20)
	}
	return reading
}

// serve keeps each connection open after peer returns, until the driver closes it.
func (s Suite) serve(t *testing.T, peer func(net.Conn)) string {
	return Serve(t, func(c net.Conn) {
		if s.Certificate != nil {
			c = tls.Server(c, &tls.Config{Certificates: []tls.Certificate{*s.Certificate}})
		}
		peer(c)
		_, _ = io.Copy(io.Discard, c)
	})
}

// relay joins the driver to the healthy simulator, handing each byte of the replies to pass.
func (s Suite) relay(pass func(byte, io.Writer), batched bool) func(net.Conn) {
	return func(c net.Conn) {
		device, err := net.Dial("tcp", s.Healthy)
		if err != nil {
			return
		}
		if s.Certificate != nil {
			device = tls.Client(device, &tls.Config{InsecureSkipVerify: true})
		}
		done := make(chan struct{})
		go func() {
			defer close(done)
			_, _ = io.Copy(device, c)
			_ = device.Close()
		}()
		for buffer := make([]byte, 4096); err == nil; {
			var n int
			n, err = device.Read(buffer)
			var batch bytes.Buffer
			var out io.Writer = c
			if batched {
				out = &batch
			}
			for _, b := range buffer[:n] {
				pass(b, out)
			}
			_, _ = batch.WriteTo(c)
		}
		_ = c.Close()
		<-done
	}
}

// Probe runs one probe with a time-out, and fails the test if the driver overstays or the reading is malformed.
func Probe(t testing.TB, driver devices.Driver, limit time.Duration) devices.Reading {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	return probeUnder(ctx, t, driver, limit)
}

func probeUnder(ctx context.Context, t testing.TB, driver devices.Driver, limit time.Duration) devices.Reading {
	t.Helper()
	result := make(chan devices.Reading, 1)
	go func() { result <- driver.Probe(ctx) }()
	select {
	case got := <-result:
		malformed := slices.ContainsFunc(got.Reasons, func(r string) bool { return !devices.ValidReason(r) })
		if malformed || !slices.IsSorted(got.Reasons) || (got.State == devices.Online) != (len(got.Reasons) == 0) {
			t.Errorf("malformed reading %+v", got)
		}
		return got
	case <-time.After(limit + patience):
		t.Fatal("the probe did not return when its context ended")
		return devices.Reading{}
	}
}

// Want fails the test unless the reading has this state and exactly these reasons.
func Want(t testing.TB, got devices.Reading, state devices.State, reasons ...string) {
	t.Helper()
	if got.State != state || !slices.Equal(got.Reasons, reasons) {
		t.Errorf("got %s %v (%s), want %s %v", got.State, got.Reasons, got.Detail, state, reasons)
	}
}

func wantState(t *testing.T, got devices.Reading, states ...devices.State) {
	t.Helper()
	if !slices.Contains(states, got.State) {
		t.Errorf("got %s %v (%s), want %v", got.State, got.Reasons, got.Detail, states)
	}
}

// WellFormed fails the test if a reading could not be stored or shown.
func WellFormed(t testing.TB, got devices.Reading) {
	t.Helper()
	ok := slices.Contains(devices.States(), got.State) && (got.State == devices.Online) == (len(got.Reasons) == 0) &&
		len(got.Reasons) <= devices.MaxReasons && slices.IsSorted(got.Reasons)
	for _, reason := range got.Reasons {
		ok = ok && devices.ValidReason(reason)
	}
	for key, level := range got.Levels {
		ok = ok && devices.ValidReason(key) && level >= 0 && level <= 100
	}
	if !ok {
		t.Errorf("malformed reading %+v", got)
	}
}
