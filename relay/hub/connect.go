package hub

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

// Why a site cannot be opened or forgotten.
var (
	ErrNoSite      = errors.New("there is no such site")
	ErrSpeaking    = errors.New("the site is not silent, so it would come back: stop its gateway first")
	ErrDuplicate   = errors.New("two gateways use this site's name")
	ErrUnreachable = errors.New("the site cannot be reached")
	ErrTurnedAway  = errors.New("the site turned the connection away")
	ErrBadOffer    = errors.New("the site refused the offer")
)

var errNoNATS = errors.New("the hub cannot reach its NATS server")

// ICE is the admin's own STUN and TURN servers.
type ICE struct {
	STUN, TURN []string
	// Secret is coturn's static-auth-secret. It never leaves the hub.
	Secret string
	// TTL is how long a credential can be used to begin a relay.
	TTL time.Duration
}

// ICEServer is in the shape that a browser takes.
type ICEServer = backhaul.ICEServer

// ICEServers gives the servers for a connection to a site, with a fresh credential for coturn.
func (h *Hub) ICEServers(site string) []ICEServer {
	ice, servers := h.options.ICE, []ICEServer{}
	if len(ice.STUN) > 0 {
		servers = append(servers, ICEServer{URLs: ice.STUN})
	}
	if len(ice.TURN) > 0 {
		user := strconv.FormatInt(h.options.Relay.Now().Add(ice.TTL).Unix(), 10) + ":" + site
		mac := hmac.New(sha1.New, []byte(ice.Secret))
		mac.Write([]byte(user))
		servers = append(servers, ICEServer{URLs: ice.TURN, Username: user, Credential: base64.StdEncoding.EncodeToString(mac.Sum(nil))})
	}
	return servers
}

// answerTimeout covers a gateway's wait for STUN and TURN servers, and is inside a dashboard's wait for the hub.
const answerTimeout = 6 * time.Second

// Connect carries an offer to a site and gives its answer. The session lasts while the token is valid here.
func (h *Hub) Connect(ctx context.Context, site string, token tokens.Token, address, offer string) (string, error) {
	status, found := h.Status(site)
	switch {
	case !found || !token.MaySee(site):
		return "", ErrNoSite
	case slices.Contains(status.Reasons, reasonDuplicate):
		return "", ErrDuplicate
	}
	// The name is marked here too, since an older gateway takes it as it comes.
	guest := backhaul.Guest{
		Grant: h.options.Relay.Head().Epoch + "." + keyOf(token), Actor: tokens.AtHub(token.Name), Role: token.Role,
		Address: address, SDP: offer, Servers: h.ICEServers(site),
	}
	answer, err := h.ask(ctx, site, backhaul.Order{Type: backhaul.Connect, Guest: &guest})
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: %w", ErrUnreachable, err)
	case answer.BadOffer:
		return "", fmt.Errorf("%w: %s", ErrBadOffer, clip(answer.Error, 300))
	case answer.SDP == "":
		return "", fmt.Errorf("%w: %s", ErrTurnedAway, clip(answer.Error, 300))
	}
	h.grants.note(site, guest.Grant, token.Hash)
	return answer.SDP, nil
}

// ask takes the reply on a subject that only this site may write to, which a shared inbox would not be.
func (h *Hub) ask(ctx context.Context, site string, order backhaul.Order) (answer backhaul.Answer, err error) {
	conn := h.conn.Load()
	if conn == nil || !conn.IsConnected() {
		return answer, errNoNATS
	}
	replies, err := conn.SubscribeSync(h.subjects.Reply(site) + rand.Text())
	if err != nil {
		return answer, err
	}
	defer func() { _ = replies.Unsubscribe() }() // it is gone already after one reply
	if err := errors.Join(replies.AutoUnsubscribe(1), conn.PublishRequest(h.subjects.To(site), replies.Subject, backhaul.Encode(order))); err != nil {
		return answer, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	switch reply, err := replies.NextMsgWithContext(ctx); {
	case errors.Is(err, nats.ErrNoResponders):
		return answer, errors.New("its gateway is not connected")
	case err != nil:
		return answer, errors.New("its gateway does not answer")
	case !backhaul.Decode(reply.Data, &answer):
		return answer, errors.New("its gateway's answer is malformed")
	}
	return answer, nil
}
