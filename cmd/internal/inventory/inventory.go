// Package inventory keeps the configured devices in step with a shop's spreadsheet.
//
// An import has three steps. ReadCSV (text.go, csv.go) or ReadWorkbook (workbook.go) gives the file's records. sheet.go finds
// the tables among them, with columns.go for the header and cells.go for each row. Then Inventory.Place turns the rows into
// edits of the config's files. Start reading at Place, in place.go.
// Export goes the other way. Nothing here writes a file or contacts a device.
package inventory

import (
	"cmp"
	"fmt"
	"path/filepath"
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
	// Files lists the config's files, and the one for new devices. Place and Remove change them in memory.
	Files []*edit.File

	fileByID       map[string]*edit.File
	newDevicesFile *edit.File
	managed        *edit.File
	// hubFiles are never changed, and so are not among Files.
	hubFiles   []*edit.File
	maxDevices int
	// isUpload is set by OpenManaged.
	isUpload bool
}

// Open takes the files of a valid config, as that read them. New devices go to conf.d/devices.toml beside the main file,
// or to the main file itself if another config would read that folder too.
func Open(cfg *config.Config, mainFile string) (*Inventory, error) {
	inv, err := openFixed(cfg)
	if err != nil {
		return nil, err
	}
	newDevicesPath := filepath.Join(filepath.Dir(mainFile), "conf.d", "devices.toml")
	if sharesFolder(mainFile) {
		newDevicesPath = mainFile
	}
	if at := slices.IndexFunc(inv.Files, func(file *edit.File) bool { return file.Path == newDevicesPath }); at >= 0 {
		inv.newDevicesFile = inv.Files[at]
	} else {
		inv.newDevicesFile, _ = edit.Parse(newDevicesPath, "") // An empty text is valid.
		inv.Files = append(inv.Files, inv.newDevicesFile)
	}
	if doc := cfg.ManagedDocument(); doc.Text != "" {
		managed, err := edit.Parse(doc.Path, doc.Text)
		if err != nil {
			return nil, err
		}
		inv.addManaged(cfg, managed)
	}
	return inv, nil
}

// openFixed takes the hand-written files and the hub's.
func openFixed(cfg *config.Config) (*Inventory, error) {
	inv := &Inventory{fileByID: map[string]*edit.File{}, maxDevices: cfg.Status.MaxDevices}
	for _, doc := range cfg.Documents() {
		if doc.Managed {
			continue
		}
		file, err := edit.Parse(doc.Path, doc.Text)
		if err != nil {
			return nil, err
		}
		inv.addFile(file, file.Devices())
	}
	for _, doc := range cfg.HubDocuments() {
		file, err := edit.Parse(doc.Path, doc.Text)
		if err != nil {
			return nil, err
		}
		inv.hubFiles = append(inv.hubFiles, file)
		isSetAside := func(d edit.Device) bool { return cfg.HubSetAside(config.IDFor(config.DeviceTable, d["id"])) }
		inv.addDevices(file, slices.DeleteFunc(file.Devices(), isSetAside))
	}
	return inv, nil
}

// addManaged leaves out the devices that a hand-written file or the hub sets too.
func (inv *Inventory) addManaged(cfg *config.Config, managed *edit.File) {
	inv.managed = managed
	isSetAside := func(d edit.Device) bool { return cfg.SetAside(config.IDFor(config.DeviceTable, d["id"])) }
	inv.addFile(managed, slices.DeleteFunc(managed.Devices(), isSetAside))
}

func (inv *Inventory) addFile(file *edit.File, inForce []edit.Device) {
	inv.Files = append(inv.Files, file)
	inv.addDevices(file, inForce)
}

func (inv *Inventory) addDevices(file *edit.File, inForce []edit.Device) {
	for _, d := range inForce {
		inv.Devices = append(inv.Devices, d)
		inv.fileByID[d["id"]] = file
	}
}

// InGroup lists the devices of a group, which is named in any letter case.
func (inv *Inventory) InGroup(group string) (ids []string) {
	for _, d := range inv.Devices {
		if strings.EqualFold(cleanCell(d["group"]), cleanCell(group)) {
			ids = append(ids, d["id"])
		}
	}
	return ids
}

// Has reports whether the config declares a device.
func (inv *Inventory) Has(id string) bool { return inv.fileByID[id] != nil }

// Remove takes devices out of the files in memory, unless one that stays depends on them.
func (inv *Inventory) Remove(ids []string) error {
	removed := map[string]bool{}
	for _, id := range ids {
		if err := inv.checkNotHubs(id); err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
		removed[id] = true
	}
	for _, d := range inv.Devices {
		if !removed[d["id"]] && removed[d["depends_on"]] {
			return fmt.Errorf("%s depends on %s: remove it too, or change its depends_on in %s", d["id"], d["depends_on"], inv.fileOf(d["id"]).Path)
		}
	}
	for _, id := range ids {
		file := inv.fileOf(id)
		if err := file.Editable(); err != nil {
			return err
		}
		file.Remove(id)
	}
	return nil
}

// checkNotHubs is an error for a device that the hub sets.
func (inv *Inventory) checkNotHubs(id string) error {
	if file := inv.fileOf(id); slices.Contains(inv.hubFiles, file) {
		return fmt.Errorf("it is set by head office, in %.70q on the hub, and can only be changed there", strings.TrimPrefix(file.Path, config.HubFolder))
	}
	return nil
}

// fileOf gives the file that declares a device, or else the one for new devices.
func (inv *Inventory) fileOf(id string) *edit.File {
	return cmp.Or(inv.fileByID[id], inv.newDevicesFile)
}
