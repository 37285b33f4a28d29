package client

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/coder/websocket"
	"github.com/pion/webrtc/v4"
	"go.uber.org/goleak"

	"siterelay/rtc/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// echoPeer answers an offer, and sends each message back on its channel: compressed if that is status.
func echoPeer(t *testing.T, w http.ResponseWriter, r *http.Request) {
	var offer webrtc.SessionDescription
	peer, err := peerAPI(true).NewPeerConnection(webrtc.Configuration{})
	if err := errors.Join(err, json.NewDecoder(r.Body).Decode(&offer)); err != nil {
		t.Error(err)
		return
	}
	t.Cleanup(func() { _ = peer.GracefulClose() })
	status, _ := peer.CreateDataChannel("status", &webrtc.DataChannelInit{Negotiated: new(true), ID: new(uint16(0))})
	typing, _ := peer.CreateDataChannel("typing", &webrtc.DataChannelInit{Negotiated: new(true), ID: new(uint16(1))})
	status.OnMessage(func(m webrtc.DataChannelMessage) {
		_ = status.Send(wire.Deflate(m.Data))
		_ = status.Close()
	})
	typing.OnMessage(func(m webrtc.DataChannelMessage) { _ = typing.SendText(string(m.Data)) })
	gathered := webrtc.GatheringCompletePromise(peer)
	_ = peer.SetRemoteDescription(offer)
	answer, _ := peer.CreateAnswer(nil)
	_ = peer.SetLocalDescription(answer)
	<-gathered
	_ = json.NewEncoder(w).Encode(peer.LocalDescription())
}

func echoSocket(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer secret" {
		http.Error(w, `{"error":{"code":"unauthorized","message":"no"}}`, http.StatusUnauthorized)
		return
	}
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{wire.Subprotocol}})
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	_, typing, _ := socket.Read(r.Context())
	_ = socket.Write(r.Context(), websocket.MessageText, typing)
	_, status, _ := socket.Read(r.Context())
	_ = socket.Write(r.Context(), websocket.MessageBinary, wire.Deflate(status))
}

func TestTransportsDeliverEverythingBeforeTheEnd(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/sites/a/connect", func(w http.ResponseWriter, r *http.Request) { echoPeer(t, w, r) })
	mux.HandleFunc("GET /v1/sites/a/ice", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"ice_servers":[]}`)) })
	mux.HandleFunc("GET /v1/socket", echoSocket)
	server := httptest.NewServer(mux)
	defer server.Close()
	gateway := mustGateway(t, Endpoint{URL: server.URL, Token: "secret"})
	for _, options := range []Options{{Site: "a"}, {Transport: WebSocket}} {
		conn, transport, err := dial(t.Context(), gateway, options)
		if err != nil {
			t.Fatal(transport, err)
		}
		for i, send := range []func([]byte) error{conn.SendTyping, conn.Send} {
			sendErr := send([]byte("{}"))
			frame, err := conn.Receive(t.Context())
			text, _ := frame.JSON()
			if sendErr != nil || err != nil || string(text) != "{}" || frame.Compressed != (i == 1) {
				t.Fatalf("%s: got %+v, %v, %v", transport, frame, sendErr, err)
			}
		}
		if _, err := conn.Receive(t.Context()); !errors.Is(err, ErrClosed) {
			t.Errorf("%s ended with %v", transport, err)
		}
		conn.Close()
	}
	_, err := mustGateway(t, Endpoint{URL: server.URL}).DialWebSocket(t.Context())
	if refused, ok := errors.AsType[*HTTPError](err); !ok || refused.Code != "unauthorized" {
		t.Errorf("without a token: %v", err)
	}
}
