package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

// Change says who changes which file.
type Change struct {
	Name, By string
	// Expects says whether the file is as the caller read it. Nil expects nothing.
	Expects func(revision string, exists bool) bool
}

// Request is a new version of a file.
type Request struct {
	// Text is nil to keep the latest. The caller has checked it as config.
	Text *string
	// Sites holds patterns, as a token's does.
	Sites []string
	// First starts a trial: a number of sites, or patterns with commas between. Empty is for all sites at once.
	First string
}

// Apply stores a version of a file. Once it returns, the sites get it whatever becomes of this process.
func (r *Rollout) Apply(change Change, request Request) error {
	if err := cmp.Or(CheckName(change.Name), checkPatterns("sites", request.Sites)); err != nil {
		return err
	}
	return r.change(change, func(c *catalog, old file) (*catalog, error) {
		latest := version{Sites: slices.Clone(request.Sites), By: change.By}
		switch {
		case request.Text != nil:
			latest.Text = *request.Text
		case old.Latest != nil:
			latest.Text = old.Latest.Text
		default:
			return nil, FieldError{"text", "a new file needs its text"}
		}
		if len(latest.Text) > MaxFileBytes {
			return nil, FieldError{"text", fmt.Sprintf("the file is over %d MiB: split it", MaxFileBytes>>20)}
		}
		latest.Digest = backhaul.Digest(latest.Text)
		first, err := chooseFirst(request.First, &latest, old, r.chain.Sites)
		if err != nil {
			return nil, err
		}
		next := c.with(change.Name, latest, first, time.Now())
		if next.isOverfull() {
			return nil, ErrFull
		}
		return next, nil
	})
}

// chooseFirst gives the sites of a trial, by name. They are chosen once, so a site that joins later is not among them.
func chooseFirst(first string, latest *version, old file, sites func() []Site) (names []string, err error) {
	if first == "" {
		return nil, nil
	}
	candidates := slices.DeleteFunc(sites(), func(s Site) bool { return s.Report == nil || !latest.isFor(s.Name) })
	if count, err := strconv.Atoi(strings.TrimSpace(first)); err == nil {
		if count < 1 {
			return nil, FieldError{"first", "a trial needs at least one site"}
		}
		// A mended version goes to the sites that had the faulty one, and otherwise to some that can answer now.
		rank := func(s Site) int {
			return slices.Index([]bool{slices.Contains(old.First, s.Name), s.Online, true}, true)
		}
		slices.SortStableFunc(candidates, func(a, b Site) int { return rank(a) - rank(b) })
		candidates = candidates[:min(count, len(candidates))]
	} else {
		patterns := strings.FieldsFunc(first, func(r rune) bool { return r == ',' || r == ' ' })
		if err := checkPatterns("first", patterns); err != nil {
			return nil, err
		}
		candidates = slices.DeleteFunc(candidates, func(s Site) bool { return !tokens.Scope{Sites: patterns}.MaySee(s.Name) })
	}
	if len(candidates) == 0 {
		return nil, FieldError{"first", "there is no site to try it on: it must be one of the file's, and take config from the hub"}
	}
	for _, site := range candidates {
		names = append(names, site.Name)
	}
	slices.Sort(names)
	return names, nil
}

// Promote ends a trial by giving its version to all the file's sites.
func (r *Rollout) Promote(change Change) error {
	return r.endTrial(change, func(f file) *version { return f.Latest })
}

// Cancel ends a trial by giving its sites the version from before. If there was none, that withdraws the file.
func (r *Rollout) Cancel(change Change) error {
	return r.endTrial(change, func(f file) *version { return f.Before })
}

func (r *Rollout) endTrial(change Change, choose func(file) *version) error {
	return r.change(change, func(c *catalog, old file) (*catalog, error) {
		switch {
		case old.Latest == nil:
			return nil, ErrNoFile
		case !old.onTrial():
			return nil, ErrNoTrial
		case choose(old) == nil:
			return c.withdrawing(change.Name, time.Now()), nil
		}
		chosen := *choose(old)
		chosen.By = change.By
		return c.with(change.Name, chosen, nil, time.Now()), nil
	})
}

// Withdraw takes a file from every site. It may be one that only sites still have, as after the hub lost its data.
func (r *Rollout) Withdraw(change Change) error {
	return r.change(change, func(c *catalog, old file) (*catalog, error) {
		hasIt := func(s Site) bool { return s.Report != nil && s.Report.Files[change.Name] != "" }
		if old.Latest == nil && !slices.ContainsFunc(r.chain.Sites(), hasIt) {
			return nil, ErrNoFile
		}
		return c.withdrawing(change.Name, time.Now()), nil
	})
}

// change stores the catalog that edit gives, and only then lets any site hear of it.
func (r *Rollout) change(change Change, edit func(*catalog, file) (*catalog, error)) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	present := r.present()
	old, exists := present.Files[change.Name]
	if change.Expects != nil && !change.Expects(old.revision(), exists) {
		return ErrChanged
	}
	next, err := edit(present, old)
	if err != nil {
		return err
	}
	if err := next.save(r.dir); err != nil {
		return err
	}
	r.mu.Lock()
	r.catalog = next
	r.mu.Unlock()
	r.chain.Reconsider()
	return nil
}

func (r *Rollout) present() *catalog {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.catalog
}

// revision is no digest, since one could be used to guess a secret in the text.
func (f file) revision() string {
	if f.Latest == nil {
		return ""
	}
	return strconv.FormatInt(f.Latest.Stamp, 36)
}
