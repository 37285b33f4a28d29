package rollout

import (
	"context"
	"errors"
	"fmt"
	"time"

	"siterelay/relay/internal/backhaul"
)

const (
	// These bound the memory of all transfers together. Others wait their turn.
	maxSmallTransfers     = 64
	maxLargeTransferBytes = 16 << 20
	// transferTimeout ends the turn of a site that answers slowly. It keeps the pieces that it has.
	transferTimeout = 5 * time.Minute
	// maxSetbacks is how many answers in one transfer may bring it no further.
	maxSetbacks = 3
)

var (
	errNoProgress = errors.New("the gateway's answers bring the transfer no further")
	errOtherText  = errors.New("the site's config has changed meanwhile")
	errNotWritten = errors.New("the hub cannot write to its data folder")
)

// courier carries out one step for one site.
type courier struct {
	*Rollout
	site, epoch string
	facts       facts
	step        decision
}

func (c courier) run(ctx context.Context) error {
	turns, weight := c.small, int64(1)
	if c.step.bytes > backhaul.PieceBytes {
		turns, weight = c.large, int64(c.step.bytes)
	}
	if err := turns.Acquire(ctx, weight); err != nil {
		return err
	}
	defer turns.Release(weight)
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()

	switch c.step.action {
	case sendFiles:
		return c.sendFiles(ctx)
	case sendKept:
		return c.sendKept(ctx)
	default:
		return c.fetchOwn(ctx)
	}
}

// sendFiles sends all the wanted files, so that the outcome does not depend on what the site has of them by then.
func (c courier) sendFiles(ctx context.Context) error {
	change := backhaul.ConfigChange{Stamp: c.facts.catalog.Stamp, Put: map[string][]byte{}, Drop: c.step.drop}
	for name, v := range c.step.put {
		change.Put[name] = []byte(v.Text)
	}
	return c.send(ctx, change)
}

func (c courier) sendKept(ctx context.Context) error {
	info, text, err := c.copies.read(c.site)
	if err != nil {
		return err
	}
	return c.send(ctx, backhaul.ConfigChange{Replaced: info.Gateway, Kept: text})
}

func (c courier) send(ctx context.Context, change backhaul.ConfigChange) error {
	whole := backhaul.Encode(change)
	digest := backhaul.Digest(whole)
	for offset, setbacks := 0, 0; offset != len(whole); {
		answer, err := c.chain.Ask(ctx, c.site, backhaul.ConfigOrder{Epoch: c.epoch, Piece: backhaul.PieceAt(whole, digest, offset)})
		if err != nil {
			return err
		}
		// A gateway asks for whole pieces, so no site can draw a transfer out byte by byte.
		if answer.Offset < min(offset+backhaul.PieceBytes, len(whole)) || answer.Offset > len(whole) {
			setbacks++
		}
		if setbacks > maxSetbacks {
			return errNoProgress
		}
		offset = answer.Offset
	}
	return nil
}

// fetchOwn keeps only the very text that the report named. A new gateway names none before it has the old one's back.
func (c courier) fetchOwn(ctx context.Context) error {
	report := c.facts.report
	if !c.copies.hasRoom(c.site, report.OwnBytes) {
		return errNoRoom
	}
	var assembly backhaul.Assembly
	for offset := 0; ; {
		order := backhaul.ConfigOrder{Epoch: c.epoch, Fetch: true, Piece: backhaul.Piece{Digest: report.Own, Offset: offset}}
		piece, err := c.chain.Ask(ctx, c.site, order)
		if err != nil {
			return err
		}
		if piece.Digest != report.Own {
			return errOtherText
		}
		next, text, done := assembly.Add(piece, report.OwnBytes)
		if done {
			return c.keep(ctx, text)
		}
		if next < offset+backhaul.PieceBytes {
			return errNoProgress
		}
		offset = next
	}
}

func (c courier) keep(ctx context.Context, text []byte) error {
	before := c.copies.info(c.site)
	err := c.copies.write(ctx, c.site, c.facts.report.Gateway, text)
	switch {
	case err == nil && before.Gateway != "" && before.Gateway != c.facts.report.Gateway:
		c.log.Info("a site's new gateway has the kept config back", "audit", true, "site", c.site)
	case err != nil && ctx.Err() == nil && !errors.Is(err, errNoRoom):
		return fmt.Errorf("%w: %w", errNotWritten, err)
	}
	return err
}

// whyNotStored gives the words for a failure of the hub's own to keep a copy, with no path in them, or "".
func whyNotStored(err error) string {
	for _, cause := range []error{errNoRoom, errNotWritten} {
		if errors.Is(err, cause) {
			return cause.Error() + "."
		}
	}
	return ""
}
