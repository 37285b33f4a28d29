package hub

import (
	"context"
	"errors"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay/internal/backhaul"
)

const (
	maxStreamBytes = 2 << 30
	minStreamBytes = 2 * backhaul.MaxMessage
)

// The server's error codes for a stream that does not fit.
const (
	codeServerFull    jetstream.ErrorCode = 10047
	codeAccountFull   jetstream.ErrorCode = 10002
	codeStreamLimit   jetstream.ErrorCode = 10122
	codeNoClusterPeer jetstream.ErrorCode = 10005
)

var errNoRoom = errors.New("the NATS server has too little storage for the stream")

// isUnsized reports whether a hub of the first release created the stream, and nobody has given it a size since.
func isUnsized(config jetstream.StreamConfig) bool {
	madeByHub := config.Metadata[idKey] != ""
	return madeByHub && config.MaxBytes <= 0 && config.Metadata[sizedKey] == ""
}

// applyFunc creates or updates a stream.
type applyFunc func(context.Context, jetstream.StreamConfig) (jetstream.Stream, error)

// applyWithSize applies a config with a size, so that a full stream drops its oldest messages instead of refusing new ones.
// It halves the size until the server has room for twice as much. Only trying finds that under every kind of limit.
func applyWithSize(
	ctx context.Context, js jetstream.JetStream, apply applyFunc, config jetstream.StreamConfig, minBytes int64,
) (jetstream.Stream, error) {
	config.Metadata[sizedKey] = "true"
	for size := int64(maxStreamBytes); size >= minBytes; size /= 2 {
		config.MaxBytes = 2 * size
		_, err := apply(ctx, config)
		if isNoRoom(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		config.MaxBytes = size
		return js.UpdateStream(ctx, config)
	}
	return nil, errNoRoom
}

func isNoRoom(err error) bool {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	if !refused {
		return false
	}
	switch refusal.ErrorCode {
	case codeServerFull, codeAccountFull, codeStreamLimit:
		return true
	case codeNoClusterPeer:
		return strings.Contains(refusal.Description, "insufficient storage")
	default:
		return false
	}
}
