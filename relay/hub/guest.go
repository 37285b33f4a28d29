package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"siterelay/relay/event"
	"siterelay/relay/hub/internal/tracker"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

const (
	// answerTimeout covers a gateway's wait for STUN and TURN servers, and is inside a dashboard's wait for the hub.
	answerTimeout = 6 * time.Second
	// maxRefusalBytes is how much of a site's reason for refusing is passed on.
	maxRefusalBytes = 300
)

// Connect carries a user's WebRTC offer to a site, and gives its answer. The session lasts while the token is valid here.
func (h *Hub) Connect(ctx context.Context, site string, token tokens.Token, address, offer string) (string, error) {
	status, found := h.Status(site)
	scope, allowed := backhaul.GuestScope(token.Scope, site)
	if !found || !allowed {
		return "", ErrNoSite
	}
	if slices.Contains(status.Reasons, event.SiteDuplicate) {
		return "", ErrDuplicate
	}
	if scope.LimitedToGroups() && !status.TakesGroups {
		return "", ErrTooOld
	}
	guest := backhaul.Guest{
		Grant:   h.grantFor(token),
		Actor:   tokens.AtHub(token.Name), // a gateway of the first release takes the name as it comes
		Scope:   scope,
		Address: address,
		SDP:     offer,
		Servers: h.ICEServers(site),
	}
	answer, err := ask[backhaul.Answer](ctx, h, site, guest.Order(), answerTimeout)
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: %w", ErrUnreachable, err)
	case answer.BadOffer:
		return "", fmt.Errorf("%w: %s", ErrBadOffer, tracker.Clip(answer.Error, maxRefusalBytes))
	case answer.SDP == "":
		return "", fmt.Errorf("%w: %s", ErrTurnedAway, tracker.Clip(answer.Error, maxRefusalBytes))
	}
	h.grants.markInUse(site, guest.Grant, token.Hash)
	return answer.SDP, nil
}

// ask sends an order and waits for the answer. That comes on a subject which only this site may write to,
// as a shared inbox would not be.
func ask[Answer any](ctx context.Context, h *Hub, site string, order backhaul.Order, timeout time.Duration) (Answer, error) {
	var none Answer
	conn := h.conn.Load()
	if conn == nil || !conn.IsConnected() {
		return none, errNoNATS
	}
	replies, err := conn.SubscribeSync(h.subjects.Reply(site) + rand.Text())
	if err != nil {
		return none, err
	}
	defer func() { _ = replies.Unsubscribe() }() // after a reply it is gone already
	if err := replies.AutoUnsubscribe(1); err != nil {
		return none, err
	}
	if err := conn.PublishRequest(h.subjects.To(site), replies.Subject, backhaul.Encode(order)); err != nil {
		return none, err
	}

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reply, err := replies.NextMsgWithContext(ctx)
	if errors.Is(err, nats.ErrNoResponders) {
		return none, errors.New("its gateway is not connected")
	}
	if err != nil {
		return none, errors.New("its gateway does not answer")
	}
	answer, err := backhaul.Parse[Answer](reply.Data)
	if err != nil {
		return none, errors.New("its gateway's answer is malformed")
	}
	return answer, nil
}
