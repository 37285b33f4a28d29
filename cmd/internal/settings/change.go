package settings

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"siterelay/config"
	"siterelay/config/edit"
	"siterelay/relay/commands"
	"siterelay/rtc/api"
)

// Change makes one atomic change to the managed file, and gives the config that is then in force.
func (s *Settings) Change(ctx context.Context, actor string, editFile Edit) (*config.Config, error) {
	return s.commit(ctx, &draft{actor: actor, edit: editFile})
}

// Preview gives the config that Change would, or its refusal. It stores nothing.
func (s *Settings) Preview(editFile Edit) (*config.Config, error) {
	d := &draft{edit: editFile}
	cfg, err := s.options.Preview(Change{Edit: d.apply, Check: d.check})
	return cfg, refusalFor(err, d.subject)
}

func (s *Settings) commit(ctx context.Context, d *draft) (*config.Config, error) {
	cfg, err := s.options.Commit(ctx, Change{Actor: d.actor, Edit: d.apply, Check: d.check, Stored: func() { s.record(d) }})
	return cfg, refusalFor(err, d.subject)
}

// draft is one change on its way.
type draft struct {
	actor string
	edit  Edit
	// subject is the entry that the request is about, if it is about one. givenSecrets are those that it writes.
	subject      config.EntryID
	givenSecrets []string
	// onRecorded, if set, is called once the change is stored, and before the next begins.
	onRecorded func()

	// old and differences are known once the edit is made.
	old         *config.Config
	differences []difference
}

// difference is one entry before and after a change.
type difference struct{ before, after entry }

func (d *draft) apply(cfg *config.Config, managed *edit.File) error {
	// A reload may have turned it off while the request waited.
	if err := checkManage(cfg); err != nil {
		return err
	}
	before := entriesOf(managed.Values, place{})
	if err := d.edit(cfg, managed); err != nil {
		return err
	}
	values, err := edit.Values(managed.Path, managed.Text())
	if err != nil {
		return err
	}
	after := entriesOf(values, place{})
	d.old = cfg
	d.differences = d.compare(before, after)
	return d.checkCounts(after)
}

// compare counts a secret that is written as a difference, or else the audit trail could confirm a guess at it.
func (d *draft) compare(before, after []entry) []difference {
	gone := map[config.EntryID]entry{}
	for _, e := range before {
		gone[e.id] = e
	}
	var found []difference
	for _, e := range after {
		if old := gone[e.id]; !reflect.DeepEqual(old.keys, e.keys) || e.id == d.subject && len(d.givenSecrets) > 0 {
			found = append(found, difference{entry{id: e.id, keys: old.keys}, e})
		}
		delete(gone, e.id)
	}
	for _, e := range before {
		if _, isGone := gone[e.id]; isGone {
			found = append(found, difference{e, entry{id: e.id}})
		}
	}
	return found
}

func (d *draft) checkCounts(after []entry) error {
	counts := map[string]int{}
	for _, e := range after {
		counts[e.id.Table]++
	}
	for _, change := range d.differences {
		name := change.after.id.Table
		most := config.MaxEntries(name)
		if change.before.keys == nil && most > 0 && counts[name] > most {
			return api.Refuse(http.StatusUnprocessableEntity, commands.Invalid, "there can be at most %d %ss; remove one first", most, name)
		}
	}
	return nil
}

// check refuses what a load only warns of, since a load must not stop the gateway over a later edit by hand.
func (d *draft) check(next *config.Config) error {
	parents := map[string]string{}
	for _, device := range next.Devices {
		parents[device.ID] = device.DependsOn
	}
	for _, change := range d.differences {
		e := change.after
		if e.keys != nil && next.SetAside(e.id) {
			return checkNotFixed(next, e.id)
		}
		if e.id.Table != config.DeviceTable {
			continue
		}
		if parent := textAt(e.keys, "depends_on"); parent != parents[e.id.Name] && e.keys != nil {
			return d.invalidKey(e, "depends_on", fmt.Sprintf("no device has the id %.70q", parent))
		}
	}
	if len(next.Devices) > len(d.old.Devices) {
		if err := next.CheckCapacity(); err != nil {
			return api.Refuse(http.StatusUnprocessableEntity, commands.Invalid, "%v", err)
		}
	}
	return nil
}

func (d *draft) invalidKey(e entry, key, message string) error {
	if e.id == d.subject {
		return invalid(key, message)
	}
	return api.Refuse(http.StatusUnprocessableEntity, commands.Invalid, "%s: %s: %s", e, key, message)
}

// record writes a stored change to the audit trail. It names keys, and never a value.
func (s *Settings) record(d *draft) {
	for _, change := range d.differences {
		e, message := change.after, "setting changed"
		switch {
		case change.before.keys == nil:
			message = "setting added"
		case change.after.keys == nil:
			e, message = change.before, "setting removed"
		}
		keys := changedKeys(change.before.keys, change.after.keys, d.givenSecrets)
		s.options.Log.Info(message, "audit", true, "actor", d.actor, "table", e.id.Table, "name", config.NameOf(e.id.Table, e.keys), "keys", strings.Join(keys, " "))
		if change.after.keys == nil {
			s.revisions.forget(e.id)
		}
	}
	if len(d.givenSecrets) > 0 {
		s.revisions.noteSecretWritten(d.subject)
	}
	if d.onRecorded != nil {
		d.onRecorded()
	}
}

// changedKeys does not name single headers, since a secret may have been typed in place of a name.
func changedKeys(before, after table, written []string) []string {
	var keys []string
	for _, path := range slices.Concat(pathsOf(before), pathsOf(after)) {
		old, _ := valueAt(before, path)
		next, _ := valueAt(after, path)
		if reflect.DeepEqual(old, next) && !slices.Contains(written, path) {
			continue
		}
		if strings.HasPrefix(path, "headers.") {
			path = "headers"
		}
		keys = append(keys, path)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// refusalFor turns the config's mistakes into a 422, with a field for each that lies in subject. Other errors pass.
func refusalFor(err error, subject config.EntryID) error {
	problems := config.ProblemsOf(err)
	if problems == nil {
		return err
	}
	refusal := &api.Refusal{Status: http.StatusUnprocessableEntity, Code: commands.Invalid}
	var lines []string
	for _, problem := range problems {
		line := strings.TrimPrefix(problem.Key+": "+problem.Message, ": ")
		// A circle is reported at one of its devices, and the change has closed it.
		isCircle := subject.Table == config.DeviceTable && strings.HasSuffix(problem.Key, "depends_on")
		switch {
		case isCircle:
			refusal.Fields = append(refusal.Fields, api.Field{Key: "depends_on", Message: problem.Message})
		case problem.Entry.Table == "":
			line = problem.Line
		case problem.Entry != subject:
			line = fmt.Sprintf("%s: %s", entry{id: problem.Entry}, line)
		case problem.Key != "":
			refusal.Fields = append(refusal.Fields, api.Field{Key: problem.Key, Message: problem.Message})
		}
		lines = append(lines, line)
	}
	refusal.Message = strings.Join(lines, "\n")
	return refusal
}
