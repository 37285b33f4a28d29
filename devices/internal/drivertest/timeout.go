package drivertest

import (
	"context"
	"net"
	"sync"
	"time"
)

// deferredTimeout is a context that times out a while after start is first called. The deadline that it states is ample.
type deferredTimeout struct {
	context.Context
	start    func()
	deadline time.Time
	expired  chan struct{}
}

func newDeferredTimeout(limit time.Duration) *deferredTimeout {
	c := &deferredTimeout{Context: context.Background(), deadline: time.Now().Add(ampleTime), expired: make(chan struct{})}
	c.start = sync.OnceFunc(func() {
		time.AfterFunc(limit, func() { close(c.expired) })
	})
	return c
}

func (c *deferredTimeout) Deadline() (time.Time, bool) { return c.deadline, true }

func (c *deferredTimeout) Done() <-chan struct{} { return c.expired }

func (c *deferredTimeout) Err() error {
	select {
	case <-c.expired:
		return context.DeadlineExceeded
	default:
		return nil
	}
}

// notifyingConn calls onRead whenever bytes arrive.
type notifyingConn struct {
	net.Conn
	onRead func()
}

func (c notifyingConn) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	if n > 0 {
		c.onRead()
	}
	return n, err
}
