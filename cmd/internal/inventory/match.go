package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"siterelay/config/edit"
	"siterelay/devices"
)

// match finds each row's device by the first sign that fits exactly one row and one device that are still free.
// The name comes before the hardware, so that a replaced printer keeps its history.
func (inv *Inventory) match(all []*placement) {
	type sign func(d edit.Device, host string) string
	byID := func(d edit.Device, _ string) string { return d["id"] }
	signs := []sign{
		byID,
		func(d edit.Device, _ string) string { return strings.ToLower(d["id"]) },
		func(d edit.Device, _ string) string {
			return both(strings.ToLower(d["name"]), "/"+strings.ToLower(d["group"]))
		},
		func(d edit.Device, _ string) string { mac, _ := readMAC(d["mac"]); return mac },
		func(d edit.Device, host string) string { return both(strings.ToLower(d["name"]), host) },
		func(d edit.Device, _ string) string { return strings.TrimPrefix(PublicURL(d["url"]), "push:") },
		func(_ edit.Device, host string) string { return host },
	}
	taken := map[string]bool{}
	for rank, sign := range signs {
		free, rows := map[string][]edit.Device{}, map[string][]*placement{}
		for _, d := range inv.Devices {
			if key := sign(d, locate(d["url"]).host); key != "" && !taken[d["id"]] {
				free[key] = append(free[key], d)
			}
		}
		for _, p := range all {
			if key := sign(p.given, p.host); p.old == nil && (rank < 2 || p.given["id"] == "") {
				rows[key] = append(rows[key], p)
			}
		}
		for key, found := range free {
			byAddress := rank >= len(signs)-2
			if claims := rows[key]; len(found) == 1 && len(claims) > 0 && claims[0].first(claims[1:]) && (!byAddress || !claims[0].stranger(found[0])) {
				claims[0].old, taken[found[0]["id"]] = found[0], true
			}
		}
	}
}

func both(a, b string) string {
	if a == "" || b == "" {
		return ""
	}
	return tidy(a) + "\n" + b
}

// first reports whether the other rows only repeat this one's address, and so are no rivals for a device.
func (p *placement) first(others []*placement) bool {
	return !slices.ContainsFunc(others, func(o *placement) bool { return o.host != p.host || o.given["url"] != p.given["url"] })
}

// stranger reports whether a row that shares only an address with a device is plainly about another one.
func (p *placement) stranger(d edit.Device) bool {
	differs := func(key string) bool { return p.given[key] != "" && d[key] != "" && !says(d, key, p.given[key]) }
	return differs("name") && (differs("mac") || differs("group"))
}

// name makes ids for the new devices that have none. A pushed device has no address to be found by,
// so its row takes back the id that an earlier import gave it.
func (inv *Inventory) name(all []*placement) {
	taken := map[string]bool{devices.SiteRoom: true}
	unmatched := map[string]edit.Device{}
	for _, d := range inv.Devices {
		taken[strings.ToLower(d["id"])], unmatched[d["id"]] = true, d
	}
	for _, p := range all {
		taken[strings.ToLower(p.given["id"])] = true
		delete(unmatched, p.old["id"])
	}
	counts := map[string]int{}
	for _, p := range all {
		if p.old != nil || p.given["id"] != "" || p.fault != nil {
			continue
		}
		base, group := slug(p.given["name"]), slug(p.given["group"])
		if strings.Trim(base, "0123456789-") == "" {
			base = slug(cmp.Or(p.given["kind"], string(p.family.kind), "device") + " " + cmp.Or(base, p.host))
		}
		if group != "" && !strings.Contains("-"+base+"-", "-"+group+"-") {
			base = group + "-" + base
		}
		base = strings.TrimRight(base[:min(len(base), 58)], "-")
		id := base
		for taken[id] && !p.pushedTwin(unmatched[id]) {
			counts[base]++
			id = fmt.Sprint(base, "-", counts[base]+1)
		}
		p.given["id"], taken[id], p.old = id, true, unmatched[id]
		delete(unmatched, id)
	}
}

func (p *placement) pushedTwin(d edit.Device) bool {
	return p.given["url"] == "push:" && says(d, "url", "push:") && says(d, "name", p.given["name"]) && says(d, "group", p.given["group"])
}
