package wire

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
