package settings

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"

	"siterelay/config"
	"siterelay/config/edit"
	"siterelay/rtc/api"
)

// revisions names the states of entries. That of an entry with no secret is a plain digest, and outlasts a restart.
// Secrets are mixed in under a key that only this process has, along with a number that is new each time one is written.
// So a revision cannot confirm a guess at a secret, even by storing the guess.
type revisions struct {
	mu     sync.Mutex
	key    string
	writes int
	// lastWrite has the value of writes when a request last gave an entry a secret.
	lastWrite map[config.EntryID]int
}

func (r *revisions) of(e entry, hasSecrets bool) string {
	key := ""
	if hasSecrets {
		key = r.keyFor(e.id)
	}
	digest := hmac.New(sha256.New, []byte(key))
	fmt.Fprintf(digest, "%q %v %t %s", e.id, e.place, e.keys != nil, edit.Table("", e.keys))
	return hex.EncodeToString(digest.Sum(nil)[:12])
}

func (r *revisions) keyFor(id config.EntryID) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.key == "" {
		r.key = rand.Text()
	}
	return fmt.Sprint(r.key, r.lastWrite[id])
}

func (r *revisions) noteSecretWritten(id config.EntryID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lastWrite == nil {
		r.lastWrite = map[config.EntryID]int{}
	}
	r.writes++
	r.lastWrite[id] = r.writes
}

func (r *revisions) forget(id config.EntryID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.lastWrite, id)
}

func checkCondition(expected api.Condition, e entry, revision string) error {
	exists := e.keys != nil
	switch {
	case expected.Holds(revision, exists):
		return nil
	case expected.Excludes(revision, exists):
		return api.Changed("%s exists already", e)
	case !exists:
		return api.Changed("%s has been removed since you read it", e)
	}
	return api.Changed("%s has changed since you read it; read it again, and repeat your change", e)
}
