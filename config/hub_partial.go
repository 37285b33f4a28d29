package config

import (
	"context"
	"maps"
	"slices"
)

// A file that a site refuses must not hold up the others. Each file is still in force whole, in its new or its old version.

// maxPartialTrials bounds the loads with which one change looks for the files that fit.
const maxPartialTrials = 200

// hubTexts has the hub's files by name.
type hubTexts map[string]string

func textsOf(list []HubFile) hubTexts {
	texts := hubTexts{}
	for _, file := range list {
		texts[file.Name] = file.Text
	}
	return texts
}

// WithHubFilesThatFit is for a list that WithHubFiles refuses. It gives c with those of the list's changes that fit and that
// check accepts, or c itself if there are none.
func (c *Config) WithHubFilesThatFit(ctx context.Context, list []HubFile, check func(*Config) error) *Config {
	wanted := textsOf(list)
	waiting := changesBetween(textsOf(c.hub.files), wanted)
	best := c
	// One change may make room for another, so those that failed are tried again after each that fits.
	for trials, failed := 0, 0; failed < len(waiting) && trials < maxPartialTrials && ctx.Err() == nil; trials++ {
		names := waiting[0]
		waiting = waiting[1:]
		if next := best.withHubChange(names, wanted); next != nil && check(next) == nil {
			best = next
			failed = 0
		} else {
			waiting = append(waiting, names)
			failed++
		}
	}
	return best
}

// withHubChange gives nil unless the named files are wholly in force as wanted, and push nothing else out.
// It loads the files as stored ones, since another of them may have lost an entry to a later edit by hand.
func (c *Config) withHubChange(names []string, wanted hubTexts) *Config {
	list := slices.DeleteFunc(slices.Clone(c.hub.files), func(file HubFile) bool { return slices.Contains(names, file.Name) })
	var changed []HubFile
	for _, name := range names {
		if text, found := wanted[name]; found {
			changed = append(changed, HubFile{Name: name, Text: text})
		}
	}
	next, err := c.withHubSource(hubSource{files: append(list, changed...)})
	if err != nil || next.HubConflictSince(c) != "" || slices.ContainsFunc(changed, next.HasConflictIn) {
		return nil
	}
	return next
}

// HasConflictIn reports whether one of the hub's files is not wholly in force.
func (c *Config) HasConflictIn(file HubFile) bool {
	if len(c.hub.conflicts) == 0 {
		return false
	}
	entries := hubEntriesIn(file.Text)
	for entry := range c.hub.conflicts {
		if entries[entry] || entry == (EntryID{}) {
			return true
		}
	}
	return false
}

// changesBetween names the files that differ, in groups. An entry that moves from one file to another puts both in
// one group, so that it is never missing.
func changesBetween(present, wanted hubTexts) (groups [][]string) {
	var changed []string
	either := maps.Clone(present)
	maps.Copy(either, wanted)
	arrivesIn := map[EntryID][]string{}
	for _, name := range slices.Sorted(maps.Keys(either)) {
		before, had := present[name]
		after, has := wanted[name]
		if had == has && before == after {
			continue
		}
		changed = append(changed, name)
		groups = append(groups, []string{name})
		for entry := range hubEntriesIn(after) {
			arrivesIn[entry] = append(arrivesIn[entry], name)
		}
	}
	for _, name := range changed {
		for entry := range hubEntriesIn(present[name]) {
			if to := arrivesIn[entry]; len(to) > 0 && !slices.Contains(to, name) {
				groups = joinGroups(groups, name, to[0])
			}
		}
	}
	return groups
}

func joinGroups(groups [][]string, a, b string) [][]string {
	indexOf := func(name string) int {
		return slices.IndexFunc(groups, func(group []string) bool { return slices.Contains(group, name) })
	}
	first, second := min(indexOf(a), indexOf(b)), max(indexOf(a), indexOf(b))
	if first == second {
		return groups
	}
	groups[first] = append(groups[first], groups[second]...)
	return slices.Delete(groups, second, second+1)
}

// hubEntriesIn gives none for a text that is no TOML.
func hubEntriesIn(text string) map[EntryID]bool {
	entries := map[EntryID]bool{}
	l, _ := newLoader(Sources{})
	for _, doc := range l.parseHub([]Document{{Text: withoutBOM(text)}}) {
		for _, entry := range doc.entries {
			entries[entry] = true
		}
	}
	return entries
}
