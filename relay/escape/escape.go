// Package escape keeps users' and devices' text from acting on a terminal, a mail reader or a spreadsheet.
package escape

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"mime"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"
)

// isControl reports whether r may move the cursor, start a line or reorder what follows. Joiners, which emoji and
// Persian need, do not.
func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

const directionMarks = "\u200e\u200f\u061c"

func isRightToLeft(r rune) bool {
	properties, _ := bidi.LookupRune(r)
	return unicode.IsLetter(r) && (properties.Class() == bidi.R || properties.Class() == bidi.AL)
}

// Line puts a space for each control character.
func Line(text string) string { return Replace(text, func(rune) rune { return ' ' }) }

// Replace maps each control character, as strings.Map does. Direction marks stay in right-to-left text:
// there they are part of the spelling, and do no more than the letters beside them.
func Replace(text string, with func(rune) rune) string {
	marksStay := strings.ContainsAny(text, directionMarks) && strings.ContainsFunc(text, isRightToLeft)
	return strings.Map(func(r rune) rune {
		isKeptMark := marksStay && strings.ContainsRune(directionMarks, r)
		if !isControl(r) || isKeptMark {
			return r
		}
		return with(r)
	}, text)
}

// JSON escapes the characters that JSON allows in a string but a terminal acts on. Every value stays the same.
func JSON(encoded []byte) []byte {
	if !slices.ContainsFunc(encoded, func(b byte) bool { return b > '~' }) {
		return encoded
	}
	var out bytes.Buffer
	for _, r := range string(encoded) {
		if r > '~' && isControl(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.Bytes()
}

// Header gives the value of a mail or ntfy header that its reader decodes to one line of text.
func Header(text string) string {
	text = Line(text)
	if encoded := mime.BEncoding.Encode("UTF-8", text); encoded != text || !strings.Contains(text, "=?") {
		return encoded
	}
	// The library leaves ASCII as it is, even where it reads as an encoded word.
	var words []string
	for part := range slices.Chunk([]byte(text), 45) {
		words = append(words, "=?UTF-8?b?"+base64.StdEncoding.EncodeToString(part)+"?=")
	}
	return strings.Join(words, " ")
}
