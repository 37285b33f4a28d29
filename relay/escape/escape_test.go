package escape

import (
	"encoding/json"
	"mime"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLineKeepsSpellingAndNoControlCharacter(t *testing.T) {
	for text, want := range map[string]string{
		"a\u202eb\u009bc\x1bd\ne\u2028f\u2067g\u200fh": "a b c d e f g h",
		"\x9b2J":              "\ufffd2J",
		"קופה 1\u200f\u202e":  "קופה 1\u200f ",
		"صندوق\u200cها\u061c": "صندوق\u200cها\u061c",
		"👩\u200d🍳 ❤\ufe0f":    "👩\u200d🍳 ❤\ufe0f",
	} {
		if got := Line(text); got != want {
			t.Errorf("%+q gives %+q, want %+q", text, got, want)
		}
	}
}

func TestJSONAndHeadersReadBackAsTheText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"=?UTF-8?Q?a=0Ab?=", "=?", " ", "Till", "é", "\u202e", "\u009b", "\x7f", "\x1b", "\r\n", `\`, "👩\u200d🍳"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		encoded, _ := json.Marshal(text)
		encoded = JSON(encoded)
		var back string
		if err := json.Unmarshal(encoded, &back); err != nil || back != text || strings.ContainsFunc(string(encoded), isControl) {
			t.Fatalf("JSON %+q: %v", encoded, err)
		}
		if got, err := new(mime.WordDecoder).DecodeHeader(Header(text)); err != nil || got != Line(text) {
			t.Fatalf("the header %q reads as %+q: %v", Header(text), got, err)
		}
	})
}

func TestCellStartsNoFormula(t *testing.T) {
	for text, want := range map[string]string{
		"Till 1":       "Till 1",
		"=1+1":         "'=1+1",
		"\t@SUM(A1)":   "' @SUM(A1)",
		`a;"+1;b-c;＝2`: `a;'"+1;b-c;'＝2`,
		"'-1":          "''-1",
	} {
		if got := Cell(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzCellReadsBack(f *testing.F) {
	f.Add(`'=a; '-b;''"@c`)
	f.Fuzz(func(t *testing.T, text string) {
		if got := UnescapeCell(Cell(text)); got != Line(text) {
			t.Errorf("%q reads back as %q", text, got)
		}
	})
}
