// Package backhaul is what gateways and hubs say to each other over NATS, and on which subjects.
//
// A gateway sends an Entry, which the stream stores, and a Beat, which it does not. A hub sends an Order.
//
// A gateway and a hub of any two releases work together, and each ignores the fields and types that it does not know.
// So a JSON name never changes, and a new field must be one that an older reader can safely miss.
package backhaul

import (
	"encoding/json"
	"fmt"

	"siterelay/relay/event"
)

// MaxMessage bounds every message, in bytes. It leaves room for one event of the largest size.
const MaxMessage = 128 << 10

// Encode is for plain structs, which always encode.
func Encode(message any) []byte {
	data, _ := event.Marshal(message)
	return data
}

// Parse decodes a message.
func Parse[T any](data []byte) (T, error) {
	var message T
	if len(data) > MaxMessage {
		return message, fmt.Errorf("the message is over %d bytes", MaxMessage)
	}
	err := json.Unmarshal(data, &message)
	return message, err
}
