package ipp

import (
	"encoding/binary"
	"errors"

	"github.com/OpenPrinting/goipp"
)

// maxNesting is far above the four levels that real printers use.
const maxNesting = 32

func newMessage(version goipp.Version, code goipp.Code, id uint32) *goipp.Message {
	message := &goipp.Message{Version: version, Code: code, RequestID: id}
	message.Operation.Add(texts("attributes-charset", goipp.TagCharset, "utf-8"))
	message.Operation.Add(texts("attributes-natural-language", goipp.TagLanguage, "en"))
	return message
}

func texts(name string, tag goipp.Tag, values ...string) goipp.Attribute {
	attribute := goipp.Attribute{Name: name}
	for _, value := range values {
		attribute.Values.Add(tag, goipp.String(value))
	}
	return attribute
}

func decode(body []byte) (*goipp.Message, error) {
	if nestingDepth(body) > maxNesting {
		return nil, errors.New("collections nest too deeply")
	}
	var message goipp.Message
	if err := message.DecodeBytesEx(body, goipp.DecoderOptions{EnableWorkarounds: true}); err != nil {
		return nil, err
	}
	if major := message.Version.Major(); major != 1 && major != 2 {
		return nil, errors.New("no such version")
	}
	return &message, nil
}

// nestingDepth measures what goipp would follow by recursion, which has no limit there.
func nestingDepth(body []byte) (deepest int) {
	const header = 8
	for at, depth := header, 0; at < len(body) && goipp.Tag(body[at]) != goipp.TagEnd; {
		tag := goipp.Tag(body[at])
		at++
		switch {
		case tag.IsDelimiter():
			continue
		case tag == goipp.TagBeginCollection:
			depth++
			deepest = max(deepest, depth)
		case tag == goipp.TagEndCollection:
			depth--
		}
		// A name and a value follow, each after its length.
		for i := 0; i < 2 && at+2 <= len(body); i++ {
			at += 2 + int(binary.BigEndian.Uint16(body[at:]))
		}
	}
	return deepest
}

// attributes holds a printer's values by name.
type attributes map[string]goipp.Values

func attributesOf(message *goipp.Message) attributes {
	found := attributes{}
	for _, attribute := range message.Printer {
		found[attribute.Name] = append(found[attribute.Name], attribute.Values...)
	}
	return found
}

// text is "" where the value is missing or is not text.
func (a attributes) text(name string, i int) string {
	if i >= len(a[name]) {
		return ""
	}
	switch value := a[name][i].V.(type) {
	case goipp.String:
		return string(value)
	case goipp.TextWithLang:
		return value.Text
	case goipp.Binary:
		return string(value)
	}
	return ""
}

func (a attributes) integer(name string, i int) (int64, bool) {
	if i >= len(a[name]) {
		return 0, false
	}
	value, ok := a[name][i].V.(goipp.Integer)
	return int64(value), ok
}

// isFalse tells false from absent.
func (a attributes) isFalse(name string) bool {
	if len(a[name]) == 0 {
		return false
	}
	value, ok := a[name][0].V.(goipp.Boolean)
	return ok && !bool(value)
}
