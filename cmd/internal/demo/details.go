package demo

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/devices/shop"
	"siterelay/relay/event"
)

// listedDetails makes up what a technician's sheet would say of a device. It is the same in every demo. The market is no branch.
func listedDetails(branch string, d shop.Device) event.Details {
	number := crc32.ChecksumIEEE([]byte(branch + d.ID))
	details := event.Details{Model: modelOf(d), Fields: map[string]string{
		"Asset tag": fmt.Sprintf("MK-%04d", number%10000),
		"Installed": fmt.Sprintf("%d-%02d-%02d", 2022+number%4, 1+number%12, 1+number%28),
	}}
	switch d.Kind {
	case devices.Terminal:
		details.Fields["Location"] = d.Group + ", beside the till"
		details.Fields["Support"] = "Card services desk, contract 20-4471"
	case devices.Printer:
		details.Fields["Location"] = d.Group + ", on the shelf under the counter"
	default:
		details.Fields["Location"] = d.Group + ", in its cradle"
	}
	// These give their own serial, which a made-up one would contradict.
	if driver, _, _ := strings.Cut(d.URL, ":"); !slices.Contains([]string{"escpos", "adyen", "honeywell", "usb"}, driver) {
		details.Serial = fmt.Sprintf("SN%08X", number)
	}
	return details
}

func modelOf(d shop.Device) string { return cmp.Or(d.Model, unnamedModels()[d.ID]) }

// unnamedModels has the models of the devices that give none.
func unnamedModels() map[string]string {
	return map[string]string{"cafe-printer": "Kitchen 76", "stock-labels": "Shelf 200", "pickup-scanner": "Parcel 2D"}
}
