package relay

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"siterelay/relay/commands"
	"siterelay/relay/internal/state"
)

// ErrStillStoring comes with ErrUnavailable for a command whose commit was under way when its caller gave up.
var ErrStillStoring = errors.New("the command may yet be stored")

func (in *gatewayInputs) Command(ctx context.Context, command commands.Command) (int64, error) {
	parsed, err := commands.Parse(command)
	if err != nil {
		return 0, err
	}
	var (
		// The writer and a caller who gives up both try to claim the command, so one that was given up never runs later.
		claimed  atomic.Bool
		seq      int64
		repeated bool
		refusal  error
	)
	err = in.log.Do(ctx, 1, func(tx *state.Txn) {
		if !isOver(ctx) && claimed.CompareAndSwap(false, true) {
			seq, repeated, refusal = parsed.Apply(in.rules, tx)
		}
	})
	neverRan := claimed.CompareAndSwap(false, true)
	switch {
	case err != nil && !neverRan && ctx.Err() != nil:
		return 0, fmt.Errorf("%w: %w", err, ErrStillStoring)
	case err != nil:
		return 0, err
	case neverRan:
		return 0, fmt.Errorf("%w: the command waited too long", ErrUnavailable)
	}
	if refusal == nil && !repeated {
		in.logger.Info("command", "audit", true, "actor", command.Actor, "command", command.Name, "entity", parsed.Entity(), "seq", seq)
	}
	return seq, refusal
}

// isOver reads the clock too, since just after a freeze ctx's own timer may not have fired yet.
func isOver(ctx context.Context) bool {
	deadline, hasOne := ctx.Deadline()
	return ctx.Err() != nil || (hasOne && time.Now().After(deadline))
}
