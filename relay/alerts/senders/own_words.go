package senders

import (
	"errors"

	"siterelay/relay/alerts/internal/attempt"
	"siterelay/relay/alerts/internal/web"
)

// InOwnWords gives a failure without any text that the receiver chose.
func InOwnWords(err error) error {
	known, isKnown := errors.AsType[*attempt.Error](err)
	switch {
	case !isKnown:
		return errors.New(web.NoReplyInOwnWords(err))
	case known.OwnWords == "":
		return known
	}
	return &attempt.Error{Kind: known.Kind, RetryAfter: known.RetryAfter, Err: errors.New(known.OwnWords)}
}

// quoting is a failure whose text is ours, and then the server's.
func quoting(kind attempt.Kind, own, separator, quoted string) error {
	return &attempt.Error{Kind: kind, Err: errors.New(own + separator + quoted), OwnWords: own}
}
