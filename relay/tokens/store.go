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

// What a Store refuses. Any other error is about its file.
var (
	ErrTooMany  = errors.New("there are too many")
	ErrExists   = errors.New("there is already a token named")
	ErrNotFound = errors.New("there is no token named")
	// ErrNameInUse is for an invitation that does not say that it is for a known person's further device.
	ErrNameInUse = errors.New("is already the name of a colleague")
	// ErrOutranked is for a name with rights that whoever asks for it lacks.
	ErrOutranked = errors.New("is the name of someone with wider or longer access than yours: choose another name")
	// ErrClock is for a token or invitation that expires, while the clock is too far behind to tell whether it has.
	ErrClock = errors.New("the gateway's clock is behind, so it cannot tell what has expired: set its clock")
	// ErrEnded means that the asker's own token ended during the request.
	ErrEnded = errors.New("the token has expired or was revoked")
)

// Store is the tokens of one data folder, with those that the config declares.
// Other processes may change the folder's tokens at any time.
type Store struct {
	dir string

	mu       sync.Mutex
	declared []Token
	// fileInfo is the file's stat when it was last read, and fileErr why that failed, if it did.
	fileInfo os.FileInfo
	fileErr  error
	// lastGood is what the file last held that could be used. It is nil until then.
	lastGood *contents
	marks    []mark
	// companyRule is nil until the gateway sets it.
	companyRule CompanyRule
	// stored is lastGood with the marks and companyRule applied. untidy says that the rule changed something.
	stored contents
	untidy bool
	// byHash holds the stored and declared tokens that are backed. It is nil when it must be worked out again.
	byHash map[string]Token
	// minted is by hash too.
	minted map[string]minted
}

// Open touches no file: the folder is made with the first token.
func Open(dir string) *Store { return &Store{dir: dir, minted: map[string]minted{}} }

// Declare replaces the tokens that come from the config.
func (s *Store) Declare(tokens []Token) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.declared = slices.Clone(tokens)
	for i := range s.declared {
		s.declared[i].Declared = true
		s.declared[i].Name = actingName(s.declared[i].Name)
	}
	s.byHash = nil
}

// refresh rereads the file if it changed. The caller holds mu.
func (s *Store) refresh() {
	info, _ := os.Stat(filepath.Join(s.dir, FileName)) // readFile names any error that matters
	// Damage lasts until the file changes, but a failure to read it may pass by itself.
	mayHavePassed := s.fileErr != nil && !errors.Is(s.fileErr, ErrDamaged)
	if sameVersion(info, s.fileInfo) && s.byHash != nil && !mayHavePassed {
		return
	}
	s.fileInfo = info
	// The marks come first, since a writer removes them only after the file has taken them in.
	marks, marksErr := readMarks(s.dir)
	c, err := readFile(s.dir)
	s.fileErr = cmp.Or(marksErr, err)
	if marksErr == nil && !slices.Equal(marks, s.marks) {
		// The old marks are applied for good, so that no token comes back from lastGood because its mark has gone.
		if s.lastGood != nil {
			s.lastGood = new(s.stored.clone())
		}
		s.marks = marks
		s.byHash = nil
	}
	if s.fileErr == nil {
		s.lastGood = &c
		s.byHash = nil
	}
	if s.byHash == nil {
		s.stored = cmp.Or(s.lastGood, &contents{}).with(s.marks)
		s.untidy = s.stored.applyCompanyRule(s.companyRule)
		s.byHash = backedTokens(slices.Concat(s.stored.Tokens, s.declared))
	}
}

// errIfNeverRead is nil once the store has been able to read its file. The caller holds mu.
func (s *Store) errIfNeverRead() error {
	if s.lastGood == nil {
		return s.fileErr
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

// findLasting looks among the stored and the declared tokens. The caller holds mu.
func (s *Store) findLasting(hash string) (Token, bool, error) {
	token, found := s.byHash[hash]
	if !found {
		return Token{}, false, s.errIfNeverRead()
	}
	if token.clockIsBehind(time.Now()) {
		return Token{}, false, ErrClock
	}
	return token, !token.Expired(time.Now()), nil
}

// List gives every stored and declared token, expired ones too, but none that was signed out.
func (s *Store) List() ([]Token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	all := slices.Concat(s.stored.Tokens, s.declared)
	return slices.DeleteFunc(all, func(t Token) bool { return t.SignedOut }), s.errIfNeverRead()
}

// Create stores a new token and gives its secret, which cannot be shown again. It replaces an expired one of that name.
func (s *Store) Create(token Token) (secret string, err error) {
	if err := token.CheckNew(); err != nil {
		return "", err
	}
	err = s.change(func(c *contents) error {
		if err := s.checkNameIsFree(c, token.Name); err != nil {
			return err
		}
		secret, err = c.add(&token)
		return err
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// checkNameIsFree lets a name through that only has an open invitation from the command line.
func (s *Store) checkNameIsFree(c *contents, name string) error {
	for _, holder := range c.holders(name) {
		switch {
		case holder.SignedOut:
			return fmt.Errorf("%w %q, signed out but kept for those whom it invited: revoke it first, or choose another name", ErrExists, holder.Name)
		case holder.InvitedBy != "":
			return fmt.Errorf("%w %q, invited by %q: revoke it first, or choose another name", ErrExists, holder.Name, holder.InvitedBy)
		case holder.Hash != "":
			return fmt.Errorf("%w %q: revoke it first, or choose another name", ErrExists, holder.Name)
		}
	}
	if s.isDeclared(name) {
		return fmt.Errorf("%w %q, in the config: choose another name", ErrExists, name)
	}
	return nil
}

// change locks the file, and writes what edit makes of it. An error from edit leaves the file as it is.
func (s *Store) change(edit func(*contents) error) error {
	lock, err := lockFile(s.dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	return s.rewrite(edit)
}

// rewrite is change for one who holds the file's lock already.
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

// reread reads the file even if it looks unchanged, since a file's time may be too coarse to show a change.
func (s *Store) reread() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byHash = nil
	s.refresh()
}

// editable gives a copy of the contents, and the marks that are applied to it.
// A damaged file may be replaced only by a store that knows what it held.
func (s *Store) editable() (contents, []mark, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(s.fileErr, ErrDamaged) {
		return s.stored.clone(), s.marks, s.errIfNeverRead()
	}
	return s.stored.clone(), s.marks, s.fileErr
}

func (s *Store) isDeclared(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.declared, func(t Token) bool { return nameKey(t.Name) == nameKey(name) })
}
