package rtc

import (
	"cmp"
	"errors"
	"net/http"

	"siterelay/relay/commands"
	"siterelay/relay/tokens"
	"siterelay/rtc/api"
	"siterelay/rtc/gate"
	"siterelay/rtc/wire"
)

func (s *Server) postSignIn(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	var request struct {
		Invitation string `json:"invitation"`
		// Check only asks whom the invitation is for, so that a page can ask before it replaces whoever is signed in.
		Check bool `json:"check"`
	}
	if err := api.ReadJSON(w, r, &request); err != nil {
		return err
	}
	if request.Check {
		invitation, err := s.options.Tokens.FindInvitation(request.Invitation)
		if err != nil {
			return s.invitationRefusal(caller, request.Invitation, err)
		}
		return api.WriteJSON(w, map[string]any{"actor": invitation.Token.Name, "role": invitation.Token.Role})
	}
	secret, used, err := s.options.Tokens.Redeem(request.Invitation)
	if err != nil {
		return s.invitationRefusal(caller, request.Invitation, err)
	}
	gate.Trust(r.Context())
	guest := used.Token
	invitedBy := cmp.Or(used.By, tokens.LocalName)
	if guest.IsCompanyPerson() {
		invitedBy = "oidc"
	}
	s.log.Info("signed in", "audit", true, "actor", guest.Name, "address", caller.Address, "role", guest.Role,
		"invited_by", invitedBy, "another_device", used.AnotherDevice)
	return api.WriteJSON(w, map[string]any{"token": secret, "actor": guest.Name, "role": guest.Role})
}

// postSignOut leaves the token's connections to watchTokens, which closes them as it does after a revocation.
func (s *Server) postSignOut(w http.ResponseWriter, _ *http.Request, caller api.Caller) error {
	ended, err := s.options.Tokens.SignOut(caller.Token)
	if err != nil {
		return s.tokenRefusal(err)
	}
	if ended {
		s.log.Info("signed out", "audit", true, "actor", caller.Name, "address", caller.Address)
	}
	return api.WriteJSON(w, map[string]bool{"ended": ended})
}

func (s *Server) getMe(w http.ResponseWriter, _ *http.Request, caller api.Caller) error {
	reply := map[string]any{
		"name":     caller.Name,
		"role":     caller.Role,
		"site":     s.options.Site,
		"personal": caller.Token.Personal,
	}
	if expires := caller.Token.Expires; !expires.IsZero() {
		reply["expires"] = expires.UnixMilli()
	}
	if caller.LimitedToGroups() {
		reply["groups"] = caller.Groups
	}
	if len(caller.Devices) > 0 {
		reply["devices"] = caller.Devices
	}
	return api.WriteJSON(w, reply)
}

// invitationRefusal counts a wrong code as a failed sign-in.
func (s *Server) invitationRefusal(caller api.Caller, code string, err error) error {
	if errors.Is(err, tokens.ErrNoInvitation) {
		return s.failedSignIns.refuse(caller.Address, code, err.Error())
	}
	return s.tokenRefusal(err)
}

// tokenRefusal words an error of the token store for the client. An error about the file is only logged,
// since it names the data folder, and some callers have not signed in.
func (s *Server) tokenRefusal(err error) error {
	switch {
	case errors.Is(err, tokens.ErrExists):
		return api.Refuse(http.StatusConflict, commands.Conflict, "%v", err)
	case errors.Is(err, tokens.ErrNameInUse):
		return api.Refuse(http.StatusConflict, "name_in_use", "%v", err)
	case errors.Is(err, tokens.ErrOutranked), errors.Is(err, tokens.ErrWider):
		return api.Forbidden("%v", err)
	case errors.Is(err, tokens.ErrClock):
		return api.Unavailable("%v", err)
	case errors.Is(err, tokens.ErrEnded):
		return api.Unauthorized("%v", err)
	case errors.Is(err, tokens.ErrTooMany):
		return api.Refuse(http.StatusTooManyRequests, wire.RateLimited, "%v", err)
	}
	s.log.Error("tokens cannot be stored", "error", err)
	return api.Unavailable("the gateway cannot store its tokens now: try again later")
}
