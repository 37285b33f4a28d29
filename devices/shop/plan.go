package shop

import (
	"siterelay/devices"
	"siterelay/devices/drivers"
)

// planned is one device of the shop.
type planned struct {
	id, name, group string
	model
	firstFault string
}

// floorPlan is a market. When it opens, Stall 4 cannot take cards and Stall 2 is on its last terminal.
func floorPlan(dir string) []planned {
	const unplugged = devices.ReasonUnreachable
	return []planned{
		{"stall-1-terminal", "Stall 1 terminal", "Stall 1", counterTerminal(), ""},
		{"stall-1-handheld", "Stall 1 handheld", "Stall 1", handheldTerminal(), ""},
		{"stall-1-printer", "Stall 1 receipts", "Stall 1", receiptPrinter("Receipt 80"), "paper_low"},
		{"stall-1-scanner", "Stall 1 scanner", "Stall 1", usbScanner(dir, "1-1", "A1041"), ""},
		{"stall-2-terminal", "Stall 2 terminal", "Stall 2", counterTerminal(), ""},
		{"stall-2-handheld", "Stall 2 handheld", "Stall 2", handheldTerminal(), unplugged},
		{"stall-2-printer", "Stall 2 receipts", "Stall 2", receiptPrinter("Receipt 80"), ""},
		{"stall-2-scanner", "Stall 2 scanner", "Stall 2", usbScanner(dir, "1-2", "A1042"), ""},
		{"stall-3-handheld", "Stall 3 handheld", "Stall 3", handheldTerminal(), ""},
		{"stall-3-printer", "Stall 3 receipts", "Stall 3", receiptPrinter("Receipt 58"), ""},
		{"stall-4-terminal", "Stall 4 terminal", "Stall 4", counterTerminal(), unplugged},
		{"stall-4-printer", "Stall 4 receipts", "Stall 4", receiptPrinter("Receipt 58"), ""},
		{"cafe-terminal", "Café terminal", "Café", counterTerminal(), ""},
		{"cafe-printer", "Café orders", "Café", orderPrinter(), ""},
		{"pickup-labels", "Parcel labels", "Pickup", parcelPrinter(), ""},
		{"pickup-scanner", "Parcel scanner", "Pickup", parcelScanner(), ""},
		{"stock-labels", "Shelf labels", "Stockroom", shelfPrinter(), ""},
		{"stock-scanner", "Goods-in scanner", "Stockroom", stockScanner(), ""},
		{"office-printer", "Office printer", "Office", laserPrinter(14), ""},
		{"office-inkjet", "Poster printer", "Office", inkjet(), ""},
		{"office-copier", "Office copier", "Office", copier(46), ""},
	}
}

// Plan lists the shop's devices without starting them, so they have no URL and no Options.
func Plan() []Device { return devicesOf(floorPlan("")) }

func devicesOf(floor []planned) []Device {
	var list []Device
	for _, plan := range floor {
		list = append(list, plan.device())
	}
	return list
}

func (p planned) device() Device {
	return Device{
		Device:     drivers.Device{ID: p.id, Interval: pollEvery, Timeout: pollEvery, Failures: 2},
		Name:       p.name,
		Group:      p.group,
		Profile:    p.Profile,
		FirstFault: p.firstFault,
	}
}
