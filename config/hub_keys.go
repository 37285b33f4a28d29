package config

import "github.com/pelletier/go-toml/v2/unstable"

// maxDistinctKeys bounds a hub's file. The decoder compares each key with all before it, so 90,000 would take minutes.
const maxDistinctKeys = 2000

// distinctKeys counts a text's keys up to its first mistake, in linear time. Of a list, only the largest item counts.
func distinctKeys(text []byte) (total int) {
	var parser unstable.Parser
	parser.Reset(text)
	largest := map[string]int{}
	var header []byte
	count := 0
	for parser.NextExpression() {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			count += keysIn(node)
		} else {
			header, count = header[:0], 0
			for key := node.Key(); key.Next(); count++ {
				header = append(append(header, key.Node().Data...), 0)
			}
		}
		if more := count - largest[string(header)]; more > 0 {
			total += more
			largest[string(header)] = count
		}
	}
	return total
}

func keysIn(node *unstable.Node) (count int) {
	if node.Kind == unstable.Key {
		return 1
	}
	for children := node.Children(); children.Next(); {
		if inner := keysIn(children.Node()); node.Kind == unstable.Array {
			count = max(count, inner)
		} else {
			count += inner
		}
	}
	return count
}
