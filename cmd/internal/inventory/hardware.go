package inventory

import (
	"strings"

	"siterelay/config/edit"
	"siterelay/relay/lazy"
)

// A device is a place in the shop, and outlives the machines that stand there.

// machineField matches the slug of a heading whose value goes with the machine. A note on the place stays.
var machineField = lazy.Regexp(`(^|-)(make|maker|manufacturer|brand|vendor|hersteller|marque|marca|asset|inventory|inventar\w*|serial|` +
	`firmware|imei|mac|ipv6|client-id|warranty|garantie|bought|purchased?|kaufdatum)(-|$)`)

// isOtherMachine reports whether the row shows that another machine has taken its device's place.
func (p *placement) isOtherMachine() bool {
	agrees := func(key string) bool { return p.stated[key] != "" && p.old[key] != "" && !p.contradicts(p.old, key) }
	// A row without an address corrects a value.
	if p.old == nil || (p.host == "" && p.stated["url"] == "") || agrees("mac") || agrees("serial") {
		return false
	}
	return p.contradicts(p.old, "mac") || p.contradicts(p.old, "serial") || (p.movesHost() && p.namesOtherModel())
}

func (p *placement) movesHost() bool {
	old := parseDeviceURL(p.old["url"]).host
	return p.host != "" && old != "" && p.host != old
}

// namesOtherModel takes "TM-T20" and "Epson TM-T20" for one.
func (p *placement) namesOtherModel() bool {
	old, stated := headingKey(p.old["model"]), headingKey(p.stated["model"])
	return !strings.Contains(old, stated) && !strings.Contains(stated, old)
}

// dropOldMachine takes out of d what told of the machine that has gone. The row then gives what it knows of the new one.
func (p *placement) dropOldMachine(d edit.Device) {
	delete(d, "mac")
	delete(d, "serial")
	// With no more than a new serial number, it is taken for another of the same model.
	if p.contradicts(p.old, "mac") {
		delete(d, "model")
	}
	for heading := range d.Fields() {
		if machineField.MatchString(slug(heading)) {
			delete(d, edit.FieldPrefix+heading)
		}
	}
}

// machineNote says what became of the old machine's values, where that is not plain.
func (p *placement) machineNote(d edit.Device) string {
	if p.isOtherMachine() {
		return "it is another machine, so what belonged to the old one goes"
	}
	isUnconfirmed := p.stated["mac"] == "" && p.stated["serial"] == "" && (d["mac"] != "" || d["serial"] != "")
	if p.movesHost() && isUnconfirmed {
		return "it is taken for the same machine at a new address; if it is another, give its MAC or serial"
	}
	return ""
}
