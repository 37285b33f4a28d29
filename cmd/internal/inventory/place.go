package inventory

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"siterelay/config"
	"siterelay/config/edit"
	"siterelay/relay/lazy"
)

// What becomes of a row.
const (
	Added     = "added"
	Updated   = "updated"
	Unchanged = "unchanged"
	NotPlaced = "not placed"
	// PassedOver is for a row that is no device, such as a total. There is nothing to mend.
	PassedOver = "passed over"
)

// Outcome is what one row did.
type Outcome struct {
	// Sheet is empty for CSV.
	Sheet  string `json:"sheet,omitempty"`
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

// Where names the row, as in "line 4" or `sheet "Tills", row 4`.
func (o Outcome) Where() string { return where(o.Sheet, o.Line) }

func where(sheet string, line int) string {
	if sheet == "" {
		return lineOrRow(sheet, line)
	}
	return fmt.Sprintf("sheet %.40q, %s", sheet, lineOrRow(sheet, line))
}

// placement is a row on its way into the config. Each step of Place fills in more, or sets the row's err to leave it out.
type placement struct {
	parsedRow
	// old is the configured device that the row is about, or nil for a new one.
	old edit.Device
	// next is the device as the row leaves it.
	next edit.Device
	note string
	// The rest is only for an upload. See managed.go.
	keepsURL   bool
	secretKeys []string
	isFixed    bool
}

func (p *placement) changesDevice() bool {
	return p.err == nil && !p.isFixed && (!maps.Equal(p.old, p.next) || len(p.secretKeys) > 0)
}

// Place puts rows into the files in memory, leaving out those that would make the config wrong. It may be called once.
func (inv *Inventory) Place(rows []Row) []Outcome {
	_, outcomes := inv.place(rows)
	return outcomes
}

func (inv *Inventory) place(rows []Row) ([]*placement, []Outcome) {
	all := make([]*placement, len(rows))
	for i, row := range rows {
		all[i] = &placement{parsedRow: parseRow(row)}
	}
	joinTwins(all)
	devices := slices.DeleteFunc(slices.Clone(all), func(p *placement) bool { return p.skip != "" })
	inv.matchDevices(devices)
	for _, p := range devices {
		p.decideLink()
		p.keepHostName()
	}
	inv.assignIDs(devices)
	var checker config.Checker
	for _, p := range devices {
		if p.err == nil && inv.isUpload {
			inv.keepHiddenParts(p)
		}
		if p.err == nil {
			p.next, p.note, p.err = p.buildDevice()
		}
		if p.err == nil && inv.isUpload {
			inv.limitUpload(p)
		}
		if p.changesDevice() {
			p.err = inv.checkNotHubs(p.old["id"])
		}
		// This comes before the config's rules, which read the files that options name.
		if p.changesDevice() && !p.FromCommandLine {
			p.err = checkSheetLimits(p.old, p.next, p.stated)
		}
		if p.changesDevice() && inv.fileOf(p.old["id"]) == inv.managed {
			p.err = checkRemote(p.next)
		}
		if p.changesDevice() {
			p.err = checkConfigRules(&checker, p.next, inv.fileOf(p.old["id"]))
		}
	}
	inv.refuseConflicts(devices)

	outcomes := make([]Outcome, len(all))
	for i, p := range all {
		outcomes[i] = inv.apply(p)
	}
	return all, outcomes
}

// fileAndLine starts each line of a config's error.
var fileAndLine = lazy.Regexp(`(?m)^.*?:\d+: (device(\.|: ))?`)

// checkConfigRules checks one device as if its file held nothing else.
func checkConfigRules(checker *config.Checker, d edit.Device, file *edit.File) error {
	if err := file.Editable(); err != nil {
		return err
	}
	alone := maps.Clone(d)
	delete(alone, "depends_on")
	scratch, _ := edit.Parse(file.Path, "") // An empty text is valid.
	scratch.Add(alone)
	if err := checker.Check(file.Path, scratch.Text()); err != nil {
		mistakes := fileAndLine.ReplaceAllString(err.Error(), "")
		return errors.New(strings.ReplaceAll(mistakes, "\n", "; "))
	}
	return nil
}

func (inv *Inventory) apply(p *placement) Outcome {
	switch {
	case p.skip != "":
		return p.leftOut(PassedOver, p.skip)
	case p.err != nil:
		return p.leftOut(NotPlaced, p.err.Error())
	}
	outcome := Outcome{
		Sheet:  p.Sheet,
		Line:   p.Line,
		Result: Unchanged,
		ID:     p.next["id"],
		Name:   p.next["name"],
		Group:  p.next["group"],
		URL:    PublicURL(p.next["url"]),
		Note:   p.note,
	}
	if p.isFixed {
		outcome.Result = Fixed
		outcome.Changes = listChanges(p.old, p.next, p.secretKeys)
	}
	if !p.changesDevice() {
		return outcome
	}
	file := inv.fileOf(p.old["id"])
	outcome.File = file.Path
	outcome.Changes = listChanges(p.old, p.next, p.secretKeys)
	if p.old == nil {
		outcome.Result = Added
		file.Begin(newFileHeading)
		file.Add(p.next)
	} else {
		outcome.Result = Updated
		outcome.Changed = changedKeys(p.old, p.next, p.secretKeys)
		file.Update(p.old, p.next)
	}
	return outcome
}

func (p *placement) leftOut(result, why string) Outcome {
	return Outcome{Sheet: p.Sheet, Line: p.Line, Result: result, ID: p.Cells["id"], Name: p.stated["name"], Group: p.stated["group"], Note: why}
}
