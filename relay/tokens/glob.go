package tokens

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	maxGlobs     = 1000
	maxGlobBytes = 256
)

func checkGlobs(globs []string) error {
	if len(globs) > maxGlobs {
		return fmt.Errorf("more than %d globs", maxGlobs)
	}
	for _, glob := range globs {
		if _, err := path.Match(glob, ""); err != nil || glob == "" || len(glob) > maxGlobBytes {
			return fmt.Errorf("%.64q is not a glob, such as till-*", glob)
		}
	}
	return nil
}

// matches is true of every name if there are no globs.
func matches(globs []string, name string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool {
		match, _ := path.Match(glob, name) // a bad glob matches nothing
		return match
	})
}

// globsWithin reports whether all that the inner globs match is sure to match the outer ones.
// It errs towards false: an inner glob with a wildcard counts only if outer has that very glob.
func globsWithin(inner, outer []string) bool {
	if len(outer) == 0 || slices.Contains(outer, "*") {
		return true
	}
	if len(inner) == 0 {
		return false
	}
	for _, glob := range inner {
		isPlainName := !strings.ContainsAny(glob, `*?[\`)
		covered := slices.Contains(outer, glob) || (isPlainName && matches(outer, glob))
		if !covered {
			return false
		}
	}
	return true
}
