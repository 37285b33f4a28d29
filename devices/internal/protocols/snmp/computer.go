package snmp

import (
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/relay/lazy"
)

const printerMIB = ".1.3.6.1.2.1.43"

// A computer lists its print queues as printers. Windows describes each by its driver's name.
var (
	computerSystem = lazy.Regexp(`Software: Windows|^Darwin `)
	virtualQueue   = lazy.Regexp(`(?i)pdf|xps|onenote|shared fax|^fax$|(document|image|note) writer|software printer|virtual|` +
		`easy print|anydesk|teamviewer|snagit|evernote|webex`)
	// faxQueue counts only on a computer, since real printers have such names too.
	faxQueue = lazy.Regexp(`(?i)fax`)
)

// isComputer is given the descriptions of the system and of its first printer. A computer has no Printer MIB.
func (a *agent) isComputer(system, firstPrinter string) bool {
	if !computerSystem.MatchString(system) && !virtualQueue.MatchString(firstPrinter) {
		return false
	}
	first, err := a.firstIndex(printerMIB)
	return err == nil && first == ""
}

// readQueues reads those of a computer's queues that may lead to a real printer.
func (a *agent) readQueues() (devices.Reading, error) {
	rows, err := a.walk(hrPrinterStatus, maxRows)
	if err != nil {
		return devices.Reading{}, err
	}
	var queues []devices.Reading
	for _, row := range rows {
		values, err := a.get(hrDeviceDescr+row.index, hrDeviceStatus+row.index, hrPrinterDetectedErrorState+row.index)
		if err != nil {
			return devices.Reading{}, err
		}
		name := text(values[hrDeviceDescr+row.index])
		s, ok := parseStatus(values[hrDeviceStatus+row.index], row.value, values[hrPrinterDetectedErrorState+row.index])
		if !ok || virtualQueue.MatchString(name) || faxQueue.MatchString(name) {
			continue
		}
		reading := s.reading()
		if reading.State == devices.Online && !s.printerWorks() {
			continue // it says no more than a virtual queue does
		}
		reading.Info = probe.Info(map[string]string{"model": name})
		queues = append(queues, reading)
	}
	return joinQueues(queues), nil
}

// joinQueues makes a computer offline only if all of its queues are, since one may be left from a printer that is gone.
func joinQueues(queues []devices.Reading) devices.Reading {
	queues = slices.DeleteFunc(queues, func(queue devices.Reading) bool { return queue.State == devices.Unknown })
	if len(queues) == 0 {
		return probe.Fault(devices.Unknown, devices.ReasonStatusUnavailable, "This is a computer, and its print queues tell of no printer.")
	}
	state := queues[0].State
	if slices.ContainsFunc(queues, func(queue devices.Reading) bool { return queue.State != state }) {
		state = devices.Degraded
	}
	var found probe.Findings
	var faulty []string
	for _, queue := range queues {
		for _, reason := range queue.Reasons {
			found.Add(state, reason)
		}
		if queue.State != devices.Online {
			faulty = append(faulty, queue.Info["model"])
		}
	}
	reading := found.Reading()
	reading.Info = queues[0].Info
	reading.ReachableOnly = state == devices.Online || state == devices.Degraded
	reading.Detail = "Reachable only: this is a computer's print queue."
	if len(faulty) > 0 {
		reading.Detail = "This is a computer. Its queues with a fault: " + probe.Text(strings.Join(faulty, ", ")) + "."
	}
	return reading
}
