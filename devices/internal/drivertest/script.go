package drivertest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/simulate"
)

// Open opens a driver with the protocol's defaults and these options.
func Open(t testing.TB, protocol devices.Protocol, address string, options map[string]string) devices.Driver {
	t.Helper()
	filled := map[string]string{}
	for _, option := range protocol.Options {
		filled[option.Name] = option.Default
	}
	maps.Copy(filled, options)
	driver, err := protocol.Open(devices.Target{Scheme: protocol.Scheme, Address: address, Options: filled})
	if err != nil {
		t.Fatal(err)
	}
	return driver
}

// Simulated is the Suite for a byte-stream protocol and its simulator.
func Simulated(t *testing.T, protocol devices.Protocol, start func() (*simulate.Device, error), options map[string]string) Suite {
	device := Start(t, start)
	return Suite{Healthy: device.Addr(), Open: func(t *testing.T, address string) devices.Driver {
		return Open(t, protocol, address, options)
	}}
}

// Script is one exchange with a made-up device.
type Script struct {
	Name string
	// Greeting arrives unasked. Replies maps a query to its answer.
	Greeting string
	Replies  map[string]string
	// Want is the state, then each reason, separated by spaces.
	Want string
	// Sent, if set, is every byte that the driver must send. Info, if set, is a value that the reading must have.
	Sent, Info string
	// Private must show neither in the reading nor in the transcript, as text or in hexadecimal.
	Private string
	// Timeout defaults to the product's.
	Timeout time.Duration
}

// Play runs the scripts side by side, since they mostly wait.
func Play(t *testing.T, protocol devices.Protocol, options map[string]string, scripts ...Script) {
	var all sync.WaitGroup
	for _, script := range scripts {
		all.Go(func() { t.Run(script.Name, func(t *testing.T) { script.play(t, protocol, options) }) })
	}
	all.Wait()
}

func (s Script) play(t *testing.T, protocol devices.Protocol, options map[string]string) {
	received := make(chan string, 1)
	address := Serve(t, func(c net.Conn) {
		var sent bytes.Buffer
		_, _ = io.WriteString(c, s.Greeting)
		simulate.Answer(struct {
			io.Reader
			io.Writer
		}{io.TeeReader(c, &sent), c}, s.Replies)
		received <- sent.String()
	})
	var shown strings.Builder
	timeout := cmp.Or(s.Timeout, devices.DefaultTimeout)
	ctx, cancel := context.WithTimeout(devices.WithTrace(t.Context(), func(line string) { shown.WriteString(line) }), timeout)
	defer cancel()
	got := probeUnder(ctx, t, Open(t, protocol, address, options), timeout)
	WantText(t, got, s.Want)
	if sent := <-received; s.Sent != "" && sent != s.Sent {
		t.Errorf("sent %q, want %q", sent, s.Sent)
	}
	if s.Info != "" && !slices.Contains(slices.Collect(maps.Values(got.Info)), s.Info) {
		t.Errorf("info %q lacks %q", got.Info, s.Info)
	}
	text := fmt.Sprint(&shown, got)
	if s.Private != "" && slices.ContainsFunc([]string{"%s", "%x", "% x"}, func(form string) bool {
		return strings.Contains(text, fmt.Sprintf(form, s.Private))
	}) {
		t.Errorf("%q shows in %s", s.Private, text)
	}
}
