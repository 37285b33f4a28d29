package snmp

import (
	"cmp"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/supply"
)

const (
	sysDescr = ".1.3.6.1.2.1.1.1.0"

	hrDevicePrinter             = ".1.3.6.1.2.1.25.3.1.5"
	hrDeviceType                = ".1.3.6.1.2.1.25.3.2.1.2"
	hrDeviceDescr               = ".1.3.6.1.2.1.25.3.2.1.3"
	hrDeviceStatus              = ".1.3.6.1.2.1.25.3.2.1.5"
	hrPrinterStatus             = ".1.3.6.1.2.1.25.3.5.1.1"
	hrPrinterDetectedErrorState = ".1.3.6.1.2.1.25.3.5.1.2"

	prtGeneralSerialNumber = ".1.3.6.1.2.1.43.5.1.1.17"
	prtSupplyClass         = ".1.3.6.1.2.1.43.11.1.1.4"
	prtSupplyType          = ".1.3.6.1.2.1.43.11.1.1.5"
	prtSupplyDescription   = ".1.3.6.1.2.1.43.11.1.1.6"
	prtSupplyMaxCapacity   = ".1.3.6.1.2.1.43.11.1.1.8"
	prtSupplyLevel         = ".1.3.6.1.2.1.43.11.1.1.9"
)

// maxDeviceRows bounds the search for a printer among a host's processors, disks and ports.
const maxDeviceRows = 32

func (a *agent) read() (devices.Reading, error) {
	row, err := a.printerRow()
	if err != nil {
		return devices.Reading{}, err
	}
	if row == "" {
		reading := toReading(nil, nil, nil)
		reading.Info = a.identity(".1", false)
		return reading, nil
	}
	values, err := a.get(hrDeviceStatus+row, hrPrinterStatus+row, hrPrinterDetectedErrorState+row)
	if err != nil {
		return devices.Reading{}, err
	}
	reading := toReading(values[hrDeviceStatus+row], values[hrPrinterStatus+row], values[hrPrinterDetectedErrorState+row])
	// The state stands even if the rest runs out of time.
	reading.Info = a.identity(row, true)
	reading.Levels = a.levels()
	return reading, nil
}

// printerRow finds the printer's index in the device table, which is not always 1. It is "" if there is no printer.
func (a *agent) printerRow() (string, error) {
	for _, column := range []string{hrPrinterStatus, hrPrinterDetectedErrorState} {
		if first, err := a.firstIndex(column); err != nil || first != "" {
			return first, err
		}
	}
	types, err := a.walk(hrDeviceType, maxDeviceRows)
	for _, row := range types {
		if row.value == hrDevicePrinter {
			return row.index, nil
		}
	}
	if err != nil || len(types) > 0 {
		return "", err // a computer's running processor is no sign of a working printer
	}
	return a.firstIndex(hrDeviceStatus)
}

func (a *agent) firstIndex(column string) (string, error) {
	cells, err := a.walk(column, 1)
	if len(cells) == 0 {
		return "", err
	}
	return cells[0].index, nil
}

func (a *agent) identity(row string, isPrinter bool) map[string]string {
	oids := []string{sysDescr}
	if isPrinter {
		oids = append(oids, hrDeviceDescr+row, prtGeneralSerialNumber+row)
	}
	values, _ := a.get(oids...)
	return probe.Info(map[string]string{
		"model":  cmp.Or(text(values[hrDeviceDescr+row]), text(values[sysDescr])),
		"serial": text(values[prtGeneralSerialNumber+row]),
	})
}

// levels is nil, which keeps the known levels, unless the whole table was read. It does not assume the
// printer's own index, since some file their supplies under 0.
func (a *agent) levels() map[string]int {
	rows, err := a.walk(prtSupplyLevel, supply.Max)
	if err != nil || len(rows) == 0 {
		return nil
	}
	var supplies []supply.Supply
	for _, row := range rows {
		i := row.index
		values, err := a.get(prtSupplyClass+i, prtSupplyType+i, prtSupplyDescription+i, prtSupplyMaxCapacity+i)
		if err != nil {
			return nil
		}
		const receptacle = 4
		kind := supplyKind(number(values[prtSupplyType+i]))
		supplies = append(supplies, supply.Supply{
			Name:     cmp.Or(text(values[prtSupplyDescription+i]), kind),
			Level:    number(row.value),
			Capacity: number(values[prtSupplyMaxCapacity+i]),
			Waste:    kind == "waste" || number(values[prtSupplyClass+i]) == receptacle,
		})
	}
	return supply.Levels(supplies)
}

func supplyKind(supplyType int64) string {
	switch supplyType {
	case 3, 21:
		return "toner"
	case 5, 6:
		return "ink"
	case 9:
		return "drum"
	case 15:
		return "fuser"
	case 4, 8, 14, 24, 26:
		return "waste"
	}
	return ""
}

func text(value any) string {
	octets, _ := value.([]byte)
	return probe.Text(string(octets))
}

// number is -1, as for a level that is not measured, where the value is no number.
func number(value any) int64 {
	switch n := value.(type) {
	case int:
		return int64(n)
	case uint: // some agents send a gauge
		return int64(n)
	}
	return -1
}
