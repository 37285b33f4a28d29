package shop

import (
	"path/filepath"

	"siterelay/devices"
	"siterelay/devices/adyen"
	"siterelay/devices/escpos"
	"siterelay/devices/honeywell"
	"siterelay/devices/internal/simulate"
	"siterelay/devices/ipp"
	"siterelay/devices/snmp"
	"siterelay/devices/ssi"
	"siterelay/devices/star"
	"siterelay/devices/tspl"
	"siterelay/devices/usb"
	"siterelay/devices/zpl"
	"siterelay/devices/zvt"
)

const unplugged = devices.ReasonUnreachable

type starter func() (*fixture, error)

type item struct {
	id, name, group string
	kind            devices.Kind
	start           starter
	firstFault      string
}

func floorPlan(dir string) []item {
	const terminal, printer, scanner = devices.Terminal, devices.Printer, devices.Scanner
	sysfs := filepath.Join(dir, "sysfs")
	receipts := byteStream("escpos", escpos.Simulate, "paper_low", "paper_out", "cover_open")
	return []item{
		{"till-1-terminal", "Till 1 card terminal", "Till 1", terminal, zvtTerminal, ""},
		{"till-1-printer", "Till 1 receipts", "Till 1", printer, receipts, "paper_low"},
		{"till-1-scanner", "Till 1 scanner", "Till 1", scanner, usbScanner(sysfs, "1-1", "A1041"), ""},
		{"till-2-terminal", "Till 2 card terminal", "Till 2", terminal, zvtTerminal, ""},
		{"till-2-printer", "Till 2 receipts", "Till 2", printer, receipts, ""},
		{"till-2-scanner", "Till 2 scanner", "Till 2", scanner, usbScanner(sysfs, "1-2", "A1042"), ""},
		{"cafe-terminal", "Café card terminal", "Café", terminal, adyenTerminal, ""},
		{"cafe-printer", "Café orders", "Café", printer, byteStream("star", star.Simulate, "paper_low", "paper_out"), "paper_out"},
		{"pickup-labels", "Parcel labels", "Pickup", printer, byteStream("zpl", zpl.Simulate, "ribbon_out", "clean_head"), ""},
		{"pickup-scanner", "Parcel scanner", "Pickup", scanner, byteStream("ssi", ssi.Simulate), ""},
		{"stock-labels", "Shelf labels", "Stockroom", printer, byteStream("tspl", tspl.Simulate, "paper_jam", "paper_out"), ""},
		{"stock-scanner", "Goods-in scanner", "Stockroom", scanner, byteStream("honeywell", honeywell.Simulate), ""},
		{"office-printer", "Office printer", "Office", printer, ippPrinter, ""},
		{"office-copier", "Office copier", "Office", printer, snmpPrinter, ""},
	}
}

func byteStream(scheme string, start func() (*simulate.Device, error), faults ...string) starter {
	return func() (*fixture, error) {
		device, err := start()
		if err != nil {
			return nil, err
		}
		f := &fixture{faults: append([]string{unplugged}, faults...), close: device.Close, set: func(fault string) error {
			if fault != unplugged {
				device.SetFault(fault)
			}
			return device.SetPower(fault != unplugged)
		}}
		f.URL = scheme + "://" + device.Addr()
		return f, nil
	}
}

func zvtTerminal() (*fixture, error) {
	f, err := byteStream("zvt", zvt.Simulate, "battery_low", "end_of_day_required")()
	if err == nil {
		f.Options = map[string]string{"status_enquiry": "true"}
	}
	return f, err
}

func adyenTerminal() (*fixture, error) {
	terminal, err := adyen.Simulate()
	if err != nil {
		return nil, err
	}
	f := &fixture{faults: []string{"battery_low", "paper_low"}, close: terminal.Close, set: func(fault string) error {
		paper := map[bool]string{true: "PaperLow", false: "OK"}[fault == "paper_low"]
		terminal.SetStatus("OK", paper, level(fault == "battery_low"))
		return nil
	}}
	f.URL, f.Options = terminal.URL(), terminal.Options()
	return f, nil
}

func usbScanner(sysfs, port, serial string) starter {
	return func() (*fixture, error) {
		scanner, err := usb.Simulate(sysfs, port, serial)
		f := &fixture{
			faults: []string{"not_present"},
			set:    func(fault string) error { return scanner.SetPower(fault == "") },
			close:  func() error { return scanner.SetPower(false) },
		}
		f.URL, f.Options = "usb://05e0:1200", map[string]string{"sysfs": sysfs, "serial": serial}
		return f, err
	}
}

func level(low bool) int {
	if low {
		return 6
	}
	return 72
}

func ippPrinter() (*fixture, error) {
	printer, err := ipp.Simulate()
	if err != nil {
		return nil, err
	}
	f := &fixture{faults: []string{"paper_jam", "supply_low"}, close: printer.Close, set: func(fault string) error {
		printer.SetReasons(map[string][]string{"paper_jam": {"media-jam-error"}, "supply_low": {"toner-low-warning"}}[fault]...)
		printer.SetToner(level(fault == "supply_low"))
		return nil
	}}
	f.URL = printer.URL()
	return f, nil
}

func snmpPrinter() (*fixture, error) {
	printer, err := snmp.Simulate()
	if err != nil {
		return nil, err
	}
	f := &fixture{faults: []string{"cover_open", "supply_low"}, close: printer.Close, set: func(fault string) error {
		const running, warning, down, lowToner, doorOpen = 2, 3, 5, 0x20, 0x08
		switch fault {
		case "cover_open":
			printer.SetStatus(down, doorOpen)
		case "supply_low":
			printer.SetStatus(warning, lowToner)
		default:
			printer.SetStatus(running, 0)
		}
		printer.SetToner(level(fault == "supply_low"))
		return nil
	}}
	f.URL = printer.URL()
	return f, nil
}
