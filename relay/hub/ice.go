package hub

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"time"

	"siterelay/relay/internal/backhaul"
)

// ICE is the admin's own STUN and TURN servers.
type ICE struct {
	STUN, TURN []string
	// Secret is coturn's static-auth-secret. It never leaves the hub.
	Secret string
	// TTL is how long a credential can be used to begin a relay.
	TTL time.Duration
}

// ICEServers gives the servers for a connection to a site, with a fresh credential for coturn. It is never nil.
func (h *Hub) ICEServers(site string) []backhaul.ICEServer {
	ice := h.options.ICE
	servers := []backhaul.ICEServer{}
	if len(ice.STUN) > 0 {
		servers = append(servers, backhaul.ICEServer{URLs: ice.STUN})
	}
	if len(ice.TURN) > 0 {
		expiry := h.relay.Now().Add(ice.TTL)
		user := fmt.Sprintf("%d:%s", expiry.Unix(), site)
		servers = append(servers, backhaul.ICEServer{URLs: ice.TURN, Username: user, Credential: turnPassword(ice.Secret, user)})
	}
	return servers
}

// turnPassword is what coturn's use-auth-secret expects.
func turnPassword(secret, user string) string {
	mac := hmac.New(sha1.New, []byte(secret))
	mac.Write([]byte(user))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
