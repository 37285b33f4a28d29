package usb

import (
	"path/filepath"
	"strings"

	"siterelay/devices/internal/probe"
)

// Device is a device that is plugged in. Its text is safe to show.
type Device struct {
	// Vendor and Product are four hexadecimal digits each, in lower case.
	Vendor, Product string
	Port, Serial    string
	Maker, Model    string
	// Printer is set when one of its interfaces has USB's printer class.
	Printer bool
}

// List gives the devices in sysfs, except hubs. With an error, it gives those that it could read.
func List(sysfs string) ([]Device, error) {
	const printerClass, hubClass = "07", "09"
	all, err := readDevices(sysfs, "")
	var list []Device
	for _, d := range all {
		folder := filepath.Join(sysfs, devicesFolder, d.port)
		isHub := hasClass(filepath.Join(folder, "bDeviceClass"), hubClass)
		wellFormed := idsPattern.MatchString(d.vendor+":"+d.product) && portPattern.MatchString(d.port)
		if isHub || !wellFormed {
			continue
		}
		// A serial number that has to be cleaned would match nothing.
		if probe.Text(d.serial) != d.serial {
			d.serial = ""
		}
		list = append(list, Device{
			Vendor:  d.vendor,
			Product: d.product,
			Port:    d.port,
			Serial:  d.serial,
			Maker:   probe.Text(d.maker),
			Model:   probe.Text(d.model),
			Printer: hasClass(filepath.Join(folder+":*", "bInterfaceClass"), printerClass),
		})
	}
	return list, err
}

func hasClass(pattern, class string) bool {
	files, _ := filepath.Glob(pattern)
	for _, file := range files {
		if text, _ := readAttribute(file); strings.TrimSpace(string(text)) == class {
			return true
		}
	}
	return false
}
