package inventory

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"siterelay/config/edit"
)

const hidden = "(hidden)"

// Change is one key of a device that gets a new value. No secret is shown.
type Change struct {
	Key  string `json:"key"`
	From string `json:"from,omitempty"`
	To   string `json:"to"`
}

func (c Change) String() string {
	if c.From == "" {
		return fmt.Sprintf(`%s "%s"`, c.Key, c.To)
	}
	return fmt.Sprintf(`%s "%s" (was "%s")`, c.Key, c.To, c.From)
}

func changes(old, next edit.Device) (list []Change) {
	for _, key := range slices.Sorted(maps.Keys(next)) {
		if key != "id" && next[key] != old[key] {
			list = append(list, Change{Key: key, From: shown(old, key), To: shown(next, key)})
		}
	}
	return list
}

func shown(d edit.Device, key string) string {
	name, isOption := strings.CutPrefix(key, edit.OptionPrefix)
	if _, secret := secretOption(d["url"], name); isOption && secret && d[key] != "" {
		return hidden
	}
	if key != "url" {
		return d[key]
	}
	query := queryOf(d[key])
	if len(query) == 0 {
		return PublicURL(d[key])
	}
	for name := range query {
		if _, secret := secretOption(d[key], name); secret {
			query.Set(name, "hidden")
		}
	}
	before, _, _ := strings.Cut(d[key], "?")
	return before + "?" + encodeQuery(query)
}
