package snmp

import (
	"encoding/binary"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
)

// The values of hrDeviceStatus.
const (
	deviceUnknown = 1 + iota
	deviceRunning
	deviceWarning
	deviceTesting
	deviceDown
)

// The values of hrPrinterStatus from idle to warm-up mean that it works. Below them are "other" and "unknown".
const (
	printerIdle   = 3
	printerWarmup = 5
)

// The bits of hrPrinterDetectedErrorState, which counts from the top of its first byte.
const (
	lowPaper uint16 = 0x8000 >> iota
	noPaper
	lowToner
	noToner
	doorOpen
	jammed
	offline
	serviceRequested
	inputTrayMissing
	outputTrayMissing
	supplyMissing
	outputNearFull
	outputFull
	inputTrayEmpty
	maintenanceOverdue
)

// toReading takes the three status objects, any of which may be nil.
func toReading(deviceStatus, printerStatus, errorState any) devices.Reading {
	device, printer := number(deviceStatus), number(printerStatus)
	octets, hasBits := errorState.([]byte)
	badDevice := deviceStatus != nil && (device < 0 || device > deviceDown)
	badPrinter := printerStatus != nil && printer < 0
	badBits := errorState != nil && !hasBits
	if badDevice || badPrinter || badBits {
		return probe.BadReply()
	}
	var padded [2]byte
	copy(padded[:], octets)
	bits := binary.BigEndian.Uint16(padded[:])

	found := faults(bits)
	// What merely runs low does not explain a printer that is down.
	causes := faults(bits &^ (lowPaper | lowToner | outputNearFull))
	switch device {
	case deviceWarning:
		found.AddIf(!found.Any(), devices.Degraded, "service_needed")
	case deviceTesting:
		found.Add(devices.Maintenance, "device_maintenance")
	case deviceDown:
		// The offline bit alone is unreliable: some printers set it while asleep.
		found.AddIf(!causes.Any() && bits&offline != 0, devices.Offline, "printer_offline")
		found.AddIf(!causes.Any() && bits&offline == 0, devices.Offline, "printer_error")
		return devices.Reading{State: devices.Offline, Reasons: found.Reading().Reasons}
	}
	printerWorks := printer >= printerIdle && printer <= printerWarmup
	works := device == deviceRunning || printerWorks || (hasBits && device != deviceUnknown)
	if !works && !found.Any() {
		return probe.Fault(devices.Unknown, devices.ReasonStatusUnavailable, "The agent answers, but gives no printer status.")
	}
	return found.Reading()
}

func faults(bits uint16) (found probe.Findings) {
	found.AddIf(bits&jammed != 0, devices.Offline, "paper_jam")
	found.AddIf(bits&doorOpen != 0, devices.Offline, "cover_open")
	for mask, reason := range map[uint16]string{
		lowPaper:                              "paper_low",
		noPaper | inputTrayEmpty:              "paper_out",
		lowToner:                              "supply_low",
		noToner | supplyMissing:               "supply_empty",
		serviceRequested | maintenanceOverdue: "service_needed",
		inputTrayMissing | outputTrayMissing:  "tray_missing",
		outputNearFull:                        "output_near_full",
		outputFull:                            "output_full",
	} {
		found.AddIf(bits&mask != 0, devices.Degraded, reason)
	}
	return found
}
