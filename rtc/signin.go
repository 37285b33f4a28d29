package rtc

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/skip2/go-qrcode"

	"siterelay/relay"
	"siterelay/relay/tokens"
	"siterelay/rtc/gate"
	"siterelay/rtc/wire"
)

// The life of a minted token, in seconds.
const (
	defaultMinted = 15 * 60
	maxMinted     = 24 * 60 * 60
)

func (s *Server) addSignInRoutes() {
	s.Handle("POST /v1/invitations", tokens.Admin, s.postInvitation)
	s.Handle("POST /v1/signin", Anyone, s.postSignIn)
	s.Handle("POST /v1/signout", AnyToken, s.postSignOut)
	s.Handle("GET /v1/me", AnyToken, s.getMe)
	s.Handle("POST /v1/tokens", tokens.Admin, s.postToken)
}

// InvitationLink puts the code in the fragment, which reaches no proxy, log or link preview.
func InvitationLink(baseURL, code string) string { return baseURL + "/#invite=" + code }

func (s *Server) postInvitation(w http.ResponseWriter, r *http.Request, caller Caller) error {
	var request struct {
		Name          string `json:"name"`
		Role          string `json:"role"`
		AnotherDevice bool   `json:"another_device"`
	}
	if err := readExactJSON(w, r, &request); err != nil {
		return err
	}
	invitation := tokens.Invitation{
		Token:         tokens.Token{Name: strings.TrimSpace(request.Name), Scope: tokens.Scope{Role: tokens.Role(strings.ToLower(request.Role))}},
		AnotherDevice: request.AnotherDevice, Expires: time.Now().Add(tokens.DefaultInvitation),
	}
	if err := invitation.Check(); err != nil {
		return invalid("%v", err)
	}
	code, err := s.options.Tokens.Invite(caller.Token, &invitation)
	if err != nil {
		return s.tokenRefusal(err)
	}
	base := "" // a page completes it with its own address
	if s.options.URL != nil {
		base = s.options.URL()
	}
	link := InvitationLink(base, code)
	const pixelsPerModule = -8
	picture, err := qrcode.Encode(link, qrcode.Medium, pixelsPerModule)
	if err != nil {
		return err
	}
	guest := invitation.Token
	s.log.Info("invited", "audit", true, "actor", caller.Name, "address", caller.Address, "name", guest.Name, "role", guest.Role,
		"another_device", invitation.AnotherDevice)
	reply := map[string]any{
		"url": link, "qr": "data:image/png;base64," + base64.StdEncoding.EncodeToString(picture), "expires": invitation.Expires.UnixMilli(),
		"name": guest.Name, "role": guest.Role, "another_device": invitation.AnotherDevice,
	}
	if !guest.Expires.IsZero() {
		reply["access_expires"] = guest.Expires.UnixMilli()
	}
	return WriteJSON(w, reply)
}

func (s *Server) postSignIn(w http.ResponseWriter, r *http.Request, caller Caller) error {
	var request struct {
		Invitation string `json:"invitation"`
	}
	if err := ReadJSON(w, r, &request); err != nil {
		return err
	}
	secret, used, err := s.options.Tokens.Redeem(request.Invitation)
	if errors.Is(err, tokens.ErrNoInvitation) {
		return s.signInFailed(r, request.Invitation, err.Error())
	}
	if err != nil {
		return s.tokenRefusal(err)
	}
	gate.Trust(r.Context())
	guest := used.Token
	s.log.Info("signed in", "audit", true, "actor", guest.Name, "address", caller.Address, "role", guest.Role,
		"invited_by", cmp.Or(used.By, tokens.LocalName), "another_device", used.AnotherDevice)
	return WriteJSON(w, map[string]any{"token": secret, "actor": guest.Name, "role": guest.Role})
}

func (s *Server) getMe(w http.ResponseWriter, _ *http.Request, caller Caller) error {
	reply := map[string]any{"name": caller.Name, "role": caller.Role, "site": s.options.Site, "personal": caller.Personal}
	if !caller.Expires.IsZero() {
		reply["expires"] = caller.Expires.UnixMilli()
	}
	return WriteJSON(w, reply)
}

// postSignOut leaves the token's connections to watchTokens, which closes them as it does after a revocation.
func (s *Server) postSignOut(w http.ResponseWriter, _ *http.Request, caller Caller) error {
	ended, err := s.options.Tokens.SignOut(caller.Token)
	if err != nil {
		return s.tokenRefusal(err)
	}
	if ended {
		s.log.Info("signed out", "audit", true, "actor", caller.Name, "address", caller.Address)
	}
	return WriteJSON(w, map[string]bool{"ended": ended})
}

func (s *Server) postToken(w http.ResponseWriter, r *http.Request, caller Caller) error {
	request := struct {
		Name      string      `json:"name"`
		Role      tokens.Role `json:"role"`
		ExpiresIn int64       `json:"expires_in"`
	}{caller.Name, tokens.Viewer, defaultMinted}
	if err := readExactJSON(w, r, &request); err != nil {
		return err
	}
	switch {
	case request.Role != tokens.Viewer:
		return invalid("a short-lived token is always a viewer's")
	case request.ExpiresIn < 1 || request.ExpiresIn > maxMinted:
		return invalid("expires_in must be 1 to %d seconds", maxMinted)
	}
	secret, token, err := s.options.Tokens.Mint(caller.Token, request.Name, time.Duration(request.ExpiresIn)*time.Second)
	if errors.Is(err, tokens.ErrTooMany) || errors.Is(err, tokens.ErrOutranked) {
		return s.tokenRefusal(err)
	}
	if err != nil {
		return invalid("%v", err)
	}
	// A line for every page view would wear the card that the log is on.
	s.log.Debug("minted a token", "audit", true, "actor", caller.Name, "address", caller.Address, "name", token.Name)
	return WriteJSON(w, map[string]any{"token": secret, "expires": token.Expires.UnixMilli()})
}

// tokenRefusal keeps the data folder's path from callers, some of whom have not signed in.
func (s *Server) tokenRefusal(err error) error {
	switch {
	case errors.Is(err, tokens.ErrExists):
		return Refuse(http.StatusConflict, relay.Conflict, "%v", err)
	case errors.Is(err, tokens.ErrNameInUse):
		return Refuse(http.StatusConflict, "name_in_use", "%v", err)
	case errors.Is(err, tokens.ErrOutranked):
		return Refuse(http.StatusForbidden, relay.Forbidden, "%v", err)
	case errors.Is(err, tokens.ErrClock):
		return Refuse(http.StatusServiceUnavailable, "unavailable", "%v", err)
	case errors.Is(err, tokens.ErrEnded):
		return Refuse(http.StatusUnauthorized, "unauthorized", "%v", err)
	case errors.Is(err, tokens.ErrTooMany):
		return Refuse(http.StatusTooManyRequests, wire.RateLimited, "%v", err)
	}
	s.log.Error("tokens cannot be stored", "error", err)
	return Refuse(http.StatusServiceUnavailable, "unavailable", "the gateway cannot store its tokens now: try again later")
}
