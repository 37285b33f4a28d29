package tokens

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// maxTokens bounds the file, which is read whole whenever it changes.
const maxTokens = 10_000

// Errors of Create and Revoke.
var (
	ErrExists   = errors.New("there is already a token named")
	ErrNotFound = errors.New("there is no token named")
)

// Store is the tokens of one data folder, with those that the config declares.
// Other processes may change the folder's tokens at any time.
type Store struct {
	dir string

	mu       sync.Mutex
	declared []Token
	// loaded is the file as it was last read. Each write replaces the file, so a stat tells whether it changed.
	loaded os.FileInfo
	stored []Token
	byHash map[string]Token
	broken error
}

// Open touches no file: the folder is made with the first token.
func Open(dir string) *Store { return &Store{dir: dir} }

// Declare replaces the tokens that come from the config.
func (s *Store) Declare(tokens []Token) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.declared = slices.Clone(tokens)
	for i := range s.declared {
		s.declared[i].Declared = true
	}
	s.byHash = nil
}

// refresh rereads the file if it changed. An unreadable file admits nobody from it. The caller holds mu.
func (s *Store) refresh() {
	info, _ := os.Stat(filepath.Join(s.dir, fileName)) // readFile names any error that matters
	same := info == nil && s.loaded == nil || info != nil && s.loaded != nil &&
		os.SameFile(info, s.loaded) && info.ModTime().Equal(s.loaded.ModTime()) && info.Size() == s.loaded.Size()
	if same && s.byHash != nil && s.broken == nil {
		return
	}
	c, err := readFile(s.dir)
	s.loaded, s.stored, s.broken = info, c.Tokens, err
	s.byHash = map[string]Token{}
	for _, token := range slices.Concat(s.stored, s.declared) {
		s.byHash[token.Hash] = token
	}
}

// Find gives the token with this Hash, unless it has expired or was revoked.
// An error means that the file could not be read, so a token that is not found may yet be valid.
func (s *Store) Find(hash string) (token Token, found bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	if token, found = s.byHash[hash]; !found {
		return Token{}, false, s.broken
	}
	return token, !token.Expired(time.Now()), nil
}

// List gives every token, expired ones too.
func (s *Store) List() ([]Token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return slices.Concat(s.stored, s.declared), s.broken
}

// Create stores a new token and gives its secret, which cannot be shown again. It replaces an expired one of that name.
func (s *Store) Create(token Token) (secret string, err error) {
	if err := token.Check(); err != nil {
		return "", err
	}
	secret = NewSecret()
	token.Hash, token.Created, token.Declared = Hash(secret), time.Now().Truncate(time.Second), false
	named := func(t Token) bool { return t.Name == token.Name }
	err = changeFile(s.dir, func(c *contents) error {
		c.Tokens = slices.DeleteFunc(c.Tokens, func(t Token) bool { return named(t) && t.Expired(time.Now()) })
		if slices.ContainsFunc(c.Tokens, named) || s.isDeclared(token.Name) {
			return fmt.Errorf("%w %q: revoke it first, or choose another name", ErrExists, token.Name)
		}
		if len(c.Tokens) >= maxTokens {
			return fmt.Errorf("there are already %d tokens: revoke some", maxTokens)
		}
		c.Tokens = append(c.Tokens, token)
		return nil
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// Revoke ends every stored token of that name.
func (s *Store) Revoke(name string) error {
	return changeFile(s.dir, func(c *contents) error {
		before := len(c.Tokens)
		c.Tokens = slices.DeleteFunc(c.Tokens, func(t Token) bool { return t.Name == name })
		switch {
		case len(c.Tokens) < before:
			return nil
		case s.isDeclared(name):
			return fmt.Errorf("the token %q is declared in the config: take it out there and reload", name)
		}
		return fmt.Errorf("%w %q", ErrNotFound, name)
	})
}

func (s *Store) isDeclared(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.declared, func(t Token) bool { return t.Name == name })
}
