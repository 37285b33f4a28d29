package hub

import (
	"context"
	"sync"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// fakeNATS is a server with one stream, and one site's line to it. It is that site's uplink.Link.
type fakeNATS struct {
	mu                   sync.Mutex
	lineDown, serverDown bool
	stream               []streamMessage
	// orders goes to the site's present uplink.
	orders chan *nats.Msg
	// hub is nil while there is none.
	hub *Hub
}

// streamMessage has the methods of jetstream.Msg that a follower uses.
type streamMessage struct {
	jetstream.Msg
	subject string
	// data is nil once the message has aged out.
	data []byte
	seq  jetstream.SequencePair
}

func (m streamMessage) Subject() string { return m.subject }
func (m streamMessage) Data() []byte    { return m.data }
func (m streamMessage) Metadata() (*jetstream.MsgMetadata, error) {
	return &jetstream.MsgMetadata{Sequence: m.seq}, nil
}

func (n *fakeNATS) locked(do func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	do()
}

func (n *fakeNATS) setLineDown(down bool)   { n.locked(func() { n.lineDown = down }) }
func (n *fakeNATS) setServerDown(down bool) { n.locked(func() { n.serverDown = down }) }
func (n *fakeNATS) setHub(h *Hub)           { n.locked(func() { n.hub = h }) }

func (n *fakeNATS) messages() []streamMessage {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.stream
}

func (n *fakeNATS) ageOutAll() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for i := range n.stream {
		n.stream[i].data = nil
	}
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
	n.locked(do)
	return nil
}

func (n *fakeNATS) FlushTimeout(time.Duration) error { return nil }

func (n *fakeNATS) Store(_ context.Context, subject, _ string, data []byte) error {
	return n.whileConnected(func() { n.stream = append(n.stream, streamMessage{subject: subject, data: data}) })
}

// Publish hands a beat to the hub at once, so that the hub measures the site's clock exactly.
func (n *fakeNATS) Publish(subject string, data []byte) error {
	return n.whileConnected(func() {
		if n.hub != nil {
			n.hub.receiveBeat(&nats.Msg{Subject: subject, Data: data})
		}
	})
}

// publishOrder is the hub's publish. The site acts on an order before the hub goes on, or the two would race.
func (n *fakeNATS) publishOrder(_ string, data []byte) error {
	defer synctest.Wait()
	return n.whileConnected(func() {
		select {
		case n.orders <- &nats.Msg{Data: data}:
		default:
		}
	})
}
