package devices

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// onePort is a printer that serves one connection. Its reason is what each probe finds.
type onePort struct {
	reason atomic.Value
	probes atomic.Int64
}

func newOnePort(reason string) *onePort {
	p := &onePort{}
	p.reason.Store(reason)
	return p
}

func (p *onePort) Probe(ctx context.Context) Reading {
	p.probes.Add(1)
	switch reason := p.reason.Load().(string); reason {
	case "":
		return online(ctx)
	case ReasonUnreachable:
		return unreachable(ctx)
	default:
		return Reading{State: Unknown, Reasons: []string{reason}}
	}
}

func (*onePort) HeldPort() bool { return true }

func TestASilentPrinterIsLeftToItsTill(t *testing.T) {
	for _, reason := range []string{ReasonNoStatusReply, ReasonBadReply} {
		synctest.Test(t, func(t *testing.T) {
			printer := newOnePort(reason)
			r := startRig(t, 0, Polled{ID: "a", Driver: printer, Interval: time.Second})
			for range 6 {
				r.CheckNow("a")
				advance(time.Second)
			}
			got := r.after(0, "a")
			if printer.probes.Load() != defaultFailures || len(got) != 1 || got[0].State != Unknown || !strings.Contains(got[0].Detail, "less often") {
				t.Fatalf("%d probes delivered %v", printer.probes.Load(), got)
			}
			got = r.after(time.Hour, "a")
			if len(got) > 36 || got[len(got)-1].Detail != got[0].Detail || r.Progress() != nil {
				t.Errorf("in an hour: %v", got)
			}
			printer.reason.Store("")
			r.CheckNow("a")
			if later := r.after(15*time.Second, "a")[len(got):]; len(later) < 5 || later[0].State != Online {
				t.Errorf("once it answers: %v", later)
			}
		})
	}
}

func TestOneRefusalDoesNotMakeASilentPrinterOffline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		printer := newOnePort(ReasonNoStatusReply)
		r := startRig(t, 0, Polled{ID: "a", Driver: printer})
		advance(time.Minute)
		printer.reason.Store(ReasonUnreachable) // a job has the port
		r.CheckNow("a")
		if got := r.after(time.Second, "a"); len(got) != 1 {
			t.Errorf("delivered %v", got)
		}
		if got := r.after(5*time.Second, "a"); got[len(got)-1].State != Offline {
			t.Errorf("delivered %v", got)
		}
	})
}

func TestTheEndOfALongSilenceShowsSoon(t *testing.T) {
	for _, c := range []struct {
		first, last      string
		interval, within time.Duration
		want             State
	}{
		{"", "", time.Second, 12 * time.Second, Online},
		{"", ReasonUnreachable, time.Second, 15 * time.Second, Offline},
		{"", "", defaultInterval, 135 * time.Second, Online},
		{ReasonNoStatusReply, "", time.Second, 135 * time.Second, Online},
	} {
		synctest.Test(t, func(t *testing.T) {
			printer := newOnePort(c.first)
			r := startRig(t, 0, Polled{ID: "a", Driver: printer, Interval: c.interval})
			synctest.Wait()
			printer.reason.Store(ReasonNoStatusReply)
			advance(time.Hour)
			// The worst moment for a change is just after a probe.
			for before := printer.probes.Load(); printer.probes.Load() == before; {
				advance(time.Second)
			}
			printer.reason.Store(c.last)
			if got := r.after(c.within, "a"); got[len(got)-1].State != c.want {
				t.Errorf("%+v: still %v", c, got[len(got)-1])
			}
		})
	}
}
