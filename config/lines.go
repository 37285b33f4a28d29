package config

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// line finds a path such as "device[2].url". A key that is not in the file gets the line of its table.
func (d *document) line(path string) int {
	lines := d.indexed().lines
	path = strings.ToLower(path)
	for lines[path] == 0 && path != "" {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	return max(1, lines[path])
}

// spelling gives the number at a path as it is written. A lone one may stand for a list of one.
func (d *document) spelling(path string) string {
	numbers := d.indexed().numbers
	path = strings.ToLower(path)
	return cmp.Or(numbers[path], numbers[strings.TrimSuffix(path, "[0]")])
}

func (d *document) indexed() *lineIndex {
	if d.index == nil {
		d.index = indexLines(d.text)
	}
	return d.index
}

// lineIndex exists because the TOML decoder keeps no positions.
type lineIndex struct {
	// newlines has the offset of each line's end.
	newlines []int
	// lines has each path's line, and numbers each number as it is spelt.
	lines   map[string]int
	numbers map[string]string
	// counts says how many of each [[table]] have passed.
	counts map[string]int
}

func indexLines(text []byte) *lineIndex {
	index := &lineIndex{numbers: map[string]string{}, lines: map[string]int{}, counts: map[string]int{}}
	offset := 0
	for line := range bytes.Lines(text) {
		offset += len(line)
		index.newlines = append(index.newlines, offset-1)
	}
	var parser unstable.Parser
	parser.Reset(text)
	table := ""
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			index.addKeyValue(table, node)
		} else {
			table = index.addKey("", node)
		}
	}
	return index
}

func (x *lineIndex) addKeyValue(table string, node *unstable.Node) {
	path := x.addKey(table, node)
	x.addValue(path, node.Value())
}

// addKey notes the line of each part of a dotted key or a header, and gives its whole path.
func (x *lineIndex) addKey(path string, node *unstable.Node) string {
	for parts := node.Key(); parts.Next(); {
		path = joinKey(path, strings.ToLower(string(parts.Node().Data)))
		x.noteLine(path, parts.Node())
		if node.Kind == unstable.ArrayTable && parts.IsLast() {
			x.counts[path]++
		}
		if count := x.counts[path]; count > 0 {
			path = joinIndex(path, count-1)
			x.noteLine(path, parts.Node())
		}
	}
	return path
}

func (x *lineIndex) addValue(path string, value *unstable.Node) {
	if value.Kind == unstable.Integer || value.Kind == unstable.Float {
		x.numbers[path] = string(value.Data)
	}
	for i, children := 0, value.Children(); children.Next(); i++ {
		if child := children.Node(); child.Kind == unstable.KeyValue {
			x.addKeyValue(path, child)
		} else {
			x.noteLine(joinIndex(path, i), child)
			x.addValue(joinIndex(path, i), child)
		}
	}
}

func (x *lineIndex) noteLine(path string, node *unstable.Node) {
	if x.lines[path] == 0 && node.Raw.Length > 0 {
		before, _ := slices.BinarySearch(x.newlines, int(node.Raw.Offset))
		x.lines[path] = before + 1
	}
}
