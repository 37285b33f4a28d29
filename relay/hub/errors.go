package hub

import "errors"

// Why a site cannot be opened or forgotten.
var (
	ErrNoSite      = errors.New("there is no such site")
	ErrSpeaking    = errors.New("the site is not silent, so it would come back: stop its gateway first")
	ErrNotJoined   = errors.New(`the site has not joined yet: "siterelay sites remove" ends its code, and drops it`)
	ErrDuplicate   = errors.New("two gateways use this site's name")
	ErrTooOld      = errors.New("the site's gateway is too old to keep a sign-in to its groups: ask for it to be upgraded")
	ErrUnreachable = errors.New("the site cannot be reached")
	ErrTurnedAway  = errors.New("the site turned the connection away")
	ErrBadOffer    = errors.New("the site refused the offer")
)

var errNoNATS = errors.New("the hub cannot reach its NATS server")
