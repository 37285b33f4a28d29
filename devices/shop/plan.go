package shop

import (
	"path/filepath"

	"siterelay/devices"
)

// model is a type of device in the shop.
type model struct {
	kind  devices.Kind
	start func() (*Simulator, error)
	// faults lists the reasons that the shop may give it.
	faults []string
}

// planned is one device of the shop.
type planned struct {
	id, name, group string
	model
	// firstFault is what is wrong with it when the shop opens, if anything.
	firstFault string
}

func floorPlan(dir string) []planned {
	const terminal, printer, scanner = devices.Terminal, devices.Printer, devices.Scanner
	const unplugged = devices.ReasonUnreachable
	networked := func(kind devices.Kind, scheme string, faults ...string) model {
		return model{kind, func() (*Simulator, error) { return Simulate(scheme) }, faults}
	}
	usbScanner := func(port, serial string) model {
		start := func() (*Simulator, error) { return simulateUSB(filepath.Join(dir, "sysfs"), port, serial) }
		return model{scanner, start, []string{devices.ReasonNotPresent}}
	}
	tillTerminal := networked(terminal, "zvt", unplugged, "battery_low", "end_of_day_required")
	tillPrinter := networked(printer, "escpos", unplugged, "paper_low", "paper_out", "cover_open")
	return []planned{
		{"till-1-terminal", "Till 1 card terminal", "Till 1", tillTerminal, ""},
		{"till-1-printer", "Till 1 receipts", "Till 1", tillPrinter, "paper_low"},
		{"till-1-scanner", "Till 1 scanner", "Till 1", usbScanner("1-1", "A1041"), ""},
		{"till-2-terminal", "Till 2 card terminal", "Till 2", tillTerminal, ""},
		{"till-2-printer", "Till 2 receipts", "Till 2", tillPrinter, ""},
		{"till-2-scanner", "Till 2 scanner", "Till 2", usbScanner("1-2", "A1042"), ""},
		{"cafe-terminal", "Café card terminal", "Café", networked(terminal, "adyen", "battery_low", "paper_low"), ""},
		{"cafe-printer", "Café orders", "Café", networked(printer, "star", unplugged, "paper_low", "paper_out"), "paper_out"},
		{"pickup-labels", "Parcel labels", "Pickup", networked(printer, "zpl", unplugged, "ribbon_out", "clean_head"), ""},
		{"pickup-scanner", "Parcel scanner", "Pickup", networked(scanner, "ssi", unplugged), ""},
		{"stock-labels", "Shelf labels", "Stockroom", networked(printer, "tspl", unplugged, "paper_jam", "paper_out"), ""},
		{"stock-scanner", "Goods-in scanner", "Stockroom", networked(scanner, "honeywell", unplugged), ""},
		{"office-printer", "Office printer", "Office", networked(printer, "ipp", "paper_jam", "supply_low"), ""},
		{"office-copier", "Office copier", "Office", networked(printer, "snmp", "cover_open", "supply_low"), ""},
	}
}
