package inventory

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"siterelay/config/edit"
)

// What becomes of a row.
const (
	Added     = "added"
	Updated   = "updated"
	Unchanged = "unchanged"
	NotPlaced = "not placed"
)

// Outcome is what one row did.
type Outcome struct {
	Line   int    `json:"line"`
	Result string `json:"result"`
	ID     string `json:"id,omitempty"`
	Name   string `json:"name,omitempty"`
	Group  string `json:"group,omitempty"`
	URL    string `json:"url,omitempty"`
	// Changed lists the keys that an update sets.
	Changed []string `json:"changed,omitempty"`
	// Changes has every value that the row sets, and File is where they go.
	Changes []Change `json:"changes,omitempty"`
	File    string   `json:"file,omitempty"`
	// Note says why a row is not placed, or what its driver cannot tell.
	Note string `json:"note,omitempty"`
}

// placement is a row on its way into the config.
type placement struct {
	*wish
	next edit.Device
	note string
}

func (p *placement) changes() bool { return p.fault == nil && !maps.Equal(p.old, p.next) }

// Place puts rows into the files in memory, leaving out those that would make the config wrong. It may be called once.
func (inv *Inventory) Place(rows []Row) []Outcome {
	all := make([]*placement, len(rows))
	for i, row := range rows {
		all[i] = &placement{wish: readWish(row)}
	}
	inv.match(all)
	inv.name(all)
	for _, p := range all {
		if p.fault == nil {
			p.next, p.note, p.fault = p.device()
		}
		// Before the check, which reads the files that options name.
		if p.changes() && !p.Typed {
			p.fault = overreach(p.old, p.next, p.given)
		}
		if p.changes() {
			p.fault = check(p.next, inv.fileOf(p.old))
		}
	}
	// A row that is left out may take the ground from under another.
	for inv.refuseClashes(all) {
		continue
	}
	outcomes := make([]Outcome, len(all))
	for i, p := range all {
		outcomes[i] = inv.apply(p)
	}
	return outcomes
}

func (inv *Inventory) apply(p *placement) Outcome {
	if p.fault != nil {
		return Outcome{Line: p.Line, Result: NotPlaced, ID: p.Cells["id"], Name: p.Cells["name"], Group: p.Cells["group"], Note: p.fault.Error()}
	}
	d := p.next
	o := Outcome{Line: p.Line, Result: Unchanged, ID: d["id"], Name: d["name"], Group: d["group"], URL: PublicURL(d["url"]), Note: p.note}
	if p.changes() {
		o.Changes, o.File = changes(p.old, d), inv.fileOf(p.old).Path
	}
	switch {
	case p.old == nil:
		o.Result = Added
		inv.add(d)
	case p.changes():
		o.Result = Updated
		o.Changed = slices.DeleteFunc(slices.Sorted(maps.Keys(d)), func(key string) bool { return d[key] == p.old[key] })
		inv.fileOf(p.old).Update(p.old, d)
	}
	return o
}

// refuseClashes leaves out rows that are wrong only beside the other devices, and reports whether there were any.
func (inv *Inventory) refuseClashes(all []*placement) (refused bool) {
	changing := slices.DeleteFunc(slices.Clone(all), func(p *placement) bool { return !p.changes() })
	site := site{devices: map[string]edit.Device{}, claims: map[string]edit.Device{}}
	moving := map[string]bool{}
	for _, p := range changing {
		moving[p.old["id"]] = true
	}
	for _, d := range inv.Devices {
		if !moving[d["id"]] {
			site.add(d)
		}
	}
	for _, p := range changing {
		if p.fault = site.clash(p); p.fault == nil && p.old == nil && len(site.devices) >= inv.maxDevices {
			p.fault = fmt.Errorf("there are already %d devices (status.max_devices)", inv.maxDevices)
		}
		if refused = refused || p.fault != nil; p.fault == nil {
			site.add(p.next)
		}
	}
	if refused {
		return true
	}
	for _, p := range changing {
		p.fault = site.parentFault(p.next)
		refused = refused || p.fault != nil
	}
	return refused
}

// site is the devices as they would be.
type site struct{ devices, claims map[string]edit.Device }

// claims lists what only one device may have, by what to call it.
func claims(d edit.Device) map[string]string {
	all := map[string]string{"id": strings.ToLower(d["id"])}
	if mac, err := readMAC(d["mac"]); err == nil {
		all["MAC"] = mac
	}
	if at := locate(d["url"]); at.host != "" {
		all["IP address"] = at.host
	}
	if !strings.HasPrefix(strings.ToLower(d["url"]), "push:") {
		all["URL"] = fmt.Sprint(d["url"], d.Options())
	}
	return all
}

func (s site) add(d edit.Device) {
	s.devices[d["id"]] = d
	for what, value := range claims(d) {
		s.claims[what+value] = d
	}
}

// clash finds what a device would newly share with another. One host may be a printer and a scanner,
// or have several ports, but in a row that names no driver a shared address is a slip.
func (s site) clash(p *placement) error {
	old, d, guessed := p.old, p.next, p.driver == "" && p.given["url"] == ""
	held, wanted, at := claims(old), claims(d), locate(d["url"])
	for _, what := range []string{"id", "URL", "IP address", "MAC"} {
		other, shared := s.claims[what+wanted[what]]
		if !shared || old != nil && held[what] == wanted[what] {
			continue
		}
		there := locate(other["url"])
		rivals := isDialect(at.scheme) && isDialect(there.scheme) && at.scheme != there.scheme && (at.port == "" || there.port == "")
		if what == "IP address" && !rivals && !guessed || what == "MAC" && at.host == there.host {
			continue
		}
		return fmt.Errorf("%s has the same %s", other["id"], what)
	}
	return nil
}

func (s site) parentFault(d edit.Device) error {
	if parent := d["depends_on"]; parent != "" && s.devices[parent] == nil {
		return fmt.Errorf("depends_on: no device has the id %.70q", parent)
	}
	for up, steps := s.devices[d["depends_on"]], 0; up != nil && steps < len(s.devices); up, steps = s.devices[up["depends_on"]], steps+1 {
		if up["id"] == d["id"] {
			return errors.New("depends_on: it would depend on itself")
		}
	}
	return nil
}
