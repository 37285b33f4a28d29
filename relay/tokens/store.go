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

// What a Store refuses. Any other error is about its file.
var (
	ErrTooMany  = errors.New("there are too many")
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
	stored contents
	byHash map[string]Token
	broken error
	minted map[string]minted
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
	s.loaded = info
	s.stored, s.broken = readFile(s.dir)
	s.byHash = map[string]Token{}
	for _, token := range slices.Concat(s.stored.Tokens, s.declared) {
		s.byHash[token.Hash] = token
	}
}

// Find gives the token with this Hash, unless it has expired or was revoked.
// An error means that the file could not be read, so a token that is not found may yet be valid.
func (s *Store) Find(hash string) (token Token, found bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	if short, ok := s.minted[hash]; ok {
		return s.findMinted(short)
	}
	return s.findLasting(hash)
}

func (s *Store) findLasting(hash string) (Token, bool, error) {
	token, found := s.byHash[hash]
	if !found {
		return Token{}, false, s.broken
	}
	return token, !token.Expired(time.Now()), nil
}

// List gives every stored and declared token, expired ones too.
func (s *Store) List() ([]Token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return slices.Concat(s.stored.Tokens, s.declared), s.broken
}

// Create stores a new token and gives its secret, which cannot be shown again. It replaces an expired one of that name.
func (s *Store) Create(token Token) (secret string, err error) {
	if err := token.Check(); err != nil {
		return "", err
	}
	named := func(t Token) bool { return t.Name == token.Name }
	err = s.change(func(c *contents) error {
		live := func(t Token) bool { return named(t) && !t.Expired(time.Now()) }
		if slices.ContainsFunc(c.Tokens, live) || s.isDeclared(token.Name) {
			return fmt.Errorf("%w %q: revoke it first, or choose another name", ErrExists, token.Name)
		}
		secret, err = c.add(&token)
		return err
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// add gives a token its secret, and drops the expired ones of its name.
func (c *contents) add(token *Token) (secret string, err error) {
	c.Tokens = slices.DeleteFunc(c.Tokens, func(t Token) bool { return t.Name == token.Name && t.Expired(time.Now()) })
	if len(c.Tokens) >= maxTokens {
		return "", fmt.Errorf("%w tokens (%d): revoke some", ErrTooMany, maxTokens)
	}
	secret = NewSecret()
	token.Hash, token.Created, token.Declared = Hash(secret), time.Now().Truncate(time.Second), false
	c.Tokens = append(c.Tokens, *token)
	return secret, nil
}

// change writes the file, and does not leave it to a coarse file time to show that.
func (s *Store) change(edit func(*contents) error) error {
	err := changeFile(s.dir, edit)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byHash = nil
	return err
}

// Revoke ends every stored token of that name, what those minted, and the open invitations for or from that name.
func (s *Store) Revoke(name string) error {
	err := s.change(func(c *contents) error {
		before := len(c.Tokens) + len(c.Invitations)
		c.Invitations = slices.DeleteFunc(c.Invitations, func(i Invitation) bool { return i.Token.Name == name || i.By == name })
		c.Tokens = slices.DeleteFunc(c.Tokens, func(t Token) bool { return t.Name == name })
		if len(c.Tokens)+len(c.Invitations) == before {
			return fmt.Errorf("%w %q", ErrNotFound, name)
		}
		return nil
	})
	if (err == nil || errors.Is(err, ErrNotFound)) && s.isDeclared(name) {
		return fmt.Errorf("the token %q is declared in the config: take it out there and reload", name)
	}
	return err
}

func (s *Store) isDeclared(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.declared, func(t Token) bool { return t.Name == name })
}
