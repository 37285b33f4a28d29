package devices

import (
	"net/url"
	"slices"
	"strings"

	"siterelay/relay/lazy"
)

// secretParameter fits the names under which web pages take a secret.
var secretParameter = lazy.Regexp(`(?i)token|key|pass|pwd|secret|auth|sig|session|credential|community|^(pin|pw|sid|code)$`)

// secretInQuery reports whether the parameter with this name, in a URL's query, must not be shown.
func (p Protocol) secretInQuery(name string) bool {
	if p.PageQuery {
		return secretParameter.MatchString(name)
	}
	return slices.ContainsFunc(p.Options, func(o Option) bool { return o.Secret && o.Name == name })
}

var queryParameter = lazy.Regexp(`[^&;=]*=`)

// userInURL fits a value that is a URL with a sign-in, percent-encoded or not.
var userInURL = lazy.Regexp(`(?i)(:|%3A)(/|%2F){2}.*(@|%40)`)

// HideSecrets gives a URL's query with "hidden" for each secret value. The rest stays as it was typed.
func (p Protocol) HideSecrets(query string) string {
	parts := strings.Split(query, "&")
	for i, part := range parts {
		// Some servers also split at ";", and others take it as part of a value.
		for _, at := range queryParameter.FindAllStringIndex(part, -1) {
			name, err := url.QueryUnescape(part[at[0] : at[1]-1])
			if err != nil || p.secretInQuery(name) || userInURL.MatchString(part[at[1]:]) {
				parts[i] = part[:at[1]] + "hidden"
				break
			}
		}
	}
	return strings.Join(parts, "&")
}
