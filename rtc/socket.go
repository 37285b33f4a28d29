package rtc

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"siterelay/rtc/api"
	"siterelay/rtc/internal/session"
	"siterelay/rtc/internal/socket"
	"siterelay/rtc/wire"
)

// closeReplyTimeout is how long a client has to answer our close frame, which tells it that nothing was cut off.
const closeReplyTimeout = 500 * time.Millisecond

// getSocket is the fallback for a client that WebRTC cannot reach.
func (s *Server) getSocket(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return api.Refuse(http.StatusUpgradeRequired, "upgrade_required", "this route is a WebSocket")
	}
	if !s.admitsPage(r) {
		return api.Forbidden("the page's origin is not in allowed_origins")
	}
	slot, err := s.slots.take(caller)
	if err != nil {
		return err
	}
	defer s.slots.release(slot)
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		Subprotocols:       []string{wire.Subprotocol},
		InsecureSkipVerify: true, // the origin is checked above
	})
	if err != nil {
		return nil //nolint:nilerr // Accept has answered
	}
	s.serveSocket(slot, conn)
	return nil
}

func (s *Server) serveSocket(slot *connSlot, conn *websocket.Conn) {
	// This outlasts the slot's context, so that a closing message can still be written.
	ctx, cancel := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer conn.CloseNow() //nolint:errcheck // it may be closed already
	defer cancel()

	sock := socket.New(conn)
	attach := func(sess *session.Session) {
		workers.Go(func() {
			defer sess.Close(session.Gone, "")
			sock.Write(ctx, session.LowWater, sess.Wake)
		})
		workers.Go(func() {
			defer sess.Close(session.Gone, "")
			sock.Read(ctx, sess.Receive)
		})
	}
	s.runSession(slot, transport{name: "websocket", status: &sock.Status, typing: &sock.Typing, attach: attach})

	timeout := time.AfterFunc(closeReplyTimeout, cancel)
	defer timeout.Stop()
	_ = conn.Close(websocket.StatusNormalClosure, "") // the client may have gone
}
