package hub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

const silence = 15 * time.Second

// bench is a mirror of the site "shop", with no NATS.
type bench struct {
	t rapid.TB
	*mirror
}

func newBench(t rapid.TB, dir string, maxDevices int) *bench {
	r, err := relay.Open(relay.Options{Dir: dir, Mirror: true})
	if err != nil {
		t.Fatal(err)
	}
	return &bench{t, loadMirror(Options{Relay: r, SiteSilence: silence, MaxDevices: maxDevices, Log: slog.New(slog.DiscardHandler)})}
}

func (b *bench) commit(change func(relay.Stage, *site)) {
	s := b.site("shop")
	if err := b.options.Relay.Mirror(func(stage relay.Stage) { change(stage, s); b.settle(stage, s) }); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) deliver(messages ...backhaul.Entry) {
	for _, message := range messages {
		message.Host = cmp.Or(message.Host, "till")
		e, err := parseEntry("shop", backhaul.Encode(message))
		if err != nil {
			b.t.Fatal(err)
		}
		b.commit(func(stage relay.Stage, s *site) { b.take(stage, s, e) })
	}
}

func (b *bench) beat(beat backhaul.Beat) {
	b.commit(func(_ relay.Stage, s *site) { b.hear(s, heard{site: "shop", at: b.wall(), Beat: beat}) })
}

func (b *bench) pass(d time.Duration) {
	b.now += d
	b.commit(func(relay.Stage, *site) {})
}

func (b *bench) status() string {
	shown := b.site("shop").shown
	return fmt.Sprint(shown.State, shown.Reasons)
}

func (b *bench) states() map[string]string {
	states := map[string]string{}
	for _, d := range b.options.Relay.Devices() {
		states[strings.TrimPrefix(d.ID, "shop:")] = string(d.State)
	}
	return states
}

// shop is a gateway's log. An empty state is a removal.
type shop struct {
	epoch   string
	lineage []event.Cursor
	log     [][2]string
}

func (s *shop) at(seq int) event.Cursor { return event.Cursor{Epoch: s.epoch, Seq: int64(seq)} }
func (s *shop) beat() backhaul.Beat     { return backhaul.Beat{Head: s.at(len(s.log)), Host: "till"} }

func (s *shop) restart(lost int) {
	s.log = s.log[:len(s.log)-lost]
	s.lineage = append([]event.Cursor{s.at(len(s.log))}, s.lineage...)
	s.epoch = fmt.Sprint(len(s.lineage))
	for i := range s.lineage {
		s.lineage[i].Seq = min(s.lineage[i].Seq, int64(len(s.log)))
	}
}

func (s *shop) states(seq int) map[string]string {
	states := map[string]string{}
	for _, change := range s.log[:seq] {
		states[change[0]] = change[1]
	}
	maps.DeleteFunc(states, func(_, state string) bool { return state == "" })
	return states
}

func encoded(seq int, id, state string) json.RawMessage {
	kind := map[bool]string{true: event.DeviceRemoved, false: event.DeviceStatus}[state == ""]
	return fmt.Appendf(nil, `{"seq":%d,"type":%q,"entity":"device/%s","data":{"id":%[3]q,"kind":"other","state":%q}}`, seq, kind, id, state)
}

func (s *shop) events(after int) backhaul.Entry {
	e := backhaul.Entry{Type: backhaul.Events, Cursor: s.at(after)}
	for i, change := range s.log[after:] {
		e.Events = append(e.Events, encoded(after+i+1, change[0], change[1]))
	}
	return e
}

// snapshot has a page for each device, and an empty last one.
func (s *shop) snapshot() (pages []backhaul.Entry) {
	page := backhaul.Entry{Type: backhaul.Snapshot, Cursor: s.at(len(s.log))}
	states := s.states(len(s.log))
	for _, id := range slices.Sorted(maps.Keys(states)) {
		page.Events = []json.RawMessage{encoded(1, id, states[id])}
		pages = append(pages, page)
		page.Page++
	}
	page.Events, page.Done = nil, true
	return append(pages, page)
}

// The hub's copy is at every moment one that the site really had, or masked, and in the end the site's present one.
func TestS7AnyLossOrRepeatOfMessagesEndsEqual(t *testing.T) {
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, _ := os.MkdirTemp(parent, "")
		b, s := newBench(t, dir, 10), &shop{epoch: "0"}
		defer b.options.Relay.Close()
		var sent []backhaul.Entry
		past := map[event.Cursor]map[string]string{s.at(0): {}}
		send := func(entries ...backhaul.Entry) {
			for _, e := range entries {
				if sent = append(sent, e); rapid.IntRange(0, 4).Draw(t, "fate") > 0 {
					b.deliver(e)
				}
			}
		}
		send(s.snapshot()...)
		for range rapid.IntRange(1, 14).Draw(t, "steps") {
			switch rapid.SampledFrom([]string{"change", "change", "change", "restart", "repeat", "snapshot", "beat", "wait", "reload"}).Draw(t, "step") {
			case "change":
				s.log = append(s.log, [2]string{
					rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "id"), rapid.SampledFrom([]string{"online", "offline", ""}).Draw(t, "state"),
				})
				past[s.at(len(s.log))] = s.states(len(s.log))
				send(s.events(rapid.IntRange(0, len(s.log)-1).Draw(t, "after")))
			case "restart": // with less than the whole log, it is a restore
				s.restart(rapid.IntRange(0, min(2, len(s.log))).Draw(t, "lost"))
				for seq := range len(s.log) + 1 {
					past[s.at(seq)] = s.states(seq)
				}
				send(backhaul.Entry{Type: backhaul.Start, Cursor: s.at(0), Lineage: slices.Clone(s.lineage)})
			case "repeat":
				b.deliver(rapid.SampledFrom(sent).Draw(t, "again"))
			case "snapshot":
				send(s.snapshot()...)
			case "beat":
				b.beat(s.beat())
			case "wait":
				b.pass(silence / 2)
			case "reload":
				b.mirror = loadMirror(b.options)
			}
			b.expectCopy(past[b.site("shop").Cursor])
		}
		b.resynchronise(s)
		if b.expectCopy(s.states(len(s.log))); b.status() != "online[]" {
			t.Fatalf("the site ends %s", b.status())
		}
	})
}

func (b *bench) expectCopy(states map[string]string) {
	want := maps.Clone(states)
	for id := range want {
		if b.status() != "online[]" {
			want[id] = "unknown"
		}
	}
	if got := b.states(); !maps.Equal(got, want) {
		b.t.Fatalf("at %v and %s the hub has %v, want %v", b.site("shop").Cursor, b.status(), got, want)
	}
}

// resynchronise beats, and sends a snapshot only if the hub asks for one.
func (b *bench) resynchronise(s *shop) {
	for range 2 {
		b.beat(s.beat())
		if b.pass(stalledAfter); b.site("shop").order(b.now, silence) == backhaul.Resync {
			b.deliver(s.snapshot()...)
		}
	}
}

func online(t *testing.T, maxDevices int) (*bench, *shop) {
	b, s := newBench(t, t.TempDir(), maxDevices), &shop{epoch: "0", log: [][2]string{{"a", "online"}}}
	t.Cleanup(b.options.Relay.Close)
	b.beat(s.beat())
	b.deliver(s.snapshot()...)
	b.expect("online[] map[a:online]")
	return b, s
}

func (b *bench) expect(want string) {
	b.t.Helper()
	if got := fmt.Sprint(b.status(), " ", b.states()); got != want {
		b.t.Fatalf("the hub shows %s, want %s", got, want)
	}
}

func TestD8ASiteThatBeatsButIsNotReachedDoesNotLookLive(t *testing.T) {
	b, s := online(t, 10)
	s.log = append(s.log, [2]string{"a", "offline"})
	for range 4 {
		b.expect("online[] map[a:online]")
		b.beat(s.beat())
		b.pass(backhaul.BeatInterval)
	}
	b.expect("unknown[out_of_sync] map[a:unknown]")
	b.beat(s.beat())
	b.deliver(s.events(1))
	b.beat(s.beat())
	b.expect("online[] map[a:offline]")

	b.beat(backhaul.Beat{Head: s.at(2), Trouble: "The gateway has no disk space left"})
	b.expect("unknown[gateway_error] map[a:unknown]")
}

func TestS1ASnapshotOfWhatIsHeldMakesNoEvent(t *testing.T) {
	b, s := online(t, 10)
	before := b.options.Relay.Head()
	s.epoch = "1"
	b.deliver(s.snapshot()...)
	if b.site("shop").Cursor != s.at(1) || b.options.Relay.Head() != before {
		t.Errorf("the cursor is %v, and the log went from %v to %v", b.site("shop").Cursor, before, b.options.Relay.Head())
	}
}

func TestASiteOverItsLimitIsReportedAndTakesNoMore(t *testing.T) {
	b, s := online(t, 2)
	s.log = append(s.log, [2]string{"b", "online"}, [2]string{"c", "online"})
	b.deliver(s.events(1))
	b.deliver(s.snapshot()...)
	b.pass(silence - time.Second)
	b.beat(s.beat())
	b.pass(time.Second)
	b.expect("unknown[too_large] map[a:unknown b:unknown]")

	s.log = append(s.log, [2]string{"a", ""})
	b.deliver(s.snapshot()...)
	b.expect("online[] map[b:online c:online]")
}

func TestASiteThatDiesWithAChangeUnsentIsOneAlert(t *testing.T) {
	b, s := online(t, 10)
	b.pass(backhaul.BeatInterval)
	s.log = append(s.log, [2]string{"a", "offline"})
	b.beat(s.beat())
	b.pass(silence - backhaul.BeatInterval)
	b.expect("offline[site_unreachable] map[a:unknown]")
}

func TestASiteThatReturnsToARestartedHubHasTimeToCatchUp(t *testing.T) {
	b, s := online(t, 10)
	b.pass(silence)
	b.mirror = loadMirror(b.options)
	b.pass(silence - time.Second)
	s.restart(0)
	b.beat(s.beat())
	b.pass(2 * time.Second)
	b.expect("offline[site_unreachable] map[a:unknown]")
}

func TestARestartedGatewayIsAskedForNoSnapshot(t *testing.T) {
	b, s := online(t, 10)
	s.restart(0)
	b.beat(s.beat())
	b.deliver(backhaul.Entry{Type: backhaul.Start, Cursor: s.at(0), Lineage: s.lineage}, s.events(0))
	b.pass(stalledAfter)
	if order := b.site("shop").order(b.now, silence); order != "" {
		t.Errorf("the hub orders %q", order)
	}
}
