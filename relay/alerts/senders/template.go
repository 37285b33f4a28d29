package senders

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"text/template"

	"siterelay/relay/lazy"
)

// The limits of a template, which keep a mistake in one from hanging or exhausting the gateway.
const (
	maxTemplateBytes = 16 << 10
	maxBodyBytes     = 512 << 10
	// maxWorkBytes bounds all the text that its functions make on the way.
	maxWorkBytes = 8 << 20
	maxRounds    = 20_000
)

var startsAsJSON = lazy.Regexp(`^\s*(\{|\[\s*[{"])`)

// bodyTemplate is the body of an http channel: a text/template in which every value is escaped for where it stands.
// So no name can break out, whether or not the admin thought of it.
type bodyTemplate struct {
	source      string
	contentType string
	syntax      syntax
}

// templateOf fills in the defaults. A body that starts as JSON is JSON, even if it is sent as plain text.
func templateOf(target Target) bodyTemplate {
	t := bodyTemplate{source: target.Body, contentType: target.header().Get("Content-Type")}
	t.syntax, _ = syntaxOf(t.contentType) // Check refuses a type that is not known.
	if t.source == "" && (t.contentType == "" || t.syntax == jsonSyntax) {
		t.source = `{"text": {{json .Text}}}`
	}
	t.source = cmp.Or(t.source, "{{.Text}}")
	if t.syntax != plainSyntax {
		return t
	}
	trial, _ := t.render(dataOf(samples(0)[0].message, discordLength)) // Its error comes again when it is used.
	if startsAsJSON.Match(trial) {
		return bodyTemplate{t.source, cmp.Or(t.contentType, jsonType), jsonSyntax}
	}
	return bodyTemplate{t.source, cmp.Or(t.contentType, "text/plain; charset=utf-8"), plainSyntax}
}

// checkTemplate tries the target's template on each sample. Its error reads on from the key's name.
func checkTemplate(target Target, maxLength int) error {
	if len(target.Body) > maxTemplateBytes {
		return fmt.Errorf("is larger than %d KiB", maxTemplateBytes>>10)
	}
	t := templateOf(target)
	if _, err := t.parse(&rendering{}); err != nil {
		return err
	}
	for _, sample := range samples(roomForText(maxLength)) {
		if _, err := t.render(dataOf(sample.message, maxLength)); err != nil {
			return fmt.Errorf("%w (tried on %s)", err, sample.about)
		}
	}
	return nil
}

// parse ties the template to one rendering.
func (t bodyTemplate) parse(out *rendering) (*template.Template, error) {
	parsed, err := template.New("body").Funcs(out.functions()).Parse(t.source)
	if err != nil {
		return nil, fmt.Errorf("is not a valid template: %s", describeTemplateError(err))
	}
	if len(parsed.Templates()) > 1 {
		return nil, errNoSubtemplates
	}
	parsed.Funcs(template.FuncMap{escapeFunction: out.escape, roundFunction: out.countRound})
	return parsed, guard(parsed.Root)
}

func (t bodyTemplate) render(data templateData) ([]byte, error) {
	out := &rendering{syntax: t.syntax}
	parsed, err := t.parse(out)
	if err != nil {
		return nil, err
	}
	err = parsed.Execute(out, data)
	if stop, isOurs := errors.AsType[renderError](err); isOurs {
		return nil, stop
	}
	if err != nil {
		return nil, fmt.Errorf("fails: %s", describeTemplateError(err))
	}
	if strings.TrimSpace(string(out.body)) == "" {
		return nil, errors.New("gives an empty request")
	}
	if t.syntax != jsonSyntax {
		return out.body, nil
	}
	if invalid, isInvalid := errors.AsType[*json.SyntaxError](json.Unmarshal(out.body, new(json.RawMessage))); isInvalid {
		return nil, fmt.Errorf("does not give valid JSON: %w, at byte %d", invalid, invalid.Offset)
	}
	return out.body, nil
}

var (
	// templateErrorStart matches what text/template puts before a cause. It quotes the template, which may hold a secret.
	templateErrorStart = lazy.Regexp(`(?s)^template: body:(\d+)(?::\d+)?: (?:executing "body" at <.*?>: )?`)
	// keyLike matches what is left that might be a secret.
	keyLike = lazy.Regexp(`[\w-]{20,}`)
)

func describeTemplateError(err error) string {
	text := templateErrorStart.ReplaceAllString(err.Error(), "line $1: ")
	text = strings.NewReplacer("senders.templateData", "message", "senders.template", "").Replace(text)
	return keyLike.ReplaceAllString(text, cutMark)
}
