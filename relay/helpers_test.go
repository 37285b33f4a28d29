package relay

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/relay/commands"
	"siterelay/relay/event"
	"siterelay/relay/internal/log"
	"siterelay/relay/internal/state"
	"siterelay/relay/tokens"
)

// gateway is a relay on a real file, with a wall clock that a test can step.
type gateway struct {
	*Relay
	t           *testing.T
	options     Options
	clockOffset atomic.Int64
}

func start(t *testing.T, options Options) *gateway {
	t.Helper()
	g := &gateway{t: t, options: options}
	if g.options.Dir == "" {
		g.options.Dir = t.TempDir()
	}
	g.options.Now = func() time.Time { return time.Now().Add(time.Duration(g.clockOffset.Load())) }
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

// addEvents makes n events on one device.
func (g *gateway) addEvents(n int) {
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
	seq, err := g.Command(g.t.Context(), commands.Command{Actor: actor, Scope: tokens.Scope{Role: tokens.Admin}, ID: id, Name: name, Args: []byte(args)})
	got := "ok"
	if refusal, refused := errors.AsType[*commands.Refusal](err); refused {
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

// stateIs checks a device's state and reasons, as in "offline silent".
func (g *gateway) stateIs(id, want string) event.Device {
	g.t.Helper()
	d, _ := g.device(id)
	if got := strings.Join(append([]string{string(d.State)}, d.Reasons...), " "); got != want {
		g.t.Fatalf("%s is %q, want %q", id, got, want)
	}
	return d
}

// flush returns once the writer has done a whole cycle that began after the call, and so has stored the readings observed so far.
// That takes two empty jobs, since the first may join a cycle that had begun already.
func (g *gateway) flush() {
	g.t.Helper()
	for range 2 {
		if _, err := g.Report(g.t.Context(), nil); err != nil {
			g.t.Fatal(err)
		}
	}
}

// events reads the whole log, and checks that it has no hole.
func (g *gateway) events() (events []event.Event) {
	g.t.Helper()
	for seq := g.Floor(); seq < g.Head().Seq; {
		page, err := g.After(seq, 500, 16<<10)
		if err != nil {
			g.t.Fatal(err)
		}
		for _, record := range page {
			e, err := record.Decode()
			seq++
			if err != nil || e.Seq != seq {
				g.t.Fatalf("event %d: %s, %v", seq, record.JSON, err)
			}
			events = append(events, e)
		}
	}
	return events
}

func (g *gateway) observe(id string, reading devices.State, reasons ...string) {
	g.t.Helper()
	g.Observe(id, devices.Reading{State: reading, Reasons: reasons})
	g.flush()
}

// notice gives the message of the notice with a code, if there is one.
func (g *gateway) notice(code string) string {
	for _, notice := range g.Notices() {
		if notice.Code == code {
			return notice.Message
		}
	}
	return ""
}

// sql changes the file behind the relay's back.
func (g *gateway) sql(script string) {
	g.t.Helper()
	db, err := sql.Open("sqlite", g.path()+"?_pragma=busy_timeout(5000)")
	errorIs(g.t, "open", err, nil)
	defer db.Close()
	_, err = db.Exec(script)
	errorIs(g.t, script, err, nil)
}

func (g *gateway) path() string { return log.DatabasePath(g.options.Dir) }

// setClockOffset steps the wall clock to be that far from the true time.
func (g *gateway) setClockOffset(offset time.Duration) { g.clockOffset.Store(int64(offset)) }

// freeze holds the writer up, as a suspended machine or a hung disk does.
func (g *gateway) freeze(d time.Duration) {
	g.t.Helper()
	errorIs(g.t, "freeze", g.log.Do(g.t.Context(), 1, func(*state.Txn) { advance(d) }), nil)
}

// advance moves synctest's clock, and lets all that was due meanwhile happen.
func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// advanceToTrustedDate moves synctest's clock, which starts in 2000, to a midnight that the relay trusts. Call it before start.
func advanceToTrustedDate() { advance(time.Until(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))) }

// closedWhen makes opening hours of a function, which it asks once an hour.
type closedWhen func(group string, at time.Time) bool

func always(string, time.Time) bool { return true }

func (closedWhen) Groups() []string { return nil }

func (closed closedWhen) ClosedSpans(group string, from, to time.Time) (spans [][2]time.Time) {
	for at := from; at.Before(to); {
		next := at.Truncate(time.Hour).Add(time.Hour)
		if closed(group, at) {
			spans = append(spans, [2]time.Time{at, next})
		}
		at = next
	}
	return spans
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func errorIs(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: got error %v, want %v", what, got, want)
	}
}
