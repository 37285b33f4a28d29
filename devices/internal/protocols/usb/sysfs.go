package usb

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"siterelay/relay/platform"
)

const devicesFolder = "bus/usb/devices"

// attached is a device as sysfs describes it.
type attached struct {
	port, vendor, product, serial, maker, model string
	// number is new at every replug, also one too quick for a poll to see.
	number string
}

// plug names one plugging-in of a device.
func (d attached) plug() string { return d.port + "/" + d.number }

// readDevices reads only what the kernel has cached, so no device is woken. The vendor "" means all.
func readDevices(sysfs, vendor string) ([]attached, error) {
	folder := filepath.Join(sysfs, devicesFolder)
	entries, err := os.ReadDir(folder)
	var found []attached
	for _, entry := range entries {
		read := func(name string) string {
			text, readErr := readAttribute(filepath.Join(folder, entry.Name(), name))
			// A file may be optional, or vanish with its device. Any other failure must not pass for absence.
			if !platform.IsUnplugged(readErr) && !platform.IsNotFolder(readErr) {
				err = errors.Join(err, readErr)
			}
			return strings.TrimSpace(string(text))
		}
		if isInterface := strings.Contains(entry.Name(), ":"); isInterface {
			continue
		}
		id := strings.ToLower(read("idVendor"))
		if id == "" || (vendor != "" && id != vendor) {
			continue
		}
		found = append(found, attached{
			port:    entry.Name(),
			vendor:  id,
			product: strings.ToLower(read("idProduct")),
			number:  read("devnum"),
			serial:  serialNumber(read("serial")),
			maker:   read("manufacturer"),
			model:   read("product"),
		})
	}
	return found, err
}

func readAttribute(path string) ([]byte, error) {
	const page = 4096 // the most that sysfs puts in a file
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, page))
}

// serialNumber drops the firmware revision from Symbol's "S/N:… Rev:…", which changes at an update.
func serialNumber(text string) string {
	text = strings.TrimSpace(text)
	if rest, symbol := strings.CutPrefix(text, "S/N:"); symbol {
		text, _, _ = strings.Cut(rest, "Rev:")
	}
	return strings.TrimSpace(text)
}
