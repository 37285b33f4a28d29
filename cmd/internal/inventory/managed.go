package inventory

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"siterelay/cmd/internal/settings"
	"siterelay/config"
	"siterelay/config/edit"
	"siterelay/devices/drivers"
)

// A sheet that is uploaded in the dashboard changes only the managed file. Its sender has no shell, and may read no secret.

// What else becomes of a row, or of a device that no row is about.
const (
	// Fixed is for a row that would change a device of a hand-written file, or of the hub.
	Fixed   = "fixed"
	Removed = "removed"
	// Kept is for a device that would be removed, if something did not stand in the way.
	Kept = "kept"
)

// OpenManaged is Open for the dashboard. Only managed is changed, and new devices go there.
func OpenManaged(cfg *config.Config, managed *edit.File) (*Inventory, error) {
	inv, err := openFixed(cfg)
	if err != nil {
		return nil, err
	}
	inv.addManaged(cfg, managed)
	inv.newDevicesFile = managed
	inv.isUpload = true
	return inv, nil
}

// PlaceUpload is Place for an inventory from OpenManaged. With removeOthers, the managed devices that no row is about go too.
func (inv *Inventory) PlaceUpload(rows []Row, removeOthers bool) []Outcome {
	inv.managed.Begin(edit.ManagedHeading)
	all, outcomes := inv.place(rows)
	if removeOthers {
		outcomes = append(outcomes, inv.removeUnlisted(all)...)
	}
	for i := range outcomes {
		outcomes[i].prepareForDashboard()
	}
	return outcomes
}

func (o *Outcome) prepareForDashboard() {
	o.File = ""
	o.Note = WithoutCommands(o.Note)
	o.URL = settings.ShownURL(o.URL)
	for i, change := range o.Changes {
		if change.Key == "url" {
			o.Changes[i] = Change{Key: change.Key, From: settings.ShownURL(change.From), To: settings.ShownURL(change.To)}
		}
	}
}

// shownURL hides more from the dashboard than from a command, whose user can read the config anyway.
func (inv *Inventory) shownURL(deviceURL string) string {
	if inv.isUpload {
		return settings.ShownURL(PublicURL(deviceURL))
	}
	return PublicURL(deviceURL)
}

// hasHiddenParts is true of a URL that the dashboard does not show whole.
func hasHiddenParts(deviceURL string) bool {
	return PublicURL(deviceURL) != deviceURL || settings.ShownURL(deviceURL) != deviceURL
}

// keepHiddenParts takes a web page's URL as it was downloaded to mean the stored one.
func (inv *Inventory) keepHiddenParts(p *placement) {
	if isWebURL(p.old["url"]) && p.stated["url"] == inv.shownURL(p.old["url"]) {
		p.stated["url"] = PublicURL(p.old["url"])
		p.keepsURL = true
	}
}

// WithoutCommands rewords a message for someone who has the dashboard, and no command line.
func WithoutCommands(message string) string {
	if cause, _, found := strings.Cut(message, `which a sheet cannot decide: use "siterelay`); found {
		return cause + "which a sheet cannot decide: change this device in its own form"
	}
	return strings.NewReplacer(
		addByHand, "that takes a config file on the gateway",
		" with --encoding", ` under "More"`,
		" with --sheet", ` under "More"`,
		"--model or --driver", "model or driver",
		`: use "siterelay device list --json"`, "",
	).Replace(message)
}

// limitUpload is given a row whose device is built.
func (inv *Inventory) limitUpload(p *placement) {
	p.secretKeys = statedSecrets(p)
	if file := inv.fileOf(p.old["id"]); file != inv.managed && p.changesDevice() {
		p.isFixed = true
		p.note = fmt.Sprintf("it is set in %s on the gateway, and can only be changed there", filepath.Base(file.Path))
		if err := inv.checkNotHubs(p.old["id"]); err != nil {
			p.note = err.Error()
		}
	}
	deviceURL := p.next["url"]
	if !p.changesDevice() || !isWebURL(deviceURL) || deviceURL == p.old["url"] {
		return
	}
	switch {
	case slices.Contains(strings.FieldsFunc(deviceURL, func(r rune) bool { return strings.ContainsRune("/?&=;#", r) }), "hidden"):
		p.err = errors.New(`its URL says "hidden" where a download left out a secret: put the secret back`)
	case hasHiddenParts(deviceURL) && !slices.Contains(p.secretKeys, "url"):
		p.err = movedSecretError("secret in its URL", p.old)
	}
}

// statedSecrets lists the keys in which a row gives a secret. They count as changed whatever is stored,
// or a preview would confirm a guess.
func statedSecrets(p *placement) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(p.stated)) {
		name, isOption := strings.CutPrefix(key, edit.OptionPrefix)
		if isOption && isSecret(p.next["url"], name) {
			keys = append(keys, key)
		}
	}
	if !p.keepsURL && (hasHiddenParts(p.stated["url"]) || hasHiddenParts(p.link.url) && p.link.url == p.next["url"]) {
		keys = append(keys, "url")
	}
	return keys
}

func checkRemote(d edit.Device) error {
	if refusal := drivers.CheckRemote(d["url"], d.Options()); refusal != nil {
		return errors.New(refusal.Message)
	}
	return nil
}

// removeUnlisted removes nothing while a row has a mistake, since that row may be about any of the devices.
func (inv *Inventory) removeUnlisted(all []*placement) (outcomes []Outcome) {
	// staying has the devices that stay, as they will be.
	staying := map[string]edit.Device{}
	for _, d := range inv.Devices {
		if inv.fileOf(d["id"]) != inv.managed {
			staying[d["id"]] = d
		}
	}
	hasMistake := false
	for _, p := range all {
		hasMistake = hasMistake || p.skip == "" && p.err != nil
		if p.changesDevice() {
			staying[p.next["id"]] = p.next
		} else if p.old != nil {
			staying[p.old["id"]] = p.old
		}
	}
	neededBy := inv.parentsOf(staying)
	for _, d := range inv.Devices {
		if staying[d["id"]] != nil {
			continue
		}
		outcome := Outcome{Result: Kept, ID: d["id"], Name: d["name"], Group: d["group"], URL: PublicURL(d["url"])}
		switch child := neededBy[d["id"]]; {
		case hasMistake:
			outcome.Note = "it is not in the sheet, but nothing is removed while a row has a mistake"
		case child != "":
			outcome.Note = "it is not in the sheet, but " + child + " depends on it"
		default:
			outcome.Result = Removed
			inv.managed.Remove(d["id"])
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

// parentsOf names a child for each device that one of staying depends on, also through others.
func (inv *Inventory) parentsOf(staying map[string]edit.Device) map[string]string {
	parentOf := map[string]string{}
	for _, d := range slices.AppendSeq(slices.Clone(inv.Devices), maps.Values(staying)) {
		parentOf[d["id"]] = d["depends_on"]
	}
	childOf := map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(staying)) {
		for parentOf[id] != "" && childOf[parentOf[id]] == "" {
			childOf[parentOf[id]] = id
			id = parentOf[id]
		}
	}
	return childOf
}
