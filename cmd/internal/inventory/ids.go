package inventory

import (
	"cmp"
	"fmt"
	"strings"

	"siterelay/config/edit"
	"siterelay/devices"
)

// maxBaseIDBytes leaves room in an id for a number.
const maxBaseIDBytes = 58

// assignIDs makes ids for the new devices that have none. A pushed device has no address to be matched by,
// so its row takes back the id, and with it the device, that an earlier import gave it.
func (inv *Inventory) assignIDs(all []*placement) {
	taken := map[string]bool{devices.SiteRoom: true}
	unmatched := map[string]edit.Device{}
	for _, d := range inv.Devices {
		taken[strings.ToLower(d["id"])] = true
		unmatched[d["id"]] = d
	}
	for _, p := range all {
		taken[strings.ToLower(p.stated["id"])] = true
		delete(unmatched, p.old["id"])
	}
	repeats := map[string]int{}
	for _, p := range all {
		if p.old != nil || p.stated["id"] != "" || p.err != nil {
			continue
		}
		base := p.baseID()
		id := base
		for taken[id] && !p.isSamePushedDevice(unmatched[id]) {
			repeats[base]++
			id = fmt.Sprint(base, "-", repeats[base]+1)
		}
		p.stated["id"] = id
		p.old = unmatched[id]
		taken[id] = true
		delete(unmatched, id)
	}
}

// baseID is made of the group and the name, as in "stall-4-receipts". A name with no Latin letters gives way to the kind.
func (r *parsedRow) baseID() string {
	id := slug(r.stated["name"])
	if strings.Trim(id, "0123456789-") == "" {
		kind := cmp.Or(r.stated["kind"], string(r.family.kind), "device")
		id = slug(kind + " " + cmp.Or(id, r.host))
	}
	if group := slug(r.stated["group"]); group != "" && !strings.Contains("-"+id+"-", "-"+group+"-") {
		id = group + "-" + id
	}
	return strings.TrimRight(id[:min(len(id), maxBaseIDBytes)], "-")
}

func (r *parsedRow) isSamePushedDevice(d edit.Device) bool {
	bothPushed := r.stated["url"] == pushURL && hasValue(d, "url", pushURL)
	return bothPushed && hasValue(d, "name", r.stated["name"]) && hasValue(d, "group", r.stated["group"])
}
