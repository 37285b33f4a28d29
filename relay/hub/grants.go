package hub

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
	"time"

	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

// A grant is the epoch of the hub that gave it, a dot, and a token's key. Sites list theirs in every beat,
// so a restarted hub needs no record of them, and a revocation that was lost is sent again.

// vouchInterval is how long a revoked token's sessions outlive it, while the hub can reach their sites.
const vouchInterval = 500 * time.Millisecond

// localKey is for the Unix socket, which has no token to revoke.
const localKey = "local"

// keyOf changes with a token's name and role, so that a session does not outlive either.
func keyOf(token tokens.Token) string {
	if token.Hash == "" {
		return localKey
	}
	sum := sha256.Sum256([]byte(token.Hash + " " + string(token.Role) + " " + token.Name))
	return hex.EncodeToString(sum[:16])
}

func (h *Hub) ownsGrant(grant string) bool {
	epoch, key, _ := strings.Cut(grant, ".")
	r := h.options.Relay
	return len(key) <= sha256.Size && (epoch == r.Head().Epoch ||
		slices.ContainsFunc(r.Lineage(8), func(end event.Cursor) bool { return end.Epoch == epoch }))
}

// grants holds this hub's that are in use, by site.
type grants struct {
	mu     sync.Mutex
	bySite map[string]map[string]*grant
}

type grant struct {
	// hash is the token's. After a restart it has to be found again from the key.
	hash  string
	noted time.Time
	// renewed is cleared each time that the site lists it.
	renewed bool
}

func (g *grants) note(site, name, hash string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.bySite == nil {
		g.bySite = map[string]map[string]*grant{}
	}
	if g.bySite[site] == nil && len(g.bySite) < maxSites {
		g.bySite[site] = map[string]*grant{}
	}
	switch held := g.bySite[site]; {
	case held[name] != nil:
		held[name] = &grant{hash: cmp.Or(hash, held[name].hash), noted: time.Now()}
	case held != nil && len(held) < 2*backhaul.MaxGrants:
		held[name] = &grant{hash: hash, noted: time.Now()}
	}
}

// vouch tells sites which of their guests may stay, and which must go.
func (h *Hub) vouch() {
	g := &h.grants
	g.mu.Lock()
	defer g.mu.Unlock()
	hashes := sync.OnceValue(h.hashesByKey)
	for site, held := range g.bySite {
		orders := map[string][]string{}
		for name, grant := range held {
			_, key, _ := strings.Cut(name, ".")
			if grant.hash == "" && key != localKey {
				grant.hash = hashes()[key]
			}
			token, found, err := h.options.Tokens.Find(grant.hash)
			switch allowed := key == localKey || found && keyOf(token) == key && token.MaySee(site); {
			case time.Since(grant.noted) > backhaul.GrantLease:
				delete(held, name)
			case allowed && !grant.renewed:
				grant.renewed, orders[backhaul.Renew] = true, append(orders[backhaul.Renew], name)
			case !allowed && err == nil: // a doubt revokes nobody, and renews nobody
				delete(held, name)
				orders[backhaul.Revoke] = append(orders[backhaul.Revoke], name)
			}
		}
		for kind, names := range orders {
			h.tell(h.subjects.To(site), backhaul.Order{Type: kind, Grants: names})
		}
		if len(held) == 0 {
			delete(g.bySite, site)
		}
	}
}

func (h *Hub) hashesByKey() map[string]string {
	list, _ := h.options.Tokens.List() // Find gives the same error
	hashes := make(map[string]string, len(list))
	for _, token := range list {
		hashes[keyOf(token)] = token.Hash
	}
	return hashes
}
