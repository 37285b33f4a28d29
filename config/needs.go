package config

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"siterelay/devices"
)

// Needs is how many devices of each kind must work. Nil is the default, and an empty one asks for no verdict.
type Needs map[devices.Kind]int

// These are what a hub takes from a site.
const (
	// MaxNeed is the most devices of one kind that can be needed.
	MaxNeed = 10_000
	// MaxNeedsBytes bounds all needs, with their groups' names, as JSON.
	MaxNeedsBytes = 64 << 10
)

func needKinds() (names []string) {
	for _, kind := range devices.Kinds() {
		names = append(names, string(kind))
	}
	return names
}

// readNeeds never gives nil, since a table that is there replaces the default. A count of 0 is left out.
func (l *loader) readNeeds(value any, at position) Needs {
	needs := Needs{}
	table, ok := value.(map[string]any)
	if !ok {
		l.fail(at, "must be a table of kinds and counts, such as { terminal = 1 }, or {} for no verdict")
	}
	given := map[string]string{}
	for _, spelling := range slices.Sorted(maps.Keys(table)) {
		kind := strings.ToLower(spelling)
		if !slices.Contains(needKinds(), kind) {
			l.failUnknown(at.key(spelling), "unknown kind of device", kind, needKinds())
			continue
		}
		if other, twice := given[kind]; twice {
			l.fail(at.key(spelling), "%s is set too; keep one of them", other)
		}
		given[kind] = spelling
		var count int
		bounds := field{min: "0", max: strconv.Itoa(MaxNeed)}
		l.bindSingle(reflect.ValueOf(&count).Elem(), bounds, "", table[spelling], at.key(spelling))
		if count > 0 {
			needs[devices.Kind(kind)] = count
		}
	}
	return needs
}

// checkNeedsSize measures the needs in the form in which they go to a hub.
func (l *loader) checkNeedsSize(c *Config) {
	all := map[string]any{"": map[string]any{"needs": c.Needs}}
	for _, group := range c.Groups {
		if group.Needs != nil {
			all[strings.ToLower(group.Name)] = map[string]any{"name": group.Name, "needs": group.Needs}
		}
	}
	encoded, _ := json.Marshal(all) // texts and numbers always encode
	if len(encoded) <= MaxNeedsBytes {
		return
	}
	for i, group := range slices.Backward(c.Groups) {
		if group.Needs != nil {
			l.fail(l.entryAt["group"][i].key("needs"), "too many groups have needs: with their names they take %d bytes, and the most is %d; "+
				"a group that needs one terminal can leave the key out", len(encoded), MaxNeedsBytes)
			return
		}
	}
}

// warnOfNeedsOnAHub finds needs that nothing reads.
func (l *loader) warnOfNeedsOnAHub(c *Config) {
	const message = "is not used on a hub, which goes by each site's own; set it in the site's config"
	if !c.IsHub() {
		return
	}
	if c.Needs != nil {
		l.warn(l.setAt["needs"], message)
	}
	for i, group := range c.Groups {
		if group.Needs != nil {
			l.warn(l.entryAt["group"][i].key("needs"), message)
		}
	}
}

// warnOfUnmetNeeds finds needs that the configured devices cannot meet. Devices that report by themselves still may,
// so a config with no devices gets no warning.
func (l *loader) warnOfUnmetNeeds(c *Config) {
	if len(c.Devices) == 0 {
		return
	}
	counts := map[string]map[devices.Kind]int{}
	count := func(key string, kind devices.Kind) {
		if counts[key] == nil {
			counts[key] = map[devices.Kind]int{}
		}
		counts[key][kind]++
	}
	const anyGroup = "\n" // no group has this name
	for _, d := range c.Devices {
		count("", d.Kind)
		if d.Group != "" {
			count(strings.ToLower(d.Group), d.Kind)
		} else if d.Pushed() {
			count(anyGroup, d.Kind)
		}
	}
	l.warnIfUnmet(l.setAt["needs"], "the site", c.Needs, counts[""], nil)
	for i, group := range c.Groups {
		at := l.entryAt["group"][i].key("needs")
		l.warnIfUnmet(at, strconv.Quote(group.Name), group.Needs, counts[strings.ToLower(group.Name)], counts[anyGroup])
	}
}

// warnIfUnmet takes a device with no kind for any kind, since it names its own. Those in mayJoin name their own group.
func (l *loader) warnIfUnmet(at position, who string, needs Needs, own, mayJoin map[devices.Kind]int) {
	for _, kind := range slices.Sorted(maps.Keys(needs)) {
		most := own[kind] + own[""] + mayJoin[kind] + mayJoin[""]
		if most < needs[kind] {
			l.warn(at.key(string(kind)), `is %d, but the config gives %s only %d; the verdict is "no" unless others report by themselves`, needs[kind], who, most)
		}
	}
}
