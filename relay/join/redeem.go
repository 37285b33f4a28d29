package join

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"siterelay/devices"
	"siterelay/relay/natsconn"
)

// Why a hub does not take a code.
var (
	ErrWrong   = errors.New("the join code is wrong: the hub does not know it, as when a newer one was made or the site was removed")
	ErrUsed    = errors.New(`the join code has already been used: "siterelay sites add NAME --replace" on the hub gives a new one`)
	ErrExpired = errors.New(`the join code has expired: "siterelay sites add NAME" on the hub gives a new one`)
)

// Why a code could not be shown to its hub. It is as good as before.
var (
	ErrUnreachable = errors.New("cannot reach the hub")
	ErrOtherHub    = errors.New("the server there has another certificate than the hub that made the code, so it was not shown the code. " +
		"Check where that address leads; if the hub was set up afresh, get a new code from it")
)

var errHubFault = errors.New("the hub cannot store the site's credential, and its log says why; the code is still good")

// Credential is what a gateway keeps, to be let in from then on. Password is a secret.
type Credential struct {
	// Site is also the NATS user.
	Site string `json:"site"`
	// URL has the one address of the code at which the hub answered.
	URL string `json:"url"`
	// Pin is as in natsconn.Access.
	Pin      string `json:"pin"`
	Password string `json:"password"`
	// Stream is empty for the default.
	Stream string `json:"stream,omitempty"`
}

// Access gives the way in for an uplink.
func (c Credential) Access() natsconn.Access {
	return natsconn.Access{URL: c.URL, Stream: c.Stream, User: c.Site, Password: c.Password, Pin: c.Pin}
}

// Redeem spends a code. After an error the code is not spent by this call.
// So the caller should make sure first that it can store the result.
func Redeem(ctx context.Context, code Code) (Credential, error) {
	hub, err := dialFirst(ctx, code)
	if err != nil {
		return Credential{}, err
	}
	line, err := hub.signIn(ctx, User, hex.EncodeToString(code.Secret[:]))
	if err != nil {
		return Credential{}, fmt.Errorf("%w: %s did not answer, and the code is still good: %w", ErrUnreachable, hub.address, err)
	}
	offer, err := parseOffer(line)
	if err != nil {
		return Credential{}, err
	}
	if err := accept(ctx, hub.address, code, offer); err != nil {
		return Credential{}, err
	}
	return Credential{Site: offer.Site, URL: "tls://" + hub.address, Pin: code.Pin.Hex(), Password: offer.Password, Stream: offer.Stream}, nil
}

// accept signs in with an offer, which spends the code.
func accept(ctx context.Context, address string, code Code, offer Offer) error {
	hub, err := dial(ctx, address, code.Pin)
	if err != nil {
		return fmt.Errorf("%w: %s: %w", ErrUnreachable, address, err)
	}
	// With no answer the code may be spent, so the credential must be kept. If it is not, the gateway's first connection spends it.
	line, _ := hub.signIn(ctx, offer.Site, offer.Password)
	switch {
	case line == NotAuthorized:
		return ErrUsed
	case strings.HasPrefix(line, "-ERR"):
		return errHubFault
	}
	return nil
}

func parseOffer(line string) (Offer, error) {
	if line == NotAuthorized {
		return Offer{}, errors.New("the hub has moved to an outside NATS server, which takes no join codes")
	}
	var offer Offer
	text, isOffer := strings.CutPrefix(line, OfferVerb)
	if !isOffer || json.Unmarshal([]byte(text), &offer) != nil {
		return Offer{}, errors.New("the hub's answer cannot be read")
	}
	switch offer.Refusal {
	case "":
	case RefusedWrong:
		return Offer{}, ErrWrong
	case RefusedUsed:
		return Offer{}, ErrUsed
	case RefusedExpired:
		return Offer{}, ErrExpired
	default:
		return Offer{}, errHubFault
	}
	if CheckSiteName(offer.Site) != nil || offer.Password == "" {
		return Offer{}, errors.New("the hub's answer holds no credential")
	}
	return offer, nil
}

// CheckSiteName says why a site cannot have a name, if it cannot.
func CheckSiteName(name string) error {
	if !devices.ValidID(name) || strings.Contains(name, ".") {
		return fmt.Errorf(`%.80q cannot be a site's name, which is 1 to 64 letters, digits, "_" or "-", starts with a letter or digit, and is not "site"`, name)
	}
	return nil
}
