package tokens

import (
	"fmt"
	"slices"
	"time"
)

// maxTokens bounds the file, which is read whole whenever it changes.
const maxTokens = 10_000

// contents is what the file holds.
type contents struct {
	Format      int          `json:"format"`
	Tokens      []Token      `json:"tokens"`
	Invitations []Invitation `json:"invitations,omitempty"`
}

func (c *contents) clone() contents {
	return contents{Format: c.Format, Tokens: slices.Clone(c.Tokens), Invitations: slices.Clone(c.Invitations)}
}

// everyone lists the tokens, and those that open invitations would become. The latter have no Hash.
func (c *contents) everyone() []Token {
	all := slices.Clone(c.Tokens)
	for _, invitation := range c.Invitations {
		if !invitation.expired() {
			all = append(all, invitation.Token)
		}
	}
	return all
}

// holders lists those of everyone who have a name, however that is written, and have not expired.
func (c *contents) holders(name string) []Token {
	key := nameKey(name)
	return slices.DeleteFunc(c.everyone(), func(t Token) bool { return t.Expired(time.Now()) || nameKey(t.Name) != key })
}

// add stores a token with a new secret, and drops the expired ones of its name.
func (c *contents) add(token *Token) (secret string, err error) {
	c.Tokens = slices.DeleteFunc(c.Tokens, func(t Token) bool { return t.Name == token.Name && t.Expired(time.Now()) })
	if token.IsCompanyPerson() {
		c.Tokens = keepNewest(c.Tokens, maxCompanyBrowsers-1, token.Company.isHolderOf)
	}
	if len(c.Tokens) >= maxTokens {
		return "", fmt.Errorf("%w tokens (%d): revoke some", ErrTooMany, maxTokens)
	}
	secret = newSecret()
	token.Hash = Hash(secret)
	token.Created = time.Now().Truncate(time.Second)
	token.Declared = false
	c.Tokens = append(c.Tokens, *token)
	return secret, nil
}
