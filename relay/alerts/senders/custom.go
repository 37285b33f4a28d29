package senders

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"siterelay/relay/alerts/internal/attempt"
	"siterelay/relay/lazy"
)

const (
	maxHeaders     = 32
	maxHeaderBytes = 8 << 10
)

var (
	// headerName matches as much of a text as can be a header's name.
	headerName = lazy.Regexp("^[\\w!#$%&'*+.^`|~-]{0,100}")
	// possibleSecret matches a template's fixed values, in JSON, a form or XML, and any word that is long enough to be a key.
	possibleSecret = lazy.Regexp(`(:\s*"|[=>])[^"&<{]+|[\pL\pN]{10,}`)
)

// custom is the type "http": it posts whatever the admin's headers and template say.
type custom struct{}

func (custom) form() Form {
	return Form{
		Label: "Another service (HTTP)",
		Help:  "For Discord, Telegram, Google Chat or anything else that takes a POST. The service’s webhook settings give the address.",
		Fields: withBasicAuth(
			Field{Key: "url", Label: "Address", Example: "https://…", Required: true},
			Field{Key: "body", Label: "Message template", Hint: `Without one, the message is {"text": "…"}.`, Example: `{"content": {{json .Text}}}`, Shape: "lines"},
			Field{Key: "headers", Label: "Headers", Shape: "headers", Advanced: true},
			Field{Key: "token", Label: "Bearer token", Advanced: true},
			maxLengthField()),
	}
}

func (c custom) check(target Target) []Mistake {
	mistakes := append(checkHTTP(target), checkHeaders(target)...)
	if _, known := syntaxOf(target.header().Get("Content-Type")); !known {
		return append(mistakes, Mistake{"headers.content-type", "must be a type of JSON, XML or HTML, " + formType + ", text/plain or text/markdown: in no other can names be escaped"})
	}
	if err := checkTemplate(target, c.maxLength(target)); err != nil {
		mistakes = append(mistakes, Mistake{"body", err.Error()})
	}
	return mistakes
}

func (c custom) maxBytes(target Target) int { return roomForText(c.maxLength(target)) }

func (custom) maxLength(target Target) int { return cmp.Or(target.MaxLength, discordLength) }

func (c custom) send(ctx context.Context, client *Client, _ string, message Message) error {
	target := client.target
	template := templateOf(target)
	body, err := template.render(dataOf(message, c.maxLength(target)))
	if err != nil {
		return &attempt.Error{Kind: attempt.Refused, Err: fmt.Errorf("the template in body %w", err)}
	}
	header := target.header()
	header.Set("Content-Type", template.contentType)
	return client.post(ctx, header, body, possibleSecret.FindAllString(target.Body, -1)...)
}

func (t Target) header() http.Header {
	header := http.Header{}
	for name, value := range t.Headers {
		header.Set(name, value)
	}
	return header
}

func checkHeaders(target Target) []Mistake {
	if len(target.Headers) > maxHeaders {
		return []Mistake{{"headers", fmt.Sprintf("has more than %d headers", maxHeaders)}}
	}
	var mistakes []Mistake
	for _, name := range slices.Sorted(maps.Keys(target.Headers)) {
		// Only the start is repeated: the rest may be a secret, as in "Authorization: Bearer …".
		if start := headerName.FindString(name); start != name || name == "" {
			mistakes = append(mistakes, Mistake{"headers", fmt.Sprintf(`the name that starts with %.40q is not valid; write each header like X-Api-Key = "value"`, start)})
		} else if problem := headerProblem(target, name); problem != "" {
			mistakes = append(mistakes, Mistake{"headers." + name, problem})
		}
	}
	return mistakes
}

// headerProblem gives "" for a header that can be sent.
func headerProblem(target Target, name string) string {
	switch http.CanonicalHeaderKey(name) {
	case "Host", "Content-Length", "Content-Encoding", "Transfer-Encoding", "Connection", "Trailer", "Upgrade", "Expect":
		return "cannot be set: the gateway writes it, or leaves it out"
	case "Authorization":
		if target.Token != "" || target.User != "" {
			return "is also set by token or user; keep one of them"
		}
	}
	switch value := target.Headers[name]; {
	case value == "":
		return "must not be empty"
	case len(value) > maxHeaderBytes || strings.ContainsFunc(value, unicode.IsControl):
		return fmt.Sprintf("must be one line of at most %d KiB", maxHeaderBytes>>10)
	case strings.Contains(value, "{{"):
		return "is no template; only body is"
	}
	return ""
}
