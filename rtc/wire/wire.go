// Package wire defines the messages of the status and typing channels, and their limits.
// wire.go has a connection's start and end, state.go the messages that keep a client's state current,
// trade.go the verdicts, requests.go commands and reads, and typing.go the typing channel.
package wire

import "slices"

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
	TypeTrade          = "trade"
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
	// TokenChanged ends a connection so that it comes back with its token's new rights.
	TokenChanged = "token_changed"
	// HubLost ends a connection that was made through a hub, once the hub has stopped renewing its access.
	HubLost       = "hub_lost"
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
	// Groups is the limit of a client that sees only some groups. It is sent no note and no verdict of a whole site.
	Groups []string `json:"groups,omitempty"`
	// Sites is the limit of a hub's client that sees only some sites.
	Sites []string `json:"sites,omitempty"`
	// Hub marks a copy of many sites.
	Hub bool `json:"hub,omitempty"`
	// Get says that this connection answers a Get.
	Get bool `json:"get,omitempty"`
	// Trade says that this connection answers a TradeRequest.
	Trade bool `json:"trade,omitempty"`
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
	// Trade is the version of the last Trade whose pages have all been sent.
	Trade int64 `json:"trade,omitempty"`
	// Notices is the whole current list: an absent one has cleared.
	Notices []Notice `json:"notices,omitempty"`
}

// Notice is a problem of the gateway itself.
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

// Closing is the gateway's last message, with the last acknowledged cursor.
type Closing struct {
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Retry   bool   `json:"retry,omitempty"`
	Epoch   string `json:"epoch"`
	Seq     int64  `json:"seq"`
	Message string `json:"message,omitempty"`
}

// Description is the offer or the answer of POST /v1/connect.
type Description struct {
	Type string `json:"type"`
	SDP  string `json:"sdp"`
}
