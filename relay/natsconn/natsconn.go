// Package natsconn keeps a connection to a NATS server open, for a gateway's uplink or a hub.
package natsconn

import "siterelay/relay/internal/backhaul"

// Access is how to reach a NATS server.
type Access = backhaul.Access
