// Package simulate is the loopback server that the simulated devices share.
package simulate

import (
	"context"
	"errors"
	"net"
	"sync"
)

// Server accepts TCP connections on a loopback port, and can be switched off and on again at that port.
type Server struct {
	address string
	handle  func(net.Conn)
	// reservation is both ends of an idle connection to the port. It keeps the kernel from giving the port away while off.
	reservation [2]net.Conn

	mu   sync.Mutex
	stop func() // nil while switched off
}

// Listen runs handle for each connection, and closes the connection afterwards.
func Listen(handle func(net.Conn)) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{address: listener.Addr().String(), handle: handle}
	s.reservation[0], err = net.Dial("tcp", s.address)
	if err == nil {
		s.reservation[1], err = listener.Accept()
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close(), s.Close())
	}
	s.serve(listener)
	return s, nil
}

// Addr is the server's HOST:PORT.
func (s *Server) Addr() string { return s.address }

// SetPower switches the device on or off. While off, connections are refused.
func (s *Server) SetPower(on bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case on && s.stop == nil:
		listener, err := net.Listen("tcp", s.address)
		if err != nil {
			return err
		}
		s.serve(listener)
	case !on && s.stop != nil:
		s.stop()
		s.stop = nil
	}
	return nil
}

// Close ends every connection and waits for the handlers.
func (s *Server) Close() error {
	for _, end := range s.reservation {
		if end != nil {
			_ = end.Close()
		}
	}
	return s.SetPower(false)
}

func (s *Server) serve(listener net.Listener) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				s.handle(conn)
			})
		}
	})
	s.stop = func() {
		_ = listener.Close()
		cancel()
		running.Wait()
	}
}
