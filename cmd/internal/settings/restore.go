package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"siterelay/config"
	"siterelay/config/edit"
)

// maxTrials bounds the loads with which one restore looks for the entries that do not fit.
const maxTrials = 100

// Kept is a copy that a hub has sent back. The hub is not trusted with more than it may set itself.
type Kept struct {
	entries []entry
	missing []Missing
}

// ReadKept takes a text that Own gave. It fails only for one that is no TOML.
func ReadKept(text string) (Kept, error) {
	values, err := edit.Values("", text)
	if err != nil {
		return Kept{}, errors.New("the hub's copy of this site's config is damaged")
	}
	var kept Kept
	var checker config.Checker
	for _, e := range entriesOf(values, place{}) {
		if reason := whyNotFromHub(&checker, e); reason != "" {
			kept.missing = append(kept.missing, missingEntry(e, reason))
		} else {
			kept.entries = append(kept.entries, e)
		}
	}
	named, _ := values[missingTable].([]any)
	for _, item := range named {
		keys, _ := item.(table)
		kept.missing = append(kept.missing, Missing{Table: textAt(keys, "table"), Name: textAt(keys, "name"), Reason: textAt(keys, "reason")})
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if key != missingTable && config.TableOf(key) == "" {
			kept.missing = append(kept.missing, Missing{Table: key, Reason: "a hub cannot set it"})
		}
	}
	return kept, nil
}

// whyNotFromHub is "" for an entry that a hub may send.
func whyNotFromHub(checker *config.Checker, e entry) string {
	problems := config.ProblemsOf(checker.CheckHubFiles(config.HubFile{Text: entriesText([]entry{e})}))
	switch {
	case len(problems) == 0:
		return ""
	case slices.ContainsFunc(problems, config.Problem.NamesLocal):
		return readsLocal
	}
	return problems[0].Key + ": " + problems[0].Message
}

func missingEntry(e entry, reason string) Missing {
	return Missing{Table: e.id.Table, Name: config.NameOf(e.id.Table, e.keys), Reason: reason, Text: entriesText([]entry{e})}
}

// AddTo puts each entry that the site lacks into its managed file, and gives how many those are and all that did not come back.
// An entry that does not fit is left out alone. One that depends on it is added, and waits for it.
func (k Kept) AddTo(cfg *config.Config, managed *edit.File) (added int, missing []Missing, err error) {
	own, err := ownEntries(cfg)
	if err != nil {
		return 0, nil, err
	}
	r := restoration{cfg: cfg, path: managed.Path, list: entriesOf(managed.Values, place{}), missing: slices.Clone(k.missing)}
	before := len(r.list)
	r.add(r.withinLimits(without(k.entries, own)))
	if len(r.list) > before {
		managed.Replace(managedText(r.list))
	}
	return len(r.list) - before, r.missing, nil
}

// without also leaves out an entry that list repeats.
func without(list, others []entry) (rest []entry) {
	taken := map[config.EntryID]bool{}
	for _, e := range others {
		taken[e.id] = true
	}
	for _, e := range list {
		if !taken[e.id] {
			rest = append(rest, e)
		}
		taken[e.id] = true
	}
	return rest
}

// restoration is one restore on its way.
type restoration struct {
	cfg  *config.Config
	path string
	// list is the managed file's entries so far.
	list    []entry
	missing []Missing
	trials  int
}

func (r *restoration) withinLimits(wanted []entry) (fitting []entry) {
	counts := map[string]int{}
	for _, e := range r.list {
		counts[e.id.Table]++
	}
	// A device that has the id of another layer's takes no more room.
	devices := map[string]bool{}
	for _, d := range r.cfg.Devices {
		devices[d.ID] = true
	}
	for _, e := range wanted {
		counts[e.id.Table]++
		isDevice := e.id.Table == config.DeviceTable
		switch most := config.MaxEntries(e.id.Table); {
		case most > 0 && counts[e.id.Table] > most:
			r.leaveOut(e, fmt.Sprintf("there can be at most %d %ss", most, e.id.Table))
			continue
		case isDevice && !devices[e.id.Name] && len(devices) >= r.cfg.Status.MaxDevices:
			r.leaveOut(e, fmt.Sprintf("status.max_devices is %d", r.cfg.Status.MaxDevices))
			continue
		case isDevice:
			devices[e.id.Name] = true
		}
		fitting = append(fitting, e)
	}
	return fitting
}

// add halves a list that does not fit, until it has found the entries that are the cause.
func (r *restoration) add(wanted []entry) {
	if len(wanted) == 0 {
		return
	}
	next := slices.Concat(r.list, wanted)
	reason := r.whyNot(next)
	switch {
	case reason == "":
		r.list = next
	case len(wanted) > 1 && r.trials < maxTrials:
		r.add(wanted[:len(wanted)/2])
		r.add(wanted[len(wanted)/2:])
	default:
		for _, e := range wanted {
			r.leaveOut(e, reason)
		}
	}
}

// whyNot is "" if the config is valid with this managed file, and keeps all of the hub's that it has now.
func (r *restoration) whyNot(list []entry) string {
	r.trials++
	sources := r.cfg.Held()
	sources.Edits = map[string]string{r.path: managedText(list)}
	next, err := config.Load(sources)
	if problems := config.ProblemsOf(err); len(problems) > 0 {
		return problems[0].Message
	}
	if err != nil {
		return err.Error()
	}
	return next.HubConflictSince(r.cfg)
}

func (r *restoration) leaveOut(e entry, reason string) {
	r.missing = append(r.missing, missingEntry(e, reason))
}

// Adopt copies the hub's entries that are in force into the managed file, over those that they hide. It gives their number.
func Adopt(cfg *config.Config, managed *edit.File) (int, error) {
	adopted, err := fromHub(cfg)
	if err != nil {
		return 0, err
	}
	findsByMAC := map[string]bool{}
	for _, d := range cfg.Devices {
		findsByMAC[d.ID] = d.FindByMAC
	}
	for _, e := range adopted {
		if e.id.Table == config.DeviceTable && e.keys["find_by_mac"] == nil && findsByMAC[e.id.Name] != cfg.FindByMAC {
			e.keys["find_by_mac"] = findsByMAC[e.id.Name]
		}
	}
	managed.Replace(managedText(append(without(entriesOf(managed.Values, place{}), adopted), adopted...)))
	return len(adopted), nil
}
