package web

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"siterelay/relay/lazy"
)

const (
	// maxReasonLength is in characters.
	maxReasonLength = 160
	// hiddenMark stands for the words that are left out.
	hiddenMark = "…"
	// minEmbeddedSecret is the length from which a secret is also looked for inside longer words.
	minEmbeddedSecret = 10
)

// plainWord matches a word or a small number, with its punctuation. An address or a random key is neither.
var plainWord = lazy.Regexp(`^['"(]*([\pL_]{1,32}(['-]\pL{1,16})?|\d{1,5})['").,:;!?]*$`)

// reasonIn finds a service's own words in the body of a failure: a short text, or the usual fields of JSON.
func reasonIn(body []byte) string {
	var reply any
	if json.Unmarshal(body, &reply) == nil {
		return strings.Join(slices.Compact(textsIn(reply)), ": ")
	}
	text := strings.TrimSpace(string(body))
	if len(text) > maxReasonLength || strings.ContainsAny(text, "\n<{") {
		return "" // It is a page, or a dump.
	}
	return text
}

func textsIn(value any) []string {
	var texts []string
	switch v := value.(type) {
	case string:
		texts = append(texts, v)
	case []any:
		for _, item := range v {
			texts = append(texts, textsIn(item)...)
		}
	case map[string]any:
		for _, key := range []string{"code", "error", "message", "description", "errors"} {
			texts = append(texts, textsIn(v[key])...)
		}
	}
	return texts
}

// secretsOf lists the parts of a request's address and headers that may be secret.
func secretsOf(request *http.Request) []string {
	_, password, _ := request.BasicAuth()
	secrets := []string{request.URL.Path, request.URL.User.String(), password}
	for _, values := range request.URL.Query() {
		secrets = append(secrets, values...)
	}
	if !strings.Contains(request.URL.RawQuery, "=") {
		secrets = append(secrets, request.URL.RawQuery)
	}
	for name, values := range request.Header {
		// The rest, which include ntfy's title, would hide ordinary words.
		if !slices.Contains([]string{"Content-Type", "User-Agent", "Title", "Click", "Priority"}, name) {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}

// withoutSecrets gives a reason as one short line. Services echo addresses and keys, in any encoding, so it keeps
// only plain words, and of those only the ones that are no part of a secret.
func withoutSecrets(reason string, secrets []string) string {
	secretParts := partsOf(strings.Join(secrets, " "))
	isSecret := func(part string) bool {
		return slices.ContainsFunc(secretParts, func(secret string) bool {
			return part == secret || len(secret) >= minEmbeddedSecret && strings.Contains(part, secret)
		})
	}
	var words []string
	length := 0
	for word := range strings.FieldsSeq(reason) {
		length += len([]rune(word)) + len(" ")
		if length > maxReasonLength {
			words = append(words, hiddenMark)
			break
		}
		if !plainWord.MatchString(word) || slices.ContainsFunc(partsOf(word), isSecret) {
			word = hiddenMark
		}
		words = append(words, word)
	}
	return strings.Join(slices.Compact(words), " ")
}

func partsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}
