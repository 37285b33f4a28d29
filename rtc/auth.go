package rtc

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"siterelay/relay"
	"siterelay/relay/tokens"
	"siterelay/rtc/gate"
	"siterelay/rtc/wire"
)

// Caller is who made a request.
type Caller struct {
	tokens.Token
	// Address is where from, for the log.
	Address string
}

type localKey struct{}

// Local serves the Unix socket in the data folder. Whoever can open it could make themselves an admin token,
// so they need none.
func (s *Server) Local() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), localKey{}, true)))
	})
}

func (s *Server) authorize(r *http.Request, role tokens.Role) (Caller, error) {
	if role == Anyone {
		return Caller{Address: remoteHost(r)}, nil
	}
	caller, err := s.authenticate(r)
	if err == nil && role != AnyToken && !caller.Role.Includes(role) {
		err = Refuse(http.StatusForbidden, relay.Forbidden, "this takes the %s role, and the token's is %s", role, caller.Role)
	}
	return caller, err
}

func (s *Server) authenticate(r *http.Request) (Caller, error) {
	if r.Context().Value(localKey{}) != nil {
		return Caller{Token: tokens.Local(), Address: "local"}, nil
	}
	secret := bearer(r)
	if secret == "" {
		return Caller{}, Refuse(http.StatusUnauthorized, "unauthorized", "send a token as Authorization: Bearer TOKEN")
	}
	token, found, err := s.options.Tokens.Find(tokens.Hash(secret))
	switch {
	case found && s.options.Hub == nil && !token.MaySee(s.options.Site):
		return Caller{}, Refuse(http.StatusForbidden, relay.Forbidden, "the token is limited to other sites than this one")
	case found:
		gate.Trust(r.Context())
		return Caller{Token: token, Address: remoteHost(r)}, nil
	case errors.Is(err, tokens.ErrClock):
		return Caller{}, s.tokenRefusal(err)
	case err != nil:
		// Not 401, on which a wall display would sign itself out.
		return Caller{}, Refuse(http.StatusServiceUnavailable, "unavailable", "the gateway cannot read its tokens")
	}
	return Caller{}, s.signInFailed(r, secret, "the token is unknown, expired or revoked")
}

func bearer(r *http.Request) string {
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	for protocol := range strings.SplitSeq(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if secret, found := strings.CutPrefix(strings.TrimSpace(protocol), wire.BearerSubprotocol); found {
			return secret
		}
	}
	return ""
}

func remoteHost(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}

// reachedAt is our own address that a request came to, or none for the Unix socket.
func reachedAt(r *http.Request) netip.Addr {
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok {
		return local.AddrPort().Addr().Unmap()
	}
	return netip.Addr{}
}

// signInFailed gives the refusal of a wrong secret. Only wrong ones are ever slowed, so nobody can lock another out.
func (s *Server) signInFailed(r *http.Request, secret, message string) error {
	address := remoteHost(r)
	repeat, allowed := s.failures.note(address, tokens.Hash(secret))
	if !allowed {
		time.Sleep(guessDelay)
		message += "; there have been too many failed sign-ins from this address, so they are slowed down"
	}
	if !repeat {
		s.failures.log.Do(func() { s.log.Warn("sign-in failed", "audit", true, "address", address) })
	}
	return Refuse(http.StatusUnauthorized, "unauthorized", "%s", message)
}

const (
	guessBurst       = 20
	maxGuessers      = 4096
	guessesPerSecond = 1
	guessDelay       = 100 * time.Millisecond
)

// failedSignIns counts different wrong secrets by address. A revoked dashboard that repeats one is no guesser.
type failedSignIns struct {
	mu        sync.Mutex
	byAddress map[string]*guesser
	log       rate.Sometimes
}

type guesser struct {
	limiter *rate.Limiter
	last    string
}

func (f *failedSignIns) note(address, hash string) (repeat, allowed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byAddress == nil {
		f.log.First, f.log.Interval = guessBurst, 10*time.Second
	}
	g := f.byAddress[address]
	if g == nil {
		if f.byAddress == nil || len(f.byAddress) >= maxGuessers {
			f.byAddress = map[string]*guesser{}
		}
		g = &guesser{limiter: rate.NewLimiter(guessesPerSecond, guessBurst)}
		f.byAddress[address] = g
	}
	repeat, g.last = g.last == hash, hash
	return repeat, repeat || g.limiter.Allow()
}
