package config

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"siterelay/devices/drivers"
)

// Two layers lie in the data folder: the hub's (hub_layer.go) and the dashboard's (managed.go). Hand-written files win over
// both, and the hub's over the dashboard's. Since their text comes from other machines, they may name nothing on this one.

// layer says who wrote a document.
type layer int

const (
	handWrittenLayer layer = iota
	hubLayer
	dashboardLayer
)

// remoteKeys lists the keys of a table that a remote layer may set. Every other key is closed, and so is a new one.
// A key belongs here only if a reload applies it, and if it has no say over another layer's secrets.
func remoteKeys(table reflect.Type) []string {
	switch table {
	case reflect.TypeFor[Config]():
		return strings.Fields("device group hours needs alert webhook typing heartbeat_url heartbeat_interval find_by_mac")
	case reflect.TypeFor[Device]():
		return strings.Fields("id url name kind group interval timeout failures silence depends_on mac find_by_mac model serial fields options")
	case reflect.TypeFor[Group]():
		return strings.Fields("name hours needs")
	case reflect.TypeFor[Alert]():
		return strings.Fields("name type url states about verdicts groups kinds reasons sites gateway hold repeat unless_taken summary " +
			"token user password from to tenant client_id client_secret token_url scope headers body max_length")
	case reflect.TypeFor[Webhook]():
		return strings.Fields("name url secret")
	case reflect.TypeFor[Typing]():
		return strings.Fields("enabled lease sample_rate")
	}
	return nil
}

var errNamesLocal = errors.New("only a hand-written file may name a file or a variable of the gateway; give the value itself")

// NamesLocal reports whether the mistake is a remote layer's naming a file or a variable.
func (p Problem) NamesLocal() bool { return p.Message == errNamesLocal.Error() }

// failClosedKey reports a key that a remote layer may not set. Of a whole table, it names each key.
func (l *loader) failClosedKey(f field, value any, at position) {
	if f.isPath && strings.Contains(at.path, ".") {
		l.fail(at, "%v", errNamesLocal)
		return
	}
	message := "belongs in a hand-written file on the gateway"
	if at.layer() == hubLayer {
		message = "cannot be set from the hub; it " + message
	}
	table, _ := value.(map[string]any)
	if len(table) == 0 {
		l.fail(at, "%s", message)
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		l.fail(at.key(key), "%s", message)
	}
}

// markRemote makes a parsed document part of a remote layer.
func (d *document) markRemote(of layer) {
	d.layer = of
	d.setAside = map[string]bool{}
	d.entries = map[string]EntryID{}
	d.eachEntry(func(entry EntryID, at position) { d.entries[at.path] = entry })
}

// declarations says where each entry is set by the layer that wins.
type declarations map[EntryID]position

// handWrittenEntries counts variables and flags in.
func (l *loader) handWrittenEntries(documents []*document) declarations {
	declared := declarations{}
	for _, doc := range documents {
		doc.eachEntry(func(entry EntryID, at position) { declared[entry] = at })
	}
	for _, key := range slices.Sorted(maps.Keys(l.setAt)) {
		first, _, _ := strings.Cut(key, ".")
		if table := TableOf(first); table != "" && l.setAt[key].doc == nil {
			declared[EntryID{Table: table}] = l.setAt[key]
		}
	}
	return declared
}

// bindRemoteLayers lays both layers over c, but for the entries that a stronger layer declares.
func (l *loader) bindRemoteLayers(c *Config, handWritten []*document) {
	dir := cmp.Or(l.sources.ManagedDir, c.DataDir)
	managed := l.openManaged(c, dir)
	fromHub := l.openHub(c, dir)
	if managed == nil && len(fromHub) == 0 {
		return
	}
	declared := l.handWrittenEntries(handWritten)
	l.declareHub(c, fromHub, declared)
	if managed != nil {
		l.yieldManaged(c, managed, declared)
		l.bindRemote(c, managed)
	}
	// The hub's come last, so that a limit on all layers together is passed in an entry that can be left out.
	for _, doc := range fromHub {
		l.bindRemote(c, doc)
	}
}

// bindRemote binds the entries that are not set aside.
func (l *loader) bindRemote(c *Config, doc *document) {
	maps.DeleteFunc(doc.table, func(key string, _ any) bool { return doc.setAside[strings.ToLower(key)] })
	// The hub's find_by_mac is for its own devices. Any other's secret could follow a forged MAC.
	ownFindByMAC := c.FindByMAC
	l.bindDocument(c, doc)
	if l.setAt[findByMACKey].doc == doc {
		l.hubFindByMAC = new(c.FindByMAC)
	}
	c.FindByMAC = ownFindByMAC
}

// checkRemoteDevice reports whether a device's layer may have it. Only the shop knows what is on its serial ports.
func (l *loader) checkRemoteDevice(d *Device, at position) bool {
	if at.layer() == hubLayer && drivers.NamesPath(d.URL) {
		l.fail(at.key("url"), "a serial port or another path of the gateway cannot be set from the hub")
		return false
	}
	if refusal := drivers.CheckRemote(d.URL, d.Options); refusal != nil {
		l.fail(at.key(refusal.Key), "%s", refusal.Message)
		return false
	}
	return true
}

// checkRemoteAddress keeps a remote layer's receiver from the hosts and ports that its web pages may not have:
// a message to a printer's port would be printed.
func (l *loader) checkRemoteAddress(address Secret, at position) {
	parsed, err := url.Parse(strings.TrimSpace(string(address)))
	if !at.isRemote() || err != nil || parsed.Host == "" {
		return // A wrong address is reported elsewhere.
	}
	if refusal := drivers.CheckRemote("https://"+parsed.Host, nil); refusal != nil {
		l.fail(at, "%s", refusal.Message)
	}
}
