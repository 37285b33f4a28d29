package client

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/rtc/wire"
)

// recorder is a link that keeps what a client sends.
type recorder struct{ status, typing chan []byte }

func (r recorder) send(message []byte) error       { r.status <- message; return nil }
func (r recorder) sendTyping(message []byte) error { r.typing <- message; return nil }
func (r recorder) close()                          {}

// scriptedClient runs a Client whose connections the test plays by hand.
type scriptedClient struct {
	*Client
	recorder
	conns   chan *Conn
	updates chan Update
	done    chan error
}

func newScriptedClient(t *testing.T, refuse func() error) *scriptedClient {
	s := &scriptedClient{
		recorder: recorder{make(chan []byte, 100), make(chan []byte, 100)},
		conns:    make(chan *Conn, 100),
		updates:  make(chan Update, 1000),
		done:     make(chan error, 1),
	}
	s.Client = New(nil, Options{OnUpdate: func(u Update) { s.updates <- u }})
	s.dial = func(context.Context) (*Conn, Transport, error) {
		if refuse != nil {
			return nil, WebRTC, refuse()
		}
		conn := newConn()
		conn.link = s.recorder
		s.conns <- conn
		return conn, WebRTC, nil
	}
	go func() { s.done <- s.Run(t.Context()) }()
	return s
}

func (s *scriptedClient) accept(messages ...string) *Conn {
	conn := <-s.conns
	for _, message := range messages {
		conn.deliver(Frame{Data: []byte(message)})
	}
	synctest.Wait()
	return conn
}

func (s *scriptedClient) await(wanted func(Update) bool) Update {
	for {
		if update := <-s.updates; wanted(update) {
			return update
		}
	}
}

func (s *scriptedClient) nextCommand() (command wire.Command) {
	for command.Type != wire.TypeCommand {
		_ = json.Unmarshal(<-s.status, &command)
	}
	return command
}

func TestD8SilenceIsToldAndTheClientReconnects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScriptedClient(t, nil)
		first, began := s.accept(welcomeText, snapshotText), time.Now()
		stale := s.await(func(u Update) bool { return u.Status == Stale })
		if took := time.Since(began); took < StaleAfter || took > StaleAfter+tickEvery || !errors.Is(stale.Err, errSilent) {
			t.Fatalf("stale after %s: %v", took, stale.Err)
		}
		s.accept(welcomeText, `{"type":"replay_response","req":2,"done":true}`)
		if _, _, status := s.State(); status != Live || first.ended.Err() == nil {
			t.Fatalf("status %s; first connection: %v", status, first.ended.Err())
		}
	})
}

func TestBackoffGrowsWithJitterToItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScriptedClient(t, func() error { return &HTTPError{Status: http.StatusServiceUnavailable} })
		<-s.updates
		var waits []time.Duration
		for range 20 {
			before := time.Now()
			<-s.updates
			waits = append(waits, time.Since(before))
		}
		if waits[0] > minBackoff || slices.Min(waits[10:]) < maxBackoff/2 || slices.Max(waits) > maxBackoff || waits[18] == waits[19] {
			t.Fatal(waits)
		}
	})
}

func TestS14ARefusedOrRevokedTokenEndsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refused := newScriptedClient(t, func() error { return &HTTPError{Status: http.StatusUnauthorized} })
		if _, ok := errors.AsType[*HTTPError](<-refused.done); !ok {
			t.Error("a 401 did not end the run")
		}
		s := newScriptedClient(t, nil)
		s.accept(welcomeText, `{"type":"closing","reason":"shutdown","retry":true}`)
		s.accept(welcomeText, `{"type":"closing","reason":"revoked"}`)
		if closing, ok := errors.AsType[*ClosingError](<-s.done); !ok || closing.Reason != wire.Revoked {
			t.Errorf("the run ended with %v", closing)
		}
		if _, err := s.Command(t.Context(), "incident.ack", nil); !errors.Is(err, ErrClosed) {
			t.Errorf("a command after the end gives %v", err)
		}
	})
}

func TestS16ACommandIsRepeatedUnderOneID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScriptedClient(t, nil)
		first := s.accept(welcomeText, snapshotText)
		outcome := make(chan error)
		go func() {
			_, err := s.Command(t.Context(), "incident.ack", map[string]string{"device": "a"})
			outcome <- err
		}()
		sent := s.nextCommand()
		first.end(ErrClosed)
		second := s.accept(welcomeText)
		if again := s.nextCommand(); again.ID != sent.ID || string(again.Args) != `{"device":"a"}` {
			t.Fatalf("sent %+v, then %+v", sent, again)
		}
		for range 2 {
			second.deliver(Frame{Data: encode(wire.Result{Type: wire.TypeResult, ID: sent.ID, Error: &wire.Error{Code: "not_found"}})})
		}
		if refusal, ok := errors.AsType[*wire.Error](<-outcome); !ok || refusal.Code != "not_found" {
			t.Fatalf("got %v", refusal)
		}
	})
}

func TestT1ExpiryIsAnUpdate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScriptedClient(t, nil)
		began := time.Now()
		s.accept(welcomeText, snapshotText, string(leaseFrame(0, 3*time.Second, "ana")))
		s.await(func(u Update) bool { return len(u.Leases) == 1 })
		s.await(func(u Update) bool { return len(u.Leases) == 0 })
		if took := time.Since(began); took < 3*time.Second || took > 3*time.Second+tickEvery {
			t.Fatalf("cleared after %s", took)
		}
	})
}

func TestT6NoTypingIsSentWhileItIsOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScriptedClient(t, nil)
		conn := s.accept(welcomeText, snapshotText)
		s.Typing("site", true)
		conn.deliver(Frame{Data: []byte(`{"type":"heartbeat","typing":false}`)})
		synctest.Wait()
		s.Typing("site", true)
		if got := string(<-s.typing); got != `{"type":"typing","room":"site","active":true,"n":1}` || len(s.typing) > 0 {
			t.Fatalf("sent %s and %d more", got, len(s.typing))
		}
	})
}
