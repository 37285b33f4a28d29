package edit

import (
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// section is a table's header and all up to the next one. A file's first section has no header.
type section struct{ text, newline string }

// expression is a header or a key with its value. The numbers are offsets in the text.
type expression struct {
	kind unstable.Kind
	// key is dotted and in lower case.
	key string
	// line is where its first line starts, and next where the line after its last does.
	line, next      int
	value, valueEnd int
}

func expressions(text string) (list []expression) {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		node := parser.Expression()
		var parts []string
		end := 0
		for keys := node.Key(); keys.Next(); {
			parts = append(parts, strings.ToLower(string(keys.Node().Data)))
			end = int(keys.Node().Raw.Offset + keys.Node().Raw.Length)
		}
		e := expression{kind: node.Kind, key: strings.Join(parts, "."), line: strings.LastIndexByte(text[:end], '\n') + 1, next: len(text)}
		if node.Kind == unstable.KeyValue {
			e.value = len(text) - len(strings.TrimLeft(text[end:], " \t="))
			end = int(node.Raw.Offset + node.Raw.Length)
			e.valueEnd = end
		}
		if rest := strings.IndexByte(text[end:], '\n'); rest >= 0 {
			e.next = end + rest + 1
		}
		list = append(list, e)
	}
	return list
}

// find gives a key's expression, or else the section's last.
func (s *section) find(key string) (last expression, found bool) {
	for _, last = range expressions(s.text) {
		if last.kind == unstable.KeyValue && last.key == key {
			return last, true
		}
	}
	return last, false
}

// set takes a value that is TOML already.
func (s *section) set(key, value string) {
	s.endLine()
	if e, found := s.find(key); found {
		s.text = s.text[:e.value] + value + s.text[e.valueEnd:]
	} else {
		s.insert(e.next, key, value)
	}
}

func (s *section) insert(at int, key, value string) {
	s.text = s.text[:at] + key + " = " + value + s.newline + s.text[at:]
}

func (s *section) endLine() {
	if s.text != "" && !strings.HasSuffix(s.text, "\n") {
		s.text += s.newline
	}
}
