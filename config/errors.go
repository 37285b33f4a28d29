package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// maxProblemsListed bounds the errors, and the warnings too.
const maxProblemsListed = 50

// problem is an error or a warning about one value.
type problem struct {
	at      position
	message string
}

func (p problem) String() string {
	parts := []string{p.at.String(), p.at.keyName(), p.message}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return printable(strings.Join(parts, ": "))
}

// printable keeps a file's text from steering or flooding the terminal. It also shows where an invisible character is.
func printable(line string) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, line)
	return fmt.Sprintf("%.1000s", visible)
}

// problems gathers errors and warnings, so that one run lists them all.
type problems struct {
	errors, warnings []problem
	// failed has the positions that take no further error: what follows from the first would only confuse.
	failed map[position]bool
}

func (p *problems) fail(at position, format string, args ...any) {
	if p.failed[at] {
		return
	}
	p.suppress(at)
	p.errors = append(p.errors, problem{at, fmt.Sprintf(format, args...)})
}

// suppress keeps errors away from a position whose fault is reported elsewhere.
func (p *problems) suppress(at position) { p.failed[at] = true }

// warn notes input that is valid, but most likely does not do what its author meant.
func (p *problems) warn(at position, format string, args ...any) {
	if len(p.warnings) < maxProblemsListed {
		p.warnings = append(p.warnings, problem{at, fmt.Sprintf(format, args...)})
	}
}

// failUnknown reports a name that is not among the known, and returns the one that it suggests, or "".
func (p *problems) failUnknown(at position, message, name string, known []string) string {
	const maxChoicesListed = 30
	if len(p.errors) > maxProblemsListed {
		known = nil // Searching 10,000 ids, 10,000 times, would take minutes.
	}
	suggestion := suggest(name, known)
	switch {
	case suggestion != "":
		p.fail(at, "%s; did you mean %q?", message, suggestion)
	case len(known) > 0 && len(known) <= maxChoicesListed:
		p.fail(at, "%s; the choices are %s", message, strings.Join(known, ", "))
	default:
		p.fail(at, "%s", message)
	}
	return suggestion
}

// Problem is an error or a warning, in parts.
type Problem struct {
	// Entry is zero unless the problem lies in an entry of a remote layer. Key is then counted from that entry.
	Entry   EntryID
	Key     string
	Message string
	// Line has it all, with the file and the line.
	Line string
}

func (p problem) export() Problem {
	entry, key := p.at.remoteEntry()
	return Problem{Entry: entry, Key: printable(key), Message: printable(p.message), Line: p.String()}
}

// listError is the error of a config with mistakes.
type listError struct {
	text     string
	problems []Problem
}

func (e *listError) Error() string { return e.text }

// ProblemsOf gives the mistakes that an error of Load lists, or nil for any other error.
func ProblemsOf(err error) []Problem {
	if list, ok := errors.AsType[*listError](err); ok {
		return list.problems
	}
	return nil
}

// FlagError is a list of errors of which at least one is in a flag, and so is wrong usage.
type FlagError struct{ error }

// err lists the errors, one a line, by file and line. It is nil if there are none.
func (p *problems) err() error {
	if len(p.errors) == 0 {
		return nil
	}
	listed := slices.Clone(p.errors[:min(len(p.errors), maxProblemsListed)])
	slices.SortStableFunc(listed, func(a, b problem) int {
		sourceA, lineA := a.at.locate()
		sourceB, lineB := b.at.locate()
		return cmp.Or(cmp.Compare(sourceA, sourceB), cmp.Compare(lineA, lineB))
	})
	var lines []string
	var exported []Problem
	for _, found := range listed {
		exported = append(exported, found.export())
		lines = append(lines, found.String())
	}
	if more := len(p.errors) - len(listed); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	err := &listError{text: strings.Join(lines, "\n"), problems: exported}
	if slices.ContainsFunc(p.errors, func(found problem) bool { return found.at.source == commandLine }) {
		return FlagError{err}
	}
	return err
}
