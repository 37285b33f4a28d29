// Package wire defines the messages of the status and typing channels, and their limits.
package wire

import (
	"encoding/json"
	"slices"
)

// Protocol is the version that a welcome announces.
const Protocol = 1

// MaxMessage is the most bytes in one message, before compression.
const MaxMessage = 64 << 10

// The two pre-negotiated data channels.
const (
	StatusLabel = "status"
	StatusID    = 0
	TypingLabel = "typing"
	TypingID    = 1
)

// WebSocket subprotocols. A browser cannot set a header, so it offers its token as a second one.
const (
	Subprotocol       = "siterelay.v1"
	BearerSubprotocol = "bearer."
)

// The values of a message's "type".
const (
	TypeWelcome        = "welcome"
	TypeSnapshot       = "snapshot"
	TypeReplay         = "replay"
	TypeReplayResponse = "replay_response"
	TypeEvents         = "events"
	TypeHeartbeat      = "heartbeat"
	TypeAck            = "ack"
	TypeStats          = "stats"
	TypeClosing        = "closing"
	TypeCommand        = "command"
	TypeResult         = "result"
	TypeTyping         = "typing"
	TypeLeases         = "leases"
	TypeUnconfirmed    = "unconfirmed"
	TypeGet            = "get"
	TypeGetResponse    = "get_response"
	TypeGetAck         = "get_ack"
)

// Why a snapshot is sent.
const (
	Requested     = "requested"
	UnknownCursor = "unknown_cursor"
	Trimmed       = "trimmed"
	Lagged        = "lagged"
)

// Why the gateway closes a connection. Revoked and ProtocolError are final; after the rest a client retries.
const (
	SlowConsumer  = "slow_consumer"
	Shutdown      = "shutdown"
	RateLimited   = "rate_limited"
	InternalError = "internal_error"
	Revoked       = "revoked"
	ProtocolError = "protocol_error"
)

// Welcome is the gateway's first message.
type Welcome struct {
	Type     string `json:"type"`
	Protocol int    `json:"protocol"`
	Site     string `json:"site"`
	Epoch    string `json:"epoch"`
	Seq      int64  `json:"seq"`
	Clock    int64  `json:"clock"`
	Actor    string `json:"actor"`
	Role     string `json:"role"`
	Typing   bool   `json:"typing"`
	// Hub marks a read-only copy of many sites.
	Hub bool `json:"hub,omitempty"`
	// Get says that this connection answers a Get.
	Get bool `json:"get,omitempty"`
	// Build changes with every upgrade, so that an old tab can offer a reload.
	Build string `json:"build,omitempty"`
	// Time is the gateway's wall clock, against which a client shows how long a state has lasted.
	Time    int64    `json:"time,omitempty"`
	Notices []Notice `json:"notices,omitempty"`
}

// Heartbeat proves that the gateway is alive, and names the last position sent.
type Heartbeat struct {
	Type   string `json:"type"`
	Seq    int64  `json:"seq"`
	Clock  int64  `json:"clock"`
	Typing bool   `json:"typing"`
	Time   int64  `json:"time,omitempty"`
	// Unconfirmed is the version of the last Unconfirmed that was sent.
	Unconfirmed int64 `json:"unconfirmed,omitempty"`
	// Notices is the whole current list: an absent one has cleared.
	Notices []Notice `json:"notices,omitempty"`
}

// Notice is trouble at the gateway itself.
type Notice struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Stale means that the gateway cannot keep state current, so a client must not show it as live.
	Stale bool `json:"stale,omitempty"`
}

// AnyStale reports whether the notices say that state is not current.
func AnyStale(notices []Notice) bool {
	return slices.ContainsFunc(notices, func(n Notice) bool { return n.Stale })
}

// Request asks for a snapshot, or for a replay by cursor (Epoch and Seq) or by time (Since).
type Request struct {
	Type     string      `json:"type"`
	Req      json.Number `json:"req,omitempty"`
	Epoch    string      `json:"epoch,omitempty"`
	Seq      *int64      `json:"seq,omitempty"`
	Since    *int64      `json:"since,omitempty"`
	Compress bool        `json:"compress,omitempty"`
	// Unconfirmed asks for the whole unconfirmed set again. The first request of a connection always gets it.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

// Snapshot is one page of the current state.
type Snapshot struct {
	Type   string            `json:"type"`
	Req    json.Number       `json:"req,omitempty"`
	Epoch  string            `json:"epoch"`
	Seq    int64             `json:"seq"`
	Reason string            `json:"reason"`
	Page   int               `json:"page"`
	Done   bool              `json:"done"`
	Events []json.RawMessage `json:"events,omitempty"`
	// Unconfirmed is the version of the last Unconfirmed that was sent.
	Unconfirmed int64 `json:"unconfirmed,omitempty"`
}

// ReplayResponse is one page of a replay. Count, From and To describe this page.
type ReplayResponse struct {
	Type   string            `json:"type"`
	Req    json.Number       `json:"req,omitempty"`
	After  int64             `json:"after"`
	Seq    int64             `json:"seq"`
	Count  int               `json:"count"`
	From   int64             `json:"from"`
	To     int64             `json:"to"`
	Done   bool              `json:"done"`
	Events []json.RawMessage `json:"events,omitempty"`
	// Unconfirmed is the version of the last Unconfirmed that was sent.
	Unconfirmed int64 `json:"unconfirmed,omitempty"`
}

// Events is a live frame. It moves the cursor from After to Seq.
type Events struct {
	Type   string            `json:"type"`
	After  int64             `json:"after"`
	Seq    int64             `json:"seq"`
	Events []json.RawMessage `json:"events,omitempty"`
	// Unconfirmed is the version of the last Unconfirmed that was sent, or 0 if that left the set empty.
	Unconfirmed int64 `json:"unconfirmed,omitempty"`
}

// Unconfirmed is one page of a change to the set of devices whose stored state nobody has confirmed.
// It moves the set from version After to Version. Version 0 is the empty set, so a change from it is the whole set.
type Unconfirmed struct {
	Type    string `json:"type"`
	After   int64  `json:"after"`
	Version int64  `json:"version"`
	// Seq is the event that a client must have applied before it counts a device that has left the set as confirmed.
	Seq  int64 `json:"seq"`
	Page int   `json:"page"`
	Done bool  `json:"done"`
	// No page has Remove before the last that has Add.
	Add    []string `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
}

// Get asks for one of a viewer's GET routes. Path may have a query.
type Get struct {
	Type string `json:"type"`
	ID   int64  `json:"id"`
	Path string `json:"path"`
}

// GetResponse is one page of the answer to a Get. Page 0 has the HTTP status and headers, and starts the answer afresh.
type GetResponse struct {
	Type    string            `json:"type"`
	ID      int64             `json:"id"`
	Page    int               `json:"page"`
	Done    bool              `json:"done"`
	Status  int               `json:"status,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body"`
}

// GetAck acknowledges the pages of a GetResponse up to Page.
type GetAck struct {
	Type string `json:"type"`
	ID   int64  `json:"id"`
	Page int    `json:"page"`
}

// Ack gives the client's cursor. Acks are the only flow control that a frozen tab cannot fake.
type Ack struct {
	Type string `json:"type"`
	Seq  int64  `json:"seq"`
}

// Stats gives a client's counts since its last Stats.
type Stats struct {
	Type       string `json:"type"`
	Duplicates int64  `json:"duplicates"`
	Late       int64  `json:"late"`
	Gaps       int64  `json:"gaps"`
}

// Closing is the gateway's last message, with the last acknowledged cursor.
type Closing struct {
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Retry   bool   `json:"retry,omitempty"`
	Epoch   string `json:"epoch"`
	Seq     int64  `json:"seq"`
	Message string `json:"message,omitempty"`
}

// Command asks for a change. Repeating its ID repeats its result, not its effect.
type Command struct {
	Type string          `json:"type"`
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
}

// Result answers a Command. Seq is that of the event it caused.
type Result struct {
	Type  string `json:"type"`
	ID    string `json:"id"`
	OK    bool   `json:"ok"`
	Seq   int64  `json:"seq,omitempty"`
	Error *Error `json:"error,omitempty"`
}

// Error is a refusal, in a Result or an HTTP reply.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Typing starts, renews or stops the sender's lease on a room. N rises per connection.
type Typing struct {
	Type   string `json:"type"`
	Room   string `json:"room"`
	Active bool   `json:"active"`
	N      int64  `json:"n"`
}

// Leases is one packet of typing hints.
type Leases struct {
	Type   string  `json:"type"`
	Clock  int64   `json:"clock"`
	Leases []Lease `json:"leases"`
}

// Lease says that Actor types in Room until Expires, on the gateway's clock.
type Lease struct {
	Room    string `json:"room"`
	Actor   string `json:"actor"`
	Expires int64  `json:"expires"`
}

// Description is the offer or the answer of POST /v1/connect.
type Description struct {
	Type string `json:"type"`
	SDP  string `json:"sdp"`
}
