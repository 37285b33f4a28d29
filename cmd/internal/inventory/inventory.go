package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"siterelay/config"
	"siterelay/config/edit"
)

const newFileHeading = "# \"siterelay device\" adds devices here. You may edit this file too: your comments and settings stay.\n"

// Inventory is the devices of a config, as its files have them.
type Inventory struct {
	// Devices is as they were read, whatever has been placed or removed since.
	Devices []edit.Device
	// Files lists the config's files, and the one for new devices.
	Files []*edit.File

	homes      map[string]*edit.File
	newcomers  *edit.File
	maxDevices int
}

// Open reads the files of a valid config. New devices go to conf.d/devices.toml beside main.
func Open(cfg *config.Config, main string) (*Inventory, error) {
	inv := &Inventory{homes: map[string]*edit.File{}, maxDevices: cfg.Status.MaxDevices}
	paths, target := slices.Clone(cfg.Files), filepath.Join(filepath.Dir(main), "conf.d", "devices.toml")
	if !slices.Contains(paths, target) {
		paths = append(paths, target)
	}
	texts := config.Texts(main)
	for _, path := range paths {
		text, read := texts[path]
		if !read && slices.Contains(cfg.Files, path) {
			return nil, fmt.Errorf("%s cannot be read any more", path)
		}
		file, err := edit.Parse(path, text)
		if err != nil {
			return nil, err
		}
		inv.Files = append(inv.Files, file)
		for _, d := range file.Devices() {
			inv.Devices, inv.homes[d["id"]] = append(inv.Devices, d), file
		}
		if path == target {
			inv.newcomers = file
		}
	}
	return inv, nil
}

func (inv *Inventory) fileOf(d edit.Device) *edit.File {
	return cmp.Or(inv.homes[d["id"]], inv.newcomers)
}

func (inv *Inventory) add(d edit.Device) {
	inv.newcomers.Begin(newFileHeading)
	inv.newcomers.Add(d)
}

// Remove takes devices out of the files in memory, unless one that stays depends on them.
func (inv *Inventory) Remove(ids []string) error {
	for _, d := range inv.Devices {
		if !slices.Contains(ids, d["id"]) && slices.Contains(ids, d["depends_on"]) {
			return fmt.Errorf("%s depends on %s: remove it too, or change its depends_on in %s", d["id"], d["depends_on"], inv.fileOf(d).Path)
		}
	}
	for _, id := range ids {
		home := cmp.Or(inv.homes[id], inv.newcomers)
		if err := home.Editable(); err != nil {
			return err
		}
		home.Remove(id)
	}
	return nil
}

// Has reports whether the config declares a device.
func (inv *Inventory) Has(id string) bool { return inv.homes[id] != nil }

var whereInFile = regexp.MustCompile(`(?m)^.*?:\d+: (device(\.|: ))?`)

// check holds one device against the config's own rules, as if its file had nothing else.
func check(d edit.Device, home *edit.File) error {
	if err := home.Editable(); err != nil {
		return err
	}
	alone := maps.Clone(d)
	delete(alone, "depends_on")
	scratch, _ := edit.Parse(home.Path, "") // an empty text is valid
	scratch.Add(alone)
	if err := config.CheckText(home.Path, scratch.Text()); err != nil {
		return errors.New(strings.ReplaceAll(whereInFile.ReplaceAllString(err.Error(), ""), "\n", "; "))
	}
	return nil
}
