package relay

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"siterelay/relay/event"
	"siterelay/relay/tokens"
)

// gateway is a relay on a real file, with a wall clock that a test can step.
type gateway struct {
	*Relay
	t       *testing.T
	options Options
	offset  atomic.Int64
}

func start(t *testing.T, options Options) *gateway {
	t.Helper()
	g := &gateway{t: t, options: options}
	if g.options.Dir == "" {
		g.options.Dir = t.TempDir()
	}
	g.options.Now = func() time.Time { return time.Now().Add(time.Duration(g.offset.Load())) }
	g.restart()
	t.Cleanup(func() { g.Close() })
	return g
}

func (g *gateway) restart() {
	g.t.Helper()
	if g.Relay != nil {
		g.Close()
	}
	r, err := Open(g.options)
	if err != nil {
		g.t.Fatal(err)
	}
	g.Relay = r
}

func (g *gateway) send(body string, args ...any) ([]Outcome, error) {
	g.t.Helper()
	reports, err := ParseReports(fmt.Appendf(nil, body, args...))
	if err != nil {
		g.t.Fatal(err)
	}
	return g.Report(g.t.Context(), reports)
}

// report sends a body, and checks its results, given as words.
func (g *gateway) report(want, body string, args ...any) Outcome {
	g.t.Helper()
	outcomes, err := g.send(body, args...)
	if err != nil {
		g.t.Fatal(err)
	}
	var got []string
	for _, o := range outcomes {
		got = append(got, o.Result)
	}
	if strings.Join(got, " ") != want {
		g.t.Fatalf("%.200s: got %+v, want %s", body, outcomes, want)
	}
	return outcomes[len(outcomes)-1]
}

// churn makes n events on one device.
func (g *gateway) churn(n int) {
	g.t.Helper()
	for n > 0 {
		reports := make([]Report, min(n, MaxReports))
		for i := range reports {
			reports[i] = Report{Device: "busy", State: "online", Detail: fmt.Sprint(g.Head().Seq + int64(i))}
		}
		if _, err := g.Report(g.t.Context(), reports); err != nil {
			g.t.Fatal(err)
		}
		n -= len(reports)
	}
}

// command sends one as an admin, and checks its refusal's code, or "ok".
func (g *gateway) command(want, actor, id, name, args string) int64 {
	g.t.Helper()
	seq, err := g.Command(g.t.Context(), Command{Actor: actor, Role: tokens.Admin, ID: id, Name: name, Args: []byte(args)})
	got := "ok"
	if refusal := new(Refusal); errors.As(err, &refusal) {
		got = refusal.Code
	} else if err != nil {
		g.t.Fatal(err)
	}
	if got != want {
		g.t.Fatalf("%s %.200s: got %s (%v), want %s", name, args, got, err, want)
	}
	return seq
}

func (g *gateway) device(id string) (event.Device, event.Event) {
	g.t.Helper()
	record, _ := g.Latest(event.DevicePrefix + id)
	e, err := record.Decode()
	var d event.Device
	if err != nil || json.Unmarshal(e.Data, &d) != nil {
		g.t.Fatalf("device %s: %v", id, err)
	}
	return d, e
}

// is checks a device's state and reasons, as in "offline silent".
func (g *gateway) is(id, want string) event.Device {
	g.t.Helper()
	d, _ := g.device(id)
	if got := strings.Join(append([]string{string(d.State)}, d.Reasons...), " "); got != want {
		g.t.Fatalf("%s is %q, want %q", id, got, want)
	}
	return d
}

// settle waits for the readings observed so far.
func (g *gateway) settle() {
	g.t.Helper()
	for range 2 {
		if _, err := g.Report(g.t.Context(), nil); err != nil {
			g.t.Fatal(err)
		}
	}
}

func (g *gateway) log() (events []event.Event) {
	g.t.Helper()
	for seq := g.Floor(); seq < g.Head().Seq; {
		page, err := g.After(seq, 500, 16<<10)
		if err != nil {
			g.t.Fatal(err)
		}
		for _, record := range page {
			e, err := record.Decode()
			if seq++; err != nil || e.Seq != seq {
				g.t.Fatalf("event %d: %s, %v", seq, record.JSON, err)
			}
			events = append(events, e)
		}
	}
	return events
}

// setClock moves synctest's clock to a midnight that the relay trusts. Call it before start.
func setClock() { time.Sleep(time.Until(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))) }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func fails(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: got error %v, want %v", what, got, want)
	}
}
