package join

// A join takes two connections to the hub's port for sites. Each begins as any NATS connection does: INFO, TLS, CONNECT.
//
//  1. The gateway signs in as User, with the code's secret in hex. The hub answers with an Offer on one line, and hangs up.
//  2. The gateway signs in with the credential that it was offered. Only that spends the code, and ends every other offer for it.
//
// So an offer that is lost on the way costs nothing, and of two gateways that race with one code, one gets in.

// User is a name that no site can have.
const User = "$join"

// OfferVerb begins the line of an Offer, which follows as JSON.
const OfferVerb = "OFFER "

// What an Offer's Refusal can be.
const (
	RefusedWrong   = "wrong"
	RefusedUsed    = "used"
	RefusedExpired = "expired"
	// RefusedFault means that the hub could not store the offer. The code is as good as before.
	RefusedFault = "fault"
)

// Offer is a hub's answer to a code: a credential, or else a Refusal.
type Offer struct {
	Site     string `json:"site,omitempty"`
	Password string `json:"password,omitempty"`
	// Stream is empty for the default.
	Stream  string `json:"stream,omitempty"`
	Refusal string `json:"refusal,omitempty"`
}

// Connect is as much of NATS's CONNECT as a join sends and a hub reads.
type Connect struct {
	User         string `json:"user"`
	Password     string `json:"pass"`
	Verbose      bool   `json:"verbose"`
	Headers      bool   `json:"headers"`
	NoResponders bool   `json:"no_responders"`
	// Protocol 1 asks for a second INFO after the first PONG. nats.go waits for it.
	Protocol int `json:"protocol"`
}

// NotAuthorized is the line with which NATS refuses a user or a password.
const NotAuthorized = "-ERR 'Authorization Violation'\r\n"
