package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const maxMistakesListed = 50

// place is where a value stands: in a document, or else in the named source.
type place struct {
	doc    *document
	source string
	path   string
}

func (p place) key(name string) place { p.path = joinKey(p.path, name); return p }
func (p place) index(i int) place     { p.path = joinIndex(p.path, i); return p }

func (p place) locate() (source string, line int) {
	if p.doc == nil {
		return p.source, 0
	}
	return p.doc.path, p.doc.line(p.path)
}

func (p place) String() string {
	source, line := p.locate()
	if line == 0 {
		return source
	}
	return fmt.Sprintf("%s:%d", source, line)
}

type mistake struct {
	at      place
	message string
}

func (m mistake) String() string {
	parts := []string{m.at.String(), indexes.ReplaceAllString(m.at.path, ""), m.message}
	return printable(strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": "))
}

// mistakes keeps the first one for each place: what follows from it would only confuse.
type mistakes struct {
	found  []mistake
	failed map[place]bool
}

func (m *mistakes) fail(at place, format string, args ...any) {
	if m.failed[at] {
		return
	}
	m.excuse(at)
	m.found = append(m.found, mistake{at, fmt.Sprintf(format, args...)})
}

// excuse silences a place whose mistake is reported elsewhere.
func (m *mistakes) excuse(at place) {
	if m.failed == nil {
		m.failed = map[place]bool{}
	}
	m.failed[at] = true
}

// failUnknown reports a name that is not among the known, and returns the likely one.
func (m *mistakes) failUnknown(at place, what, name string, known []string) string {
	if len(m.found) > maxMistakesListed {
		known = nil // Guessing among 10,000 ids, 10,000 times, would take minutes.
	}
	guess := likely(name, known)
	switch {
	case guess != "":
		m.fail(at, "%s; did you mean %q?", what, guess)
	case len(known) > 0 && len(known) <= 30:
		m.fail(at, "%s; the choices are %s", what, strings.Join(known, ", "))
	default:
		m.fail(at, "%s", what)
	}
	return guess
}

var indexes = regexp.MustCompile(`\[\d+\]`)

func (m *mistakes) err() error {
	if len(m.found) == 0 {
		return nil
	}
	listed := m.found[:min(len(m.found), maxMistakesListed)]
	slices.SortStableFunc(listed, func(a, b mistake) int {
		sourceA, lineA := a.at.locate()
		sourceB, lineB := b.at.locate()
		return cmp.Or(cmp.Compare(sourceA, sourceB), cmp.Compare(lineA, lineB))
	})
	var lines []string
	for _, found := range listed {
		lines = append(lines, found.String())
	}
	if more := len(m.found) - len(listed); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	err := errors.New(strings.Join(lines, "\n"))
	if slices.ContainsFunc(m.found, func(found mistake) bool { return found.at.source == commandLine }) {
		return FlagError{err}
	}
	return err
}

const commandLine = "command line"

// FlagError is mistakes of which at least one is in a flag, and so is wrong usage.
type FlagError struct{ error }

// printable keeps a file's text from steering or flooding the terminal.
func printable(line string) string {
	return fmt.Sprintf("%.1000s", strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, line))
}

// likely gives the known name that name is a slip for, or "".
func likely(name string, known []string) string {
	if len(name) > 100 {
		return ""
	}
	name = strings.ToLower(name)
	best, least := "", max(1, min(3, len(name)/3))+1
	for _, candidate := range known {
		if d := distance(name, strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts the letters to insert, drop, change or swap with a neighbour to turn a into b.
func distance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(old[j+1], row[j], old[j]) + 1
			if a[i] == b[j] {
				row[j+1] = old[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
