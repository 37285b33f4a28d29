package zvt

import (
	"encoding/hex"
	"fmt"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
)

// status is all that is kept of a completion.
type status struct {
	code       byte
	batteryLow bool
	info       map[string]string
}

// parseCompletion reads [version] status [06 TLV]. Other commands end in a completion too, with another layout.
func parseCompletion(data []byte) (s status, ok bool) {
	s.info = map[string]string{}
	if n, ok := versionLength(data); ok {
		s.info["firmware"] = string(data[3 : 3+n])
		data = data[3+n:]
	}
	if len(data) == 0 {
		return s, false
	}
	s.code = data[0]
	if len(data) == 1 {
		return s, true
	}
	container, _, ok := cutValue(data[2:])
	if !ok || data[1] != 0x06 {
		return s, false
	}
	ok = s.readTags(container, 0)
	return s, ok
}

// versionLength needs all three digits and a fitting length, since the status codes F0 and F6 look like digits.
func versionLength(data []byte) (n int, ok bool) {
	if len(data) < 3 {
		return 0, false
	}
	for _, digit := range data[:3] {
		if digit < 0xf0 || digit > 0xf9 {
			return 0, false
		}
		n = n*10 + int(digit&0x0f)
	}
	return n, 3+n < len(data)
}

// readTags takes what it knows from BER-TLV data, and reports whether that is well formed.
func (s *status) readTags(data []byte, depth int) bool {
	const maxDepth = 8
	for len(data) > 0 {
		size := 1
		for more := data[0]&0x1f == 0x1f; more && size < len(data); size++ {
			more = data[size]&0x80 != 0
		}
		tag := string(data[:size])
		value, rest, ok := cutValue(data[size:])
		isContainer := tag[0]&0x20 != 0
		if !ok || (isContainer && depth == maxDepth) {
			return false
		}
		if isContainer {
			if ok := s.readTags(value, depth+1); !ok {
				return false
			}
		}
		switch tag {
		case "\x1f\x40":
			s.info["model"] = string(value)
		case "\x1f\x41":
			s.info["firmware"] = string(value)
		case "\x1f\x42":
			s.info["serial"] = hex.EncodeToString(value)
		case "\x1f\x55":
			s.batteryLow = len(value) >= 2 && value[1]&0x04 != 0
		}
		data = rest
	}
	return true
}

// cutValue splits off a value that starts with its length.
func cutValue(data []byte) (value, rest []byte, ok bool) {
	var n int
	switch {
	case len(data) >= 1 && data[0] < 0x80:
		n, data = int(data[0]), data[1:]
	case len(data) >= 2 && data[0] == 0x81:
		n, data = int(data[1]), data[2:]
	case len(data) >= 3 && data[0] == 0x82:
		n, data = int(data[1])<<8|int(data[2]), data[3:]
	default:
		return nil, nil, false
	}
	if n > len(data) {
		return nil, nil, false
	}
	return data[:n], data[n:], true
}

// needsAttention gives the reason for each status code of a terminal that still works, but needs a person.
func needsAttention() map[byte]string {
	return map[byte]string{
		0x51: "init_required", 0xc2: "diagnosis_required", 0xe4: "activation_required", 0xf6: "personalisation_required",
		0xf0: "end_of_day_required", 0xb1: "memory_full", 0xb2: "journal_full",
		0x62: "clock_wrong", 0xbf: "power_low", 0xcc: "printer_not_ready",
		0xc0: "card_lock_fault", 0xc1: "merchant_card_locked", 0xc4: "card_profile_invalid", 0xe3: "shutter_closed",
	}
}

func (s status) busy() bool {
	return s.code == 0xdc || s.code == 0xe1 || s.code == 0x9d || s.code == 0x9c
}

func (s status) reading() devices.Reading {
	var found probe.Findings
	var detail string
	switch {
	case s.code == 0x00, s.busy():
	case s.code == 0xe0:
		found.Add(devices.Maintenance, "remote_maintenance")
	case s.code == 0xdf:
		found.Add(devices.Offline, "out_of_order")
	case s.code == 0xe2:
		found.Add(devices.Offline, "card_reader_fault")
	default:
		reason, known := needsAttention()[s.code]
		if !known {
			reason = "unknown_status"
			detail = fmt.Sprintf("Status code %02X.", s.code)
		}
		found.Add(devices.Degraded, reason)
	}
	found.AddIf(s.batteryLow, devices.Degraded, "battery_low")
	reading := found.Reading()
	reading.Detail = detail
	reading.Info = probe.Info(s.info)
	return reading
}

// refusal reads the error id that data starts with.
func refusal(data []byte) *outcome {
	detail := "The terminal aborted the enquiry."
	if len(data) > 0 {
		if data[0] == 0xa0 || data[0] == 0x9c {
			return &outcome{Reading: devices.Reading{State: devices.Online}, busy: true}
		}
		detail = fmt.Sprintf("The terminal refused the enquiry with error %02X.", data[0])
	}
	return &outcome{Reading: probe.Fault(devices.Degraded, devices.ReasonStatusRefused, detail)}
}
