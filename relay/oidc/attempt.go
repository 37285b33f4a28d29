package oidc

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// AttemptTime is how long a person may take at the provider.
	AttemptTime = 15 * time.Minute
	// maxSpent bounds the finished attempts that are remembered. Beyond it, the provider alone refuses a code's second use.
	maxSpent = 10_000
)

// attempt is one trip of a browser to the provider and back.
type attempt struct {
	state, nonce, verifier string
	redirectURL            string
	ends                   time.Time
}

// attempts keeps nothing of one that has only begun: its state is signed, and its nonce and PKCE verifier are derived from that.
// So any number of strangers can begin, and cost nobody their turn.
type attempts struct {
	mu sync.Mutex
	// key is made at the first use, and ends with the process.
	key []byte
	// spent says, by state, when each attempt that has come back would have ended.
	spent map[string]time.Time
}

func (a *attempts) begin(provider string, browser Browser) attempt {
	return a.derive(provider, browser, rand.Text(), time.Now().Add(AttemptTime).Unix())
}

// resume gives the attempt of a state, if this browser began it here and it has not ended.
func (a *attempts) resume(provider string, browser Browser, state string) (attempt, bool) {
	id, rest, _ := strings.Cut(state, ".")
	endsText, _, _ := strings.Cut(rest, ".")
	ends, _ := strconv.ParseInt(endsText, 10, 64) // What is no number gives another state.
	expected := a.derive(provider, browser, id, ends)
	return expected, browser.Secret != "" && hmac.Equal([]byte(state), []byte(expected.state)) && time.Now().Before(expected.ends)
}

func (a *attempts) derive(provider string, browser Browser, id string, ends int64) attempt {
	sign := func(purpose string) string {
		mac := hmac.New(sha256.New, a.signingKey())
		mac.Write(fmt.Appendf(nil, "%q%q%q%q%q%d", purpose, provider, browser.Secret, browser.BaseURL, id, ends))
		return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
	}
	return attempt{
		state:       fmt.Sprintf("%s.%d.%s", id, ends, sign("state")),
		nonce:       sign("nonce"),
		verifier:    sign("verifier"),
		redirectURL: browser.BaseURL + CallbackPath,
		ends:        time.Unix(ends, 0),
	}
}

func (a *attempts) signingKey() []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.key == nil {
		a.key = []byte(rand.Text() + rand.Text())
	}
	return a.key
}

// spend reports false for an attempt that has come back before.
func (a *attempts) spend(returned attempt) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, spent := a.spent[returned.state]; spent {
		return false
	}
	now := time.Now()
	maps.DeleteFunc(a.spent, func(_ string, ends time.Time) bool { return now.After(ends) })
	if a.spent == nil || len(a.spent) >= maxSpent {
		a.spent = map[string]time.Time{}
	}
	a.spent[returned.state] = returned.ends
	return true
}

func (a *attempts) forget(failed attempt) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.spent, failed.state)
}
