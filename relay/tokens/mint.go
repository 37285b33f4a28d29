package tokens

import (
	"fmt"
	"maps"
	"time"
)

// maxMinted bounds the memory that short-lived tokens take.
const maxMinted = 20_000

// minted is a short-lived viewer token. It lives in memory alone, because a backend may mint one for every page view.
type minted struct {
	Token
	// minter is the Hash of the token that it depends on, or empty for none.
	minter string
}

// Mint makes a viewer token that sees what the minter sees. It ends after lifetime, with the minter's token,
// or with this process, whichever comes first.
func (s *Store) Mint(minter Token, name string, lifetime time.Duration) (secret string, token Token, err error) {
	now := time.Now()
	secret = NewSecret()
	token = Token{Name: name, Role: Viewer, Hash: Hash(secret), Sites: minter.Sites, Created: now, Expires: now.Add(lifetime)}
	if err := token.Check(); err != nil {
		return "", Token{}, err
	}
	if minter.Expired(token.Expires) {
		token.Expires = minter.Expires
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.minted == nil {
		s.minted = map[string]minted{}
	}
	if len(s.minted) >= maxMinted {
		s.refresh()
		maps.DeleteFunc(s.minted, func(_ string, m minted) bool {
			_, live, err := s.findMinted(m)
			return !live && err == nil
		})
	}
	if len(s.minted) >= maxMinted {
		return "", Token{}, fmt.Errorf("%w short-lived tokens (%d): reuse them, or ask for shorter ones", ErrTooMany, maxMinted)
	}
	s.minted[token.Hash] = minted{token, minter.Hash}
	return secret, token, nil
}

func (s *Store) findMinted(m minted) (Token, bool, error) {
	if m.Expired(time.Now()) {
		return Token{}, false, nil
	}
	if m.minter != "" {
		minter, found, err := s.findLasting(m.minter)
		if !found || minter.Role != Admin {
			return Token{}, false, err
		}
		m.Sites = minter.Sites
	}
	return m.Token, true, nil
}
