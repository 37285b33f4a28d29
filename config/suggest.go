package config

import "strings"

// suggest gives the known name that name is most likely a typing mistake for, or "".
func suggest(name string, known []string) string {
	if len(name) > 100 {
		return ""
	}
	name = strings.ToLower(name)
	// One wrong letter in three is allowed, and three at most.
	allowed := max(1, min(3, len(name)/3))
	best := ""
	for _, candidate := range known {
		if distance := editDistance(name, strings.ToLower(candidate)); distance <= allowed {
			best = candidate
			allowed = distance - 1
		}
	}
	return best
}

// editDistance counts the letters to insert, drop, change or swap with a neighbour to turn a into b.
// It keeps only the last three rows of the usual table.
func editDistance(a, b string) int {
	twoAbove := make([]int, len(b)+1)
	above := make([]int, len(b)+1)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		twoAbove, above, row = above, row, twoAbove
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(above[j+1], row[j], above[j]) + 1
			if a[i] == b[j] {
				row[j+1] = above[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], twoAbove[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
