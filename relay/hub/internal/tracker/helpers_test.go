package tracker

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

const (
	silence  = 15 * time.Second
	shopHost = "till"
)

// fixture is a tracker of the one site "shop".
type fixture struct {
	t       rapid.TB
	store   *memoryStore
	tracker *Tracker
}

func newFixture(t rapid.TB, maxDevices int) *fixture {
	store := newMemoryStore()
	options := Options{Silence: silence, MaxDevices: maxDevices, Log: slog.New(slog.DiscardHandler)}
	return &fixture{t: t, store: store, tracker: Load(store, options)}
}

// onlineShop gives a site that is online with the one device "a", and its gateway.
func onlineShop(t *testing.T, maxDevices int) (*fixture, *gateway) {
	f, g := newFixture(t, maxDevices), &gateway{epoch: "0"}
	g.set("a", "online")
	f.beat(g.beat())
	f.deliver(g.snapshot()...)
	f.expect("online[] map[a:online]")
	return f, g
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) site() *Site {
	s, err := f.tracker.ensureSite("shop")
	f.must(err)
	return s
}

func (f *fixture) restartHub() { f.tracker = Load(f.store, f.tracker.options) }

func (f *fixture) commit(batch *Batch) {
	_, err := batch.Commit()
	f.must(err)
}

func (f *fixture) parse(message backhaul.Entry) Entry {
	message.Host = cmp.Or(message.Host, shopHost)
	e, err := ParseEntry("shop", 0, backhaul.Encode(message))
	f.must(err)
	return e
}

// deliver commits each message by itself.
func (f *fixture) deliver(messages ...backhaul.Entry) {
	for _, message := range messages {
		batch := f.tracker.NewBatch()
		f.must(batch.AddEntry(f.parse(message)))
		f.commit(batch)
	}
}

func (f *fixture) beat(beat backhaul.Beat) {
	batch := f.tracker.NewBatch()
	_, err := batch.AddBeat(Beat{Beat: beat, Site: "shop", ArrivedAt: f.wallTime(0)})
	f.must(err)
	f.commit(batch)
}

// listen moves the listening clock on, and commits what that changes.
func (f *fixture) listen(d time.Duration) {
	f.tracker.Advance(d)
	batch := f.tracker.NewBatch()
	batch.AddAllSites()
	f.commit(batch)
}

// moveWallClock leaves the listening clock where it is.
func (f *fixture) moveWallClock(d time.Duration) { f.store.now = f.store.now.Add(d) }

// wallTime gives a time relative to the present.
func (f *fixture) wallTime(offset time.Duration) int64 { return f.store.now.Add(offset).UnixMilli() }

// status gives the site's state and reasons, as "offline[site_unreachable]".
func (f *fixture) status() string {
	status := f.site().status
	return fmt.Sprint(status.State, status.Reasons)
}

func (f *fixture) device(id string) event.Mirrored {
	return decodeStored[event.Mirrored](f.store.Data("device/shop:" + id))
}

func (f *fixture) deviceStates() map[string]string {
	states := map[string]string{}
	for entity := range f.store.latest {
		if id, isDevice := strings.CutPrefix(entity, "device/shop:"); isDevice {
			states[id] = string(f.device(id).State)
		}
	}
	return states
}

// expect takes the status and the devices' states, as "online[] map[a:online]".
func (f *fixture) expect(want string) {
	f.t.Helper()
	if got := fmt.Sprint(f.status(), " ", f.deviceStates()); got != want {
		f.t.Fatalf("the hub shows %s, want %s", got, want)
	}
}

// removed is the state that stands for a device's removal.
const removed = ""

type deviceChange struct{ id, state string }

// gateway is a site's log, and makes the messages that an uplink would.
type gateway struct {
	epoch   string
	lineage []event.Cursor
	log     []deviceChange
}

func (g *gateway) set(id, state string) { g.log = append(g.log, deviceChange{id, state}) }

func (g *gateway) at(seq int) event.Cursor { return event.Cursor{Epoch: g.epoch, Seq: int64(seq)} }

func (g *gateway) head() event.Cursor { return g.at(len(g.log)) }

func (g *gateway) beat() backhaul.Beat { return backhaul.Beat{Head: g.head(), Host: shopHost} }

// restart begins a new epoch. If it loses the log's last events, it is a restore.
func (g *gateway) restart(lost int) {
	g.log = g.log[:len(g.log)-lost]
	g.lineage = append([]event.Cursor{g.head()}, g.lineage...)
	g.epoch = fmt.Sprint(len(g.lineage))
	for i := range g.lineage {
		g.lineage[i].Seq = min(g.lineage[i].Seq, int64(len(g.log)))
	}
}

func (g *gateway) statesAt(seq int) map[string]string {
	states := map[string]string{}
	for _, change := range g.log[:seq] {
		states[change.id] = change.state
	}
	maps.DeleteFunc(states, func(_, state string) bool { return state == removed })
	return states
}

func (c deviceChange) encode(seq int) json.RawMessage {
	eventType := event.DeviceStatus
	if c.state == removed {
		eventType = event.DeviceRemoved
	}
	return fmt.Appendf(nil, `{"seq":%d,"type":%q,"entity":"device/%s","data":{"id":%[3]q,"kind":"other","state":%q}}`,
		seq, eventType, c.id, c.state)
}

func (g *gateway) start() backhaul.Entry {
	return backhaul.Entry{Type: backhaul.EntryStart, Cursor: g.at(0), Lineage: slices.Clone(g.lineage)}
}

func (g *gateway) eventsAfter(seq int) backhaul.Entry {
	e := backhaul.Entry{Type: backhaul.EntryEvents, Cursor: g.at(seq)}
	for i, change := range g.log[seq:] {
		e.Events = append(e.Events, change.encode(seq+i+1))
	}
	return e
}

// snapshot has a page for each device, and an empty last one.
func (g *gateway) snapshot() (pages []backhaul.Entry) {
	states := g.statesAt(len(g.log))
	for _, id := range slices.Sorted(maps.Keys(states)) {
		events := []json.RawMessage{deviceChange{id, states[id]}.encode(1)}
		pages = append(pages, backhaul.Entry{Type: backhaul.EntrySnapshot, Cursor: g.head(), Page: len(pages), Events: events})
	}
	return append(pages, backhaul.Entry{Type: backhaul.EntrySnapshot, Cursor: g.head(), Page: len(pages), Done: true})
}
