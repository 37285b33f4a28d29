package demo

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"siterelay/config"
	"siterelay/config/edit"
	"siterelay/devices/drivers"
	"siterelay/devices/shop"
	"siterelay/relay/datafile"
	"siterelay/relay/platform"
)

// The simulated devices are in the managed layer, so that Settings can change them as it would real ones.
// Those that need what only a hand-written file may say are in such a file, which exists only in memory.

// isLeftOut reports whether a key or a variable of the user's own would have the demo touch their devices, receivers or backups.
func isLeftOut(name string) bool {
	name = strings.TrimPrefix(strings.ToLower(name), "siterelay_")
	return slices.ContainsFunc([]string{"device", "alert", "webhook", "heartbeat_url", "uplink", "mqtt", "backup"}, func(key string) bool {
		return name == key || strings.HasPrefix(name, key+"_")
	})
}

// loadConfig gives a config with no devices or receivers but the simulated ones, and those that were added in Settings.
func loadConfig(sources config.Sources, simulated *shop.Shop) (*config.Config, error) {
	own := sources
	own.FilesOnly = true
	cfg, err := config.Load(own)
	if err != nil {
		return nil, err
	}
	sources.Edits = map[string]string{}
	for _, doc := range cfg.Documents() {
		if doc.Managed {
			continue
		}
		sources.Edits[doc.Path], err = withoutLeftOut(doc)
		if err != nil {
			return nil, err
		}
	}
	sources.Env = func(name string) (string, bool) {
		if isLeftOut(name) {
			return "", false
		}
		return own.Variable(name), true
	}

	file, err := edit.Parse(filepath.Join(filepath.Dir(sources.MainFile()), "conf.d", "simulated-shop.toml"), "")
	if err != nil {
		return nil, err
	}
	for _, d := range simulated.Devices() {
		if !canBeManaged(d) {
			file.Add(written("", d))
		}
	}
	sources.Edits[file.Path] = file.Text()
	return config.Load(sources)
}

func withoutLeftOut(doc config.Document) (string, error) {
	values, err := edit.Values(doc.Path, doc.Text)
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(values, func(key string, _ any) bool { return isLeftOut(key) })
	text, err := toml.Marshal(values)
	return string(text), err
}

func canBeManaged(d shop.Device) bool { return drivers.CheckRemote(d.URL, d.Options) == nil }

// storeDevices puts the simulated devices in a demo's managed file. One that an earlier demo left there only gets its new port.
func storeDevices(dataDir, branch string, simulated *shop.Shop) error {
	lock, err := platform.TryLockFolder(dataDir)
	if errors.Is(err, platform.ErrLocked) {
		return nil // Another demo runs there, and the gateway will say so.
	}
	if err != nil {
		return err
	}
	defer lock.Close()
	text, err := config.ReadManaged(dataDir)
	if err != nil {
		return err
	}
	file, err := edit.Parse(config.ManagedFile(dataDir), cmp.Or(text, edit.ManagedHeading))
	if err != nil {
		return err
	}
	earlier := map[string]edit.Device{}
	for _, d := range file.Devices() {
		earlier[d["id"]] = d
	}
	for _, d := range simulated.Devices() {
		switch old := earlier[d.ID]; {
		case !canBeManaged(d):
		case old == nil:
			file.Add(written(branch, d))
		default:
			file.Update(old, withAddressOf(old, d))
		}
	}
	return datafile.Write(file.Path, []byte(file.Text()))
}

// written gives a simulated device's keys.
func written(branch string, d shop.Device) edit.Device {
	listed := listedDetails(branch, d)
	keys := edit.Device{"id": d.ID, "name": d.Name, "kind": string(d.Kind), "group": d.Group, "model": listed.Model, "serial": listed.Serial}
	if d.Interval != 0 {
		keys["interval"] = d.Interval.String()
	}
	if d.Timeout != 0 {
		keys["timeout"] = d.Timeout.String()
	}
	if d.Failures != 0 {
		keys["failures"] = strconv.Itoa(d.Failures)
	}
	for heading, text := range listed.Fields {
		keys[edit.FieldPrefix+heading] = text
	}
	return withAddressOf(keys, d)
}

// withAddressOf gives keys with a simulated device's URL and options in place of their own.
func withAddressOf(keys edit.Device, d shop.Device) edit.Device {
	next := maps.Clone(keys)
	maps.DeleteFunc(next, func(key, _ string) bool { return key == "mac" || strings.HasPrefix(key, edit.OptionPrefix) })
	next["url"] = d.URL
	for name, value := range d.Options {
		next[edit.OptionPrefix+name] = value
	}
	return next
}
