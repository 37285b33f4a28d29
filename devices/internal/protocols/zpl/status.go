package zpl

import (
	"strconv"
	"strings"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/relay/lazy"
)

// The bits of ~HQES. The flags of ~HS are folded into the same bits.
const (
	mediaOut   = 0x1
	ribbonOut  = 0x2
	headOpen   = 0x4
	cutter     = 0x8
	overheat   = 0x30
	badElement = 0x40
	hardware   = 0x380
	jam        = 0xf000
	paused     = 0x10000
	unnamed    = 1 << 63
)

type status struct {
	hasErrors, hasHost  bool // a whole answer to ~HQES, and to ~HS
	errors, warnings    uint64
	tooCold, bufferFull bool
}

const group = `([01])[ ,]+([0-9A-Fa-f]{1,8})[ ,]+([0-9A-Fa-f]{1,8})`

var (
	frames       = lazy.Regexp("\x02([^\x02\x03]*)\x03")
	errorStatus  = lazy.Regexp(`ERRORS:\s*` + group + `\s+WARNINGS:\s*` + group + `\s`)
	systemStatus = lazy.Regexp(`^([01]),` + group + `,` + group + `$`)
	hostFirst    = lazy.Regexp(`^\d+,[01],[01],\d+,\d+,[01],\d,\d,\d+,[01],[01],[01]$`)
	hostSecond   = lazy.Regexp(`^\d+,\w,[01],[01],[01],\w+,\w+,\w,\d+,\w,\d+$`)
)

// parse reads every whole frame in reply.
func parse(reply []byte) status {
	var s status
	hostStrings := 0 // how many of the three strings of ~HS have come
	for _, frame := range frames.FindAllSubmatch(reply, -1) {
		text := strings.ReplaceAll(strings.TrimSpace(string(frame[1])), " ", "")
		flags := strings.Split(text, ",")
		switch match := errorStatus.FindStringSubmatch(string(frame[1]) + "\n"); {
		case match != nil:
			s.hasErrors = true
			s.addGroups(match[1:])
		case hostFirst.MatchString(text):
			hostStrings = 1
			s.errors |= bit(flags[1], mediaOut) | bit(flags[2], paused) | bit(flags[9], hardware) | bit(flags[11], overheat)
			s.bufferFull = flags[5] == "1"
			s.tooCold = flags[10] == "1"
		case hostStrings == 1 && hostSecond.MatchString(text):
			hostStrings = 2
			// A direct-thermal printer has no ribbon to run out of.
			s.errors |= bit(flags[2], headOpen) | bit(flags[3], ribbonOut)&bit(flags[4], ribbonOut)
		case hostStrings == 2:
			s.hasHost = true
		}
	}
	return s
}

func parseSystemStatus(text string) (s status, ok bool) {
	match := systemStatus.FindStringSubmatch(strings.NewReplacer(`"`, "", " ", "").Replace(text))
	if match == nil {
		return s, false
	}
	s.addGroups(match[2:])
	s.errors |= bit(match[1], paused)
	return s, true
}

// addGroups takes flag, high and low for the errors, then the same for the warnings.
func (s *status) addGroups(fields []string) {
	number := func(high, low string) uint64 {
		h, _ := strconv.ParseUint(high, 16, 32)
		l, _ := strconv.ParseUint(low, 16, 32)
		return h<<32 | l
	}
	errors := number(fields[1], fields[2])
	if errors == 0 {
		errors = bit(fields[0], unnamed)
	}
	s.errors |= errors
	s.warnings |= number(fields[4], fields[5])
}

func bit(flag string, mask uint64) uint64 {
	if flag == "1" {
		return mask
	}
	return 0
}

func (s status) reading() devices.Reading {
	var found probe.Findings
	for mask, reason := range map[uint64]string{
		mediaOut: "paper_out", ribbonOut: "ribbon_out", headOpen: "cover_open", cutter: "cutter_error",
		overheat: "overheat", hardware: "hardware_error", jam: "paper_jam", paused: "paused",
	} {
		found.AddIf(s.errors&mask != 0, devices.Offline, reason)
	}
	found.AddIf(!found.Any() && s.errors&^badElement != 0, devices.Offline, "printer_error")
	for mask, reason := range map[uint64]string{1: "calibrate", 2: "clean_head", 4: "replace_head", 8: "paper_low"} {
		found.AddIf(s.warnings&mask != 0, devices.Degraded, reason)
	}
	found.AddIf(s.errors&badElement != 0, devices.Degraded, "replace_head")
	found.AddIf(s.tooCold, devices.Degraded, "too_cold")
	found.AddIf(s.bufferFull, devices.Degraded, "buffer_full")
	return found.Reading()
}

// identity reads the answer to ~HI. Its memory field tells it from a late host status string.
func identity(reply []byte) map[string]string {
	for _, frame := range frames.FindAllSubmatch(reply, -1) {
		if fields := strings.Split(string(frame[1]), ","); len(fields) >= 4 && strings.Contains(fields[3], "B") {
			return probe.Info(map[string]string{"model": fields[0], "firmware": fields[1]})
		}
	}
	return nil
}
