package hub

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay"
	"siterelay/relay/uplink"
)

// chain is one schedule: a site, a hub, and what stands for NATS between them.
type chain struct {
	t     *testing.T
	seed  uint64
	rng   *rand.Rand
	root  string
	began time.Time
	paths int
	trace []string

	nats fakeNATS

	config           relay.Site
	skew             time.Duration
	siteDir          string
	site             *relay.Relay
	stopUplink       func()
	starts           int
	polledSinceStart bool

	hubKeeps int64
	hubRelay *relay.Relay
	hub      *Hub
	follower *follower
	// next is the stream's next message for the follower, and heardEpoch that of the last beat that it was given.
	next         uint64
	heardEpoch   string
	lostMessages bool
}

// fakeNATS is the site's uplink.Link, and the stream.
type fakeNATS struct {
	mu                   sync.Mutex
	lineDown, serverDown bool
	stream               []streamMessage
	orders               chan *nats.Msg
}

type streamMessage struct {
	jetstream.Msg
	subject string
	data    []byte
	seq     jetstream.SequencePair
}

func (m streamMessage) Subject() string { return m.subject }
func (m streamMessage) Data() []byte    { return m.data }
func (m streamMessage) Metadata() (*jetstream.MsgMetadata, error) {
	return &jetstream.MsgMetadata{Sequence: m.seq}, nil
}

func (n *fakeNATS) set(line, server bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lineDown, n.serverDown = !line, !server
}

func (n *fakeNATS) IsConnected() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return !n.lineDown && !n.serverDown
}

func (n *fakeNATS) whileConnected(do func()) error {
	if !n.IsConnected() {
		return nats.ErrDisconnected
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	do()
	return nil
}

func (n *fakeNATS) FlushTimeout(time.Duration) error { return nil }

func (n *fakeNATS) Store(_ context.Context, subject, _ string, data []byte) error {
	return n.whileConnected(func() { n.stream = append(n.stream, streamMessage{subject: subject, data: data}) })
}

// siteLink hands a beat to the hub at once, so that the hub measures the site's clock exactly.
type siteLink struct {
	*fakeNATS
	chain *chain
}

func (l siteLink) Publish(subject string, data []byte) error {
	return l.whileConnected(func() {
		if l.chain.hub != nil {
			l.chain.hub.receiveBeat(&nats.Msg{Subject: subject, Data: data})
		}
	})
}

func (c *chain) logf(format string, args ...any) {
	c.trace = append(c.trace, fmt.Sprintf("%9s ", time.Since(c.began))+fmt.Sprintf(format, args...))
}

func (c *chain) failf(format string, args ...any) {
	c.t.Helper()
	if *schedules == 1 {
		c.t.Log("\n" + strings.Join(c.trace, "\n"))
	}
	c.t.Fatalf("seed %d: %s", c.seed, fmt.Sprintf(format, args...))
}

func (c *chain) must(err error) {
	c.t.Helper()
	if err != nil {
		c.failf("%v", err)
	}
}

func (c *chain) newPath() string {
	c.paths++
	return filepath.Join(c.root, fmt.Sprint(c.paths))
}

func (c *chain) startSite() {
	site, err := relay.Open(relay.Options{
		Dir: c.siteDir, Site: c.config, Now: func() time.Time { return time.Now().Add(c.skew) },
		// A probe that holds up the writer stands for a frozen gateway.
		CheckNow: func(string) bool { time.Sleep(12 * time.Second); return true },
	})
	c.must(err)
	c.site, c.polledSinceStart = site, false
	c.starts++
	orders := make(chan *nats.Msg, 64)
	c.nats.orders = orders
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { uplink.New(uplink.Options{Relay: site, Site: "shop"}).Serve(ctx, siteLink{&c.nats, c}, orders) })
	c.stopUplink = func() { cancel(); running.Wait() }
}

func (c *chain) stopSite() {
	if c.site != nil {
		c.stopUplink()
		c.site.Close()
		c.site = nil
	}
}

func (c *chain) restartSite() {
	c.logf("restart the site")
	c.stopSite()
	c.pass(c.someTime())
	c.startSite()
}

// powerCut starts from a copy of the files, which to the hub is another host, with no last beat.
func (c *chain) powerCut() {
	c.logf("power cut")
	synctest.Wait()
	dir, line, server := c.newPath(), !c.nats.lineDown, !c.nats.serverDown
	c.must(os.CopyFS(dir, os.DirFS(c.siteDir)))
	c.nats.set(false, server)
	c.stopSite()
	c.nats.set(line, server)
	c.pass(c.someTime())
	c.siteDir = dir
	c.startSite()
	// The hard case is a hub that restarts while it holds the newcomer's events back.
	if pick(c, false, false, true) {
		c.change()
		c.pass(time.Second)
		c.restartHub()
	}
}

func (c *chain) freeze() {
	c.logf("freeze")
	site := c.site
	go func() {
		_, _ = site.Command(context.Background(), relay.Command{Role: "admin", ID: time.Now().String(), Name: "device.check", Args: []byte(`{"device":"polled"}`)})
	}()
	c.pass(14 * time.Second)
}

func (c *chain) toggleLine() {
	c.nats.set(c.nats.lineDown, !c.nats.serverDown)
	c.logf("the line is down: %t", c.nats.lineDown)
}

func (c *chain) toggleNATS() {
	c.nats.set(!c.nats.lineDown, c.nats.serverDown)
	c.logf("NATS is down: %t", c.nats.serverDown)
}

func (c *chain) startHub() {
	var err error
	c.hubRelay, err = relay.Open(relay.Options{Dir: filepath.Join(c.root, "hub"), Mirror: true, KeepEvents: c.hubKeeps})
	c.must(err)
	h := New(Options{Relay: c.hubRelay})
	h.mirror = loadMirror(h.options)
	h.publish = func(_ string, data []byte) error {
		return c.nats.whileConnected(func() {
			select {
			case c.nats.orders <- &nats.Msg{Data: data}:
			default:
			}
		})
	}
	c.setHub(h)
	c.runHub()
}

func (c *chain) setHub(h *Hub) {
	c.nats.mu.Lock()
	defer c.nats.mu.Unlock()
	c.hub, c.follower, c.heardEpoch = h, nil, ""
}

func (c *chain) restartHub() {
	c.logf("restart the hub")
	c.withoutHub(func() { c.pass(c.someTime()) })
}

// loseMessages ages some changes out of the stream while the hub is away.
func (c *chain) loseMessages() {
	c.logf("lose messages")
	c.lostMessages = true
	c.withoutHub(func() {
		for range 3 {
			pick(c, c.change, c.change, c.command)()
			c.pass(c.someTime())
		}
		c.nats.mu.Lock()
		defer c.nats.mu.Unlock()
		for i := range c.nats.stream {
			c.nats.stream[i].data = nil
		}
	})
}

func (c *chain) withoutHub(meanwhile func()) {
	c.setHub(nil)
	c.hubRelay.Close()
	meanwhile()
	c.startHub()
}

func (c *chain) stop() {
	c.stopSite()
	c.hubRelay.Close()
}

// pass lets time go by, in which the hub takes what arrives and checks on the stream, as it does when it runs.
func (c *chain) pass(length time.Duration) {
	for end := time.Now().Add(length); ; time.Sleep(min(500*time.Millisecond, time.Until(end))) {
		synctest.Wait()
		if c.hub != nil {
			c.runHub()
			c.checkUnconfirmed()
		}
		if !time.Now().Before(end) {
			return
		}
	}
}

func (c *chain) runHub() {
	h := c.hub
	h.following.Store(!c.nats.serverDown)
	if c.nats.serverDown {
		c.follower = nil
		h.show(noNATS)
		return
	}
	if c.follower == nil {
		c.follower, c.next = h.newFollower(nil), h.mirror.position.next()
	}
	for len(h.beats) > 0 {
		c.must(c.follower.round(new(<-h.beats), nil))
		c.heardEpoch = h.mirror.sites["shop"].beatEpoch
	}
	c.nats.mu.Lock()
	stream := c.nats.stream
	c.nats.mu.Unlock()
	for ; c.next <= uint64(len(stream)); c.next++ {
		if message := stream[c.next-1]; message.data != nil {
			message.seq = jetstream.SequencePair{Stream: c.next, Consumer: c.follower.taken + 1}
			c.must(c.follower.round(nil, message))
		}
	}
	c.must(c.follower.checked(check{total: c.follower.taken}))
}
