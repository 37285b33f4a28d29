package rollout

import (
	"maps"
	"slices"
	"time"

	"siterelay/relay/event"
)

// Waiting is the state of a site that a trial holds back. A Target's other states are those of an event.SiteConfig.
const Waiting = "waiting"

// Summary is how far a file has come.
type Summary struct {
	Name  string   `json:"name"`
	Sites []string `json:"sites"`
	// First lists the sites of a trial, and is empty without one.
	First    []string `json:"first"`
	Revision string   `json:"revision"`
	// Updated is in Unix milliseconds.
	Updated int64  `json:"updated"`
	By      string `json:"by"`
	// Counts gives the number of targets in each state.
	Counts map[string]int `json:"counts"`
}

// Detail is a Summary with the latest text, which may hold secrets, and each site's state.
type Detail struct {
	Summary
	Text    *string  `json:"text"`
	Targets []Target `json:"targets"`
}

// Target is a site that is to have a file, or has yet to lose it.
type Target struct {
	Site string `json:"site"`
	event.SiteConfig
}

// List gives every file, by name.
func (r *Rollout) List() []Summary {
	c, sites := r.present(), r.chain.Sites()
	list := []Summary{}
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		list = append(list, r.describe(name, c.Files[name], sites).Summary)
	}
	return list
}

// Get gives one file, or ErrNoFile.
func (r *Rollout) Get(name string) (Detail, error) {
	f, found := r.present().Files[name]
	if !found {
		return Detail{}, ErrNoFile
	}
	return r.describe(name, f, r.chain.Sites()), nil
}

func (r *Rollout) describe(name string, f file, sites []Site) Detail {
	d := Detail{Text: new(f.Latest.Text), Targets: []Target{}, Summary: Summary{
		Name:     name,
		Sites:    f.Latest.Sites,
		First:    append([]string{}, f.First...),
		Revision: f.revision(),
		Updated:  time.UnixMicro(f.Latest.Stamp).UnixMilli(),
		By:       f.Latest.By,
		Counts:   map[string]int{event.ConfigApplied: 0, event.ConfigPending: 0, event.ConfigRefused: 0, event.ConfigUnmanaged: 0, Waiting: 0},
	}}
	for _, site := range sites {
		if state, isTarget := r.stateOfFile(name, f, site); isTarget {
			d.Targets = append(d.Targets, Target{site.Name, state})
			d.Counts[state.State]++
		}
	}
	return d
}

// stateOfFile is the site's own state, unless the file is in force there: another that is refused does not count against it.
func (r *Rollout) stateOfFile(name string, f file, site Site) (state event.SiteConfig, isTarget bool) {
	isFor := f.Latest.isFor(site.Name)
	switch {
	case site.NotJoined:
		return event.SiteConfig{State: event.ConfigUnmanaged, Error: whyNotJoined}, isFor
	case site.Report == nil:
		return r.Status(site), isFor
	case f.holdsBack(site.Name) && (isFor || f.Before.isFor(site.Name)):
		return event.SiteConfig{State: Waiting}, true
	case !isFor && site.Report.Files[name] == "":
		return event.SiteConfig{}, false
	case isFor && site.Report.Files[name] == f.Latest.Digest && !slices.Contains(site.Report.InConflict, name) && !site.Duplicate:
		return event.SiteConfig{State: event.ConfigApplied}, true
	}
	return r.Status(site), true
}
