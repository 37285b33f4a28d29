// Package client talks to a gateway or a hub.
//
// Gateway makes HTTP requests. Client follows the state over WebRTC or a WebSocket, and reconnects
// by itself. Core, inside it, is the protocol alone, with no I/O and no clock of its own.
//
// To use it, start with NewGateway and New. To read it, start with Client.Run in client.go, then Core.Receive in core.go.
package client
