package tokens

import (
	"cmp"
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
	// ErrNameInUse is for an invitation that does not say that it is for a known person's further device.
	ErrNameInUse = errors.New("is already the name of a colleague")
	// ErrOutranked is for a name with rights that whoever asks for it lacks.
	ErrOutranked = errors.New("is the name of someone with wider or longer access than yours: choose another name")
	// ErrClock is for what has an end that the clock cannot be trusted to tell. It works again once the clock is set.
	ErrClock = errors.New("the gateway's clock is behind, so it cannot tell what has expired: set its clock")
	// ErrEnded means that the token of whoever asks ended while they did.
	ErrEnded = errors.New("the token has expired or was revoked")
)

// Store is the tokens of one data folder, with those that the config declares.
// Other processes may change the folder's tokens at any time.
type Store struct {
	dir string

	mu       sync.Mutex
	declared []Token
	// loaded is the file's stat when it was last tried, and broken why that failed, if it did.
	loaded os.FileInfo
	broken error
	// lastGood is what the file last held that could be used. It is nil until then.
	lastGood *contents
	marks    []mark
	// stored is lastGood after the marks, and byHash what works of that and of the config. A nil byHash is out of date.
	stored contents
	byHash map[string]Token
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
		s.declared[i].Name = actor(s.declared[i].Name)
	}
	s.byHash = nil
}

// refresh rereads the file if it changed. The caller holds mu.
func (s *Store) refresh() {
	info, _ := os.Stat(filepath.Join(s.dir, FileName)) // readFile names any error that matters
	// A failure to read may pass with no change to the file.
	if sameVersion(info, s.loaded) && s.byHash != nil && (s.broken == nil || errors.Is(s.broken, ErrDamaged)) {
		return
	}
	s.loaded = info
	// The marks come first, since a writer removes them only after the file has taken them in.
	marks, marksErr := readMarks(s.dir)
	c, err := readFile(s.dir)
	s.broken = cmp.Or(marksErr, err)
	if marksErr == nil && !slices.Equal(marks, s.marks) {
		s.keepMarked()
		s.marks, s.byHash = marks, nil
	}
	if s.broken == nil {
		s.lastGood, s.byHash = &c, nil
	}
	if s.byHash == nil {
		s.stored = cmp.Or(s.lastGood, &contents{}).with(s.marks)
		s.byHash = backed(slices.Concat(s.stored.Tokens, s.declared))
	}
}

// keepMarked makes sure that no token comes back from lastGood because its mark has gone.
func (s *Store) keepMarked() {
	if s.lastGood != nil {
		s.lastGood = new(s.stored.clone())
	}
}

// unknown is the error of a store that has never been able to read its file.
func (s *Store) unknown() error {
	if s.lastGood == nil {
		return s.broken
	}
	return nil
}

// Find gives the token with this Hash, unless it has expired or was revoked.
// An error means that the file has never been read, or the clock is wrong, so a token that is not found may yet be valid.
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
		return Token{}, false, s.unknown()
	}
	if token.tooSoonToJudge(time.Now()) {
		return Token{}, false, ErrClock
	}
	return token, !token.Expired(time.Now()), nil
}

// List gives every stored and declared token, expired ones too.
func (s *Store) List() ([]Token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	all := slices.Concat(s.stored.Tokens, s.declared)
	return slices.DeleteFunc(all, func(t Token) bool { return t.SignedOut }), s.unknown()
}

// Create stores a new token and gives its secret, which cannot be shown again. It replaces an expired one of that name.
func (s *Store) Create(token Token) (secret string, err error) {
	if err := token.CheckNew(); err != nil {
		return "", err
	}
	err = s.change(func(c *contents) error {
		for _, holder := range c.holders(token.Name) {
			if holder.SignedOut {
				continue
			}
			if holder.InvitedBy != "" {
				return fmt.Errorf("%w %q, invited by %q: revoke it first, or choose another name", ErrExists, holder.Name, holder.InvitedBy)
			}
			if holder.Hash != "" {
				return fmt.Errorf("%w %q: revoke it first, or choose another name", ErrExists, holder.Name)
			}
		}
		if s.isDeclared(token.Name) {
			return fmt.Errorf("%w %q, in the config: choose another name", ErrExists, token.Name)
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

// change is the only way to write the file, apart from End.
func (s *Store) change(edit func(*contents) error) error {
	lock, err := lockFile(s.dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	return s.rewrite(edit)
}

// rewrite is for the holder of the file's lock. A damaged file is replaced only by a store that knows what it held.
func (s *Store) rewrite(edit func(*contents) error) error {
	s.reread()
	c, marks, err := s.editable()
	if err != nil {
		return err
	}
	if err := edit(&c); err != nil {
		return err
	}
	c.dropUnneededSignedOut()
	if err := writeFile(s.dir, c); err != nil {
		return err
	}
	defer s.reread()
	return removeMarks(s.dir, marks)
}

// reread does not leave it to a coarse file time to show a change.
func (s *Store) reread() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byHash = nil
	s.refresh()
}

func (s *Store) editable() (contents, []mark, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(s.broken, ErrDamaged) {
		return s.stored.clone(), s.marks, s.unknown()
	}
	return s.stored.clone(), s.marks, s.broken
}

// everyone lists the tokens, and those that invitations would become.
func (c *contents) everyone() []Token {
	all := slices.Clone(c.Tokens)
	for _, invitation := range c.Invitations {
		if !invitation.lapsed() {
			all = append(all, invitation.Token)
		}
	}
	return all
}

// holders lists what has or is offered a name, however that is written, and has not expired.
func (c *contents) holders(name string) []Token {
	key := nameKey(name)
	return slices.DeleteFunc(c.everyone(), func(t Token) bool { return t.Expired(time.Now()) || nameKey(t.Name) != key })
}

func (s *Store) isDeclared(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.declared, func(t Token) bool { return nameKey(t.Name) == nameKey(name) })
}
