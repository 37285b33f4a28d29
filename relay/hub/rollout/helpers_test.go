package rollout

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/uplink"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// memoryConfig is a gateway's config. Its own entries are words, and a file that holds one of them clashes.
type memoryConfig struct {
	mu         sync.Mutex
	files      []uplink.ConfigFile
	own        []string
	generation int64
	// failure is what Apply and Restore give, if set.
	failure error
	applies int
}

func locked[T any](c *memoryConfig, do func() T) T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return do()
}

func (c *memoryConfig) Files() []uplink.ConfigFile {
	return locked(c, func() []uplink.ConfigFile { return c.files })
}
func (c *memoryConfig) Conflict() string {
	if slices.ContainsFunc(c.Files(), func(file uplink.ConfigFile) bool { return file.InConflict }) {
		return "it is also set by hand"
	}
	return ""
}
func (c *memoryConfig) Generation() int64 { return locked(c, func() int64 { return c.generation }) }
func (c *memoryConfig) Own() string {
	return locked(c, func() string { return strings.Join(c.own, " ") })
}

func (c *memoryConfig) Apply(_ context.Context, files []uplink.ConfigFile) error {
	return locked(c, func() error {
		c.applies++
		for _, file := range files {
			if slices.Contains(c.own, file.Text) {
				return fmt.Errorf("%s clashes", file.Name)
			}
		}
		if c.failure == nil && !slices.Equal(files, c.files) {
			c.files = files
			c.generation++
		}
		return c.failure
	})
}

func (c *memoryConfig) Restore(_ context.Context, text string) error {
	if err := locked(c, func() error { return c.failure }); err != nil {
		return err
	}
	c.add(strings.Fields(text)...)
	return nil
}

func (c *memoryConfig) edit(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.generation++
}

func (c *memoryConfig) add(words ...string) {
	c.edit(func() { c.own = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.own, words)))) })
}

func (c *memoryConfig) remove(word string) {
	c.edit(func() { c.own = slices.DeleteFunc(c.own, func(own string) bool { return own == word }) })
}

func (c *memoryConfig) texts() map[string]string {
	texts := map[string]string{}
	for _, file := range c.Files() {
		texts[file.Name] = file.Text
	}
	return texts
}

// shop is a site with a real uplink.ManagedConfig. managed is nil while it is off.
type shop struct {
	*memoryConfig
	dir, epoch string
	managed    *uplink.ManagedConfig
	stop       func()
	// late holds orders that the network delivers again, or only later.
	late []backhaul.ConfigOrder
}

// chain is shops, hubs and the network between them, on synctest's clock.
type chain struct {
	t *testing.T

	mu     sync.Mutex
	shops  map[string]*shop
	hubs   []*testHub
	random *rand.Rand
	// loss is the share of orders, of answers and of beats that go astray.
	loss   float64
	asks   int
	starts int
}

// testHub stands in for the follower. Like the real one, it keeps each site's last report through a restart.
type testHub struct {
	*Rollout
	chain   *chain
	dir     string
	reports map[string]*backhaul.ConfigReport
}

func inChain(t *testing.T, sites string, test func(*testing.T, *chain, *testHub)) {
	synctest.Test(t, func(t *testing.T) {
		c := &chain{t: t, shops: map[string]*shop{}, random: rand.New(rand.NewPCG(1, 1))}
		for name := range strings.FieldsSeq(sites) {
			c.replace(name)
		}
		h := c.addHub()
		c.run(time.Second)
		test(t, c, h)
	})
}

func (c *chain) addHub() *testHub {
	h := &testHub{chain: c, dir: c.t.TempDir(), reports: map[string]*backhaul.ConfigReport{}}
	h.restart()
	c.t.Cleanup(func() { h.Close() })
	c.hubs = append(c.hubs, h)
	return h
}

func (h *testHub) restart() {
	if h.Rollout != nil {
		h.Close()
	}
	var err error
	h.Rollout, err = Open(h.dir, h, slog.New(slog.DiscardHandler))
	must(h.chain.t, err)
}

// replace gives a site a new gateway, with an empty data folder.
func (c *chain) replace(name string) *shop {
	c.switchOff(name)
	c.mu.Lock()
	c.shops[name] = &shop{memoryConfig: &memoryConfig{}, dir: c.t.TempDir()}
	c.mu.Unlock()
	c.restart(name)
	return c.shops[name]
}

func (c *chain) switchOff(name string) {
	if s := c.shops[name]; s != nil && s.managed != nil {
		s.stop()
		c.mu.Lock()
		defer c.mu.Unlock()
		s.managed = nil
	}
}

func (c *chain) restart(name string) {
	c.switchOff(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.shops[name]
	c.starts++
	s.epoch = fmt.Sprint("epoch-", c.starts)
	managed := uplink.NewManagedConfig(uplink.ManagedConfigOptions{
		Store: s.memoryConfig, Dir: s.dir, Site: name, Epoch: s.epoch, Changed: func() {}, Log: slog.New(slog.DiscardHandler),
	})
	ctx, cancel := context.WithCancel(c.t.Context())
	var running sync.WaitGroup
	running.Go(func() { managed.Run(ctx) })
	s.managed = managed
	s.stop = func() {
		cancel()
		running.Wait()
	}
	c.t.Cleanup(s.stop)
}

func (c *chain) strays() bool { return c.loss > 0 && c.random.Float64() < c.loss }

// Ask takes some time, so that a kill can fall between two pieces. Orders and answers pass through JSON.
func (h *testHub) Ask(ctx context.Context, site string, order backhaul.ConfigOrder) (backhaul.Piece, error) {
	select {
	case <-time.After(70 * time.Millisecond):
	case <-ctx.Done():
		return backhaul.Piece{}, ctx.Err()
	}
	order, err := backhaul.Parse[backhaul.ConfigOrder](backhaul.Encode(order))
	if err != nil {
		return backhaul.Piece{}, err
	}
	c := h.chain
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asks++
	s := c.shops[site]
	if c.strays() {
		s.late = append(s.late, order)
	}
	if s.managed != nil && !c.strays() {
		if answer := s.managed.Handle(&order); answer != nil && !c.strays() {
			return backhaul.Parse[backhaul.Piece](backhaul.Encode(answer))
		}
	}
	return backhaul.Piece{}, errors.New("no answer")
}

func (h *testHub) Sites() (sites []Site) {
	for _, name := range slices.Sorted(maps.Keys(h.reports)) {
		sites = append(sites, Site{Name: name, Online: h.chain.shops[name].managed != nil, Report: h.reports[name]})
	}
	return sites
}

func (h *testHub) Reconsider() {}

// run lets time pass, with a beat from every shop twice a second.
func (c *chain) run(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		for _, name := range slices.Sorted(maps.Keys(c.shops)) {
			c.beat(name)
		}
		time.Sleep(500 * time.Millisecond)
		synctest.Wait()
	}
}

func (c *chain) beat(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.shops[name]
	if s.managed != nil && len(s.late) > 0 && c.strays() {
		s.managed.Handle(&s.late[c.random.IntN(len(s.late))])
	}
	for _, h := range c.hubs {
		switch {
		case s.managed == nil:
			h.Advance(name, "", h.reports[name])
		case !c.strays():
			h.reports[name] = s.managed.Report()
			h.Advance(name, s.epoch, h.reports[name])
		}
	}
}

func (h *testHub) apply(name, text, sites, first string) {
	h.chain.t.Helper()
	must(h.chain.t, h.Apply(Change{Name: name, By: "chief"}, Request{Text: &text, Sites: strings.Fields(sites), First: first}))
}

func (h *testHub) status(site string) event.SiteConfig {
	return h.Status(Site{Name: site, Report: h.reports[site]})
}

// expect compares with lines such as "north applied a=1 b=2", in the order of the sites.
func (h *testHub) expect(want ...string) {
	h.chain.t.Helper()
	var got []string
	for _, site := range slices.Sorted(maps.Keys(h.chain.shops)) {
		line := site + " " + h.status(site).State
		for _, file := range h.chain.shops[site].Files() {
			line += fmt.Sprintf(" %s=%.20s", file.Name, file.Text)
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		h.chain.t.Fatalf("got  %q\nwant %q", got, want)
	}
}

func (h *testHub) expectError(site, part string) {
	h.chain.t.Helper()
	if status := h.status(site); !strings.Contains(status.Error, part) {
		h.chain.t.Fatalf("%s is %+v, want an error with %q", site, status, part)
	}
}

func (h *testHub) kept(site string) string {
	_, text, _ := h.copies.read(site) // With none, it is empty.
	return string(text)
}

// expectQuiet fails if any order is sent within longer than the longest wait between two attempts.
func (c *chain) expectQuiet() {
	c.t.Helper()
	before := c.asks
	c.run(maxRetry + time.Second)
	if c.asks != before {
		c.t.Fatalf("an idle chain was sent %d orders", c.asks-before)
	}
}
