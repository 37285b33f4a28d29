package oidc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"siterelay/relay/tokens"
)

// maxClaimBytes bounds the values that are kept with one sign-in. It is about 1,700 of Entra's group ids.
const maxClaimBytes = 64 << 10

// claims is an ID token's or userinfo's JSON object.
type claims map[string]any

// UnmarshalJSON keeps a number as it is written, since a long id would lose digits as a float.
func (c *claims) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(c))
}

// find takes a name whole, as "https://shop.example/roles", or else as a path, as "realm_access.roles". It gives nil for none.
func (c claims) find(name string) any {
	if value := c[name]; value != nil {
		return value
	}
	for i, r := range name {
		if r != '.' {
			continue
		}
		if inner, isObject := c[name[:i]].(map[string]any); isObject {
			if value := claims(inner).find(name[i+1:]); value != nil {
				return value
			}
		}
	}
	return nil
}

// textsOf gives a value, the values in a list, or an object's keys.
func textsOf(value any) []string {
	texts := []string{}
	switch v := value.(type) {
	case string:
		texts = append(texts, v)
	case bool:
		texts = append(texts, strconv.FormatBool(v))
	case json.Number:
		texts = append(texts, v.String())
	case []any:
		for _, item := range v {
			if _, isObject := item.(map[string]any); !isObject {
				texts = append(texts, textsOf(item)...)
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if v[key] != nil && v[key] != false {
				texts = append(texts, key)
			}
		}
	}
	return texts
}

// says takes true and "true" alike, as providers send either.
func (c claims) says(name string, answer bool) bool {
	return slices.Equal(textsOf(c[name]), []string{strconv.FormatBool(answer)})
}

func (c claims) text(name string) string {
	text, _ := c[name].(string)
	return text
}

// verifiedEmail is empty unless the provider has checked the address. Entra says so with xms_edov.
func (c claims) verifiedEmail() string {
	if c.says("email_verified", true) || c.says("xms_edov", true) {
		return lowerASCII(c.text("email"))
	}
	return ""
}

// lowerASCII leaves other letters alone, since some of them have a plain letter as their lower case.
func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, text)
}

// isEmailClaim is also true of a copy under another name, such as "https://shop.example/email".
func isEmailClaim(name string) bool {
	last := name[strings.LastIndexAny(name, "/.:")+1:]
	return slices.Contains([]string{"email", "emails", "mail", "emailaddress"}, strings.ToLower(last))
}

// identity is what the provider says of one person.
type identity struct {
	subject string
	idToken claims
	// userInfo is nil if it was not needed, or if userInfoErr says why it could not be had.
	userInfo    claims
	userInfoErr error
}

func (i identity) verifiedEmail() string {
	if email := i.idToken.verifiedEmail(); email != "" || i.idToken.says("email_verified", false) {
		return email
	}
	return i.userInfo.verifiedEmail()
}

func (i identity) name() tokens.CompanyName {
	if email := i.verifiedEmail(); email != "" {
		return tokens.CompanyName{Text: email, Verified: true}
	}
	for _, claim := range []string{"name", "preferred_username", "email"} {
		for _, source := range []claims{i.idToken, i.userInfo} {
			if text := strings.TrimSpace(source.text(claim)); text != "" {
				return tokens.CompanyName{Text: text}
			}
		}
	}
	return tokens.CompanyName{Text: i.subject}
}

// lacksAny reports whether userinfo could add to the ID token.
func (i identity) lacksAny(grants []Grant) bool {
	return i.name().Text == i.subject || slices.ContainsFunc(grants, func(g Grant) bool {
		return i.idToken.find(g.Claim) == nil || (isEmailClaim(g.Claim) && i.verifiedEmail() == "")
	})
}

// isLeftOut reports whether the provider has more values than it sends, as Entra does for someone in over 200 groups.
func (i identity) isLeftOut(claim string) bool {
	elsewhere, _ := i.idToken["_claim_names"].(map[string]any)
	return elsewhere[claim] != nil || (claim == "groups" && i.idToken.says("hasgroups", true))
}

// values gives those of a claim that a grant may rest on, or false if they are not known.
func (i identity) values(claim string) ([]string, bool) {
	value := i.idToken.find(claim)
	if value == nil {
		value = i.userInfo.find(claim)
	}
	if value == nil {
		return []string{}, i.userInfoErr == nil && !i.isLeftOut(claim)
	}
	texts := textsOf(value)
	if !isEmailClaim(claim) {
		return slices.DeleteFunc(texts, i.isUnverifiedEmail), true
	}
	verified := i.verifiedEmail()
	if verified != "" && slices.ContainsFunc(texts, func(text string) bool { return lowerASCII(text) == verified }) {
		return []string{verified}, true
	}
	return []string{}, i.userInfoErr == nil
}

// isUnverifiedEmail finds such an address in another claim, as where a provider takes it for the user's name.
func (i identity) isUnverifiedEmail(text string) bool {
	return text != i.subject && slices.ContainsFunc([]claims{i.idToken, i.userInfo}, func(c claims) bool {
		return c.says("email_verified", false) && strings.EqualFold(text, c.text("email"))
	})
}

// valuesFor gives the known values of each claim that a grant names.
func (i identity) valuesFor(grants []Grant) (map[string][]string, error) {
	all := map[string][]string{}
	size := 0
	for _, claim := range claimsNamedBy(grants) {
		values, known := i.values(claim)
		if !known {
			continue
		}
		all[claim] = values
		for _, value := range values {
			size += len(value) + 1
		}
	}
	if size > maxClaimBytes {
		return nil, fmt.Errorf("the claims that the grants name hold more than %d KiB; have it send only the groups that matter here", maxClaimBytes>>10)
	}
	return all, nil
}
