package backhaul

import (
	"context"
	"errors"
	"strings"

	"github.com/nats-io/nats.go"
)

// The types of Entry and Order.
const (
	EntryStart, EntryEvents, EntrySnapshot, EntryCoverage = Start, Events, Snapshot, Covered
	OrderPing, OrderResync, OrderDuplicate                = Ping, Resync, Rival
	OrderRenew, OrderRevoke, OrderConnect                 = Renew, Revoke, Connect
)

// SubjectsOf gives the subjects of a stream.
func SubjectsOf(stream string) Subjects { return Subjects(strings.ToLower(stream)) }

// Parse decodes a message of at most MaxMessage bytes.
func Parse[T any](data []byte) (message T, err error) {
	if !Decode(data, &message) {
		err = errors.New("malformed")
	}
	return message, err
}

// KeepConnected is Keep.
func (a Access) KeepConnected(ctx context.Context, use func(context.Context, *nats.Conn) error, failed func(error), extra ...nats.Option) {
	a.Keep(ctx, use, failed, extra...)
}
