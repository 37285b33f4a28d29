package discover

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/protocols/usb"
)

const (
	defaultSysfs = "/sys"
	// sunmi gives all its scanners one placeholder for a serial number.
	sunmi = "324f"
)

func (r *Result) addUSB(sysfs string) {
	sysfs = cmp.Or(sysfs, defaultSysfs)
	all, err := usb.List(sysfs)
	// A machine with no USB bus has no such folder.
	if err != nil && (sysfs != defaultSysfs || !errors.Is(err, fs.ErrNotExist)) {
		r.Warnings = append(r.Warnings, "USB devices cannot all be listed: "+probe.Text(err.Error()))
	}
	here := thisMachine(sysfs)
	serials := map[string]int{}
	for _, d := range all {
		serials[d.Vendor+strings.ToLower(d.Serial)]++
	}
	for _, d := range all {
		url := "usb://" + d.Vendor + ":" + d.Product
		kind := kindOf(d)
		if kind == "" {
			r.Unidentified = append(r.Unidentified, Unidentified{
				Address: "usb " + d.Port, Seen: []string{fmt.Sprintf("%s is %q", url, probe.Text(d.Maker+" "+d.Model))},
			})
			continue
		}
		// A serial number follows a device to another socket, so it is preferred, unless another device has the same.
		options := map[string]string{"port": d.Port}
		isUnique := serials[d.Vendor+strings.ToLower(d.Serial)] == 1
		if d.Serial != "" && d.Vendor != sunmi && isUnique {
			options = map[string]string{"serial": d.Serial}
		}
		if sysfs != defaultSysfs {
			options["sysfs"] = sysfs
		}
		r.Devices = append(r.Devices, Device{
			ID:      here.usbID(kind, d),
			URL:     url,
			Name:    cmp.Or(d.Model, d.Maker),
			Kind:    kind,
			Options: options,
			State:   devices.Online,
		})
	}
}

// kindOf goes by the maker where it must, since a barcode scanner says that it is a keyboard or a serial port.
func kindOf(d usb.Device) devices.Kind {
	if zebra := d.Vendor == "0a5f"; d.Printer || zebra {
		return devices.Printer
	}
	switch d.Vendor {
	case "05e0", // Symbol, now Zebra
		"0c2e", "0536", "067e", // Honeywell and Intermec
		"05f9", "080c", // Datalogic
		"1eab", // Newland
		"065a", // Opticon
		sunmi:
		return devices.Scanner
	}
	return ""
}
