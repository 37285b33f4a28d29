package snmp

import (
	"slices"

	"siterelay/devices/internal/supply"
	"siterelay/relay/lazy"
)

const (
	prtCoverStatus      = ".1.3.6.1.2.1.43.6.1.1.3"
	prtInputType        = ".1.3.6.1.2.1.43.8.2.1.2"
	prtInputLevel       = ".1.3.6.1.2.1.43.8.2.1.10"
	prtAlertSeverity    = ".1.3.6.1.2.1.43.18.1.1.2"
	prtAlertGroup       = ".1.3.6.1.2.1.43.18.1.1.4"
	prtAlertCode        = ".1.3.6.1.2.1.43.18.1.1.7"
	prtAlertDescription = ".1.3.6.1.2.1.43.18.1.1.8"
)

// lowSupply is the percentage at and below which a supply explains a warning.
const lowSupply = 10

// explainByAlerts reads the alert table, which runs from old to new and also holds events that are over.
// A table that cannot be read in full explains nothing.
func (a *agent) explainByAlerts() (e explanation) {
	rows, err := a.walk(prtAlertCode, maxRows)
	if err != nil {
		return explanation{}
	}
	unexplained := len(rows) == maxRows // there may be newer ones
	for _, row := range rows {
		values, err := a.get(prtAlertSeverity+row.index, prtAlertGroup+row.index, prtAlertDescription+row.index)
		if err != nil {
			return explanation{}
		}
		code := number(row.value)
		if code == alertOther || code == alertUnknown {
			code = codeInWords(text(values[prtAlertDescription+row.index]))
		}
		isCritical := number(values[prtAlertSeverity+row.index]) == severityCritical
		reason := alertReason(code, number(values[prtAlertGroup+row.index]))
		switch {
		case reason != "":
			e.causes = append(e.causes, reason)
		case code == alertPowerSaver, code == alertPowerDown:
			e.asleep = true
		case code == alertWarmingUp:
			e.warming = true
		case code == alertPowerUp:
			e.asleep = false
		case code == alertReady:
			e.asleep = false
			e.warming = false
		case isNotice(code):
			unexplained = unexplained || isCritical
		default:
			unexplained = true
			e.critical = e.critical || isCritical
		}
	}
	// Sleep must not excuse a warning that an alert of unknown meaning may have raised.
	if unexplained {
		return explanation{causes: e.causes, critical: e.critical}
	}
	return e
}

// Values of IANA-PRINTER-MIB.
const (
	alertOther      = 1
	alertUnknown    = 2
	alertPowerSaver = 23
	alertWarmingUp  = 24
	alertPowerUp    = 503
	alertPowerDown  = 504
	alertReady      = 507

	groupCover    = 6
	groupInput    = 8
	groupOutput   = 9
	groupSupplies = 11

	severityCritical = 3
)

// codeInWords gives the code of an alert that tells of sleep or warming up only in its description.
func codeInWords(description string) int64 {
	switch {
	case faultWords.MatchString(description):
	case sleepWords.MatchString(description):
		return alertPowerSaver
	case warmUpWords.MatchString(description):
		return alertWarmingUp
	}
	return alertOther
}

var (
	faultWords  = lazy.Regexp(`(?i)err[oe]|fail|fault|fehler`)
	sleepWords  = lazy.Regexp(`(?i)sleep|power ?sav|energy sav|low power|energiespar|ruhe(modus|zustand)|\bveille\b|reposo|risparmio energ`)
	warmUpWords = lazy.Regexp(`(?i)warm(ing)?[ -]?up`)
)

// isNotice recognises an alert that a healthy printer has: a part that was closed, added or set anew, or that is off
// or cold while it rests.
func isNotice(code int64) bool {
	return slices.Contains([]int64{
		4, 6, 7, 19, 20, 21, 22, 25, 27, 28, 35, 502, 505, 506, 802, 803, 804, 805, 806, 1001, 1005, 1501, 1502, 1503, 1504, 1505, 1506, 1801,
	}, code)
}

// alertReason is "" for an alert that names no fault.
func alertReason(code, group int64) string {
	switch code {
	case 3, 5, 501:
		return "cover_open"
	case 8, 1306, 1312:
		return "paper_jam"
	case 807:
		return "paper_low"
	case 808, 809, 810:
		return "paper_out"
	case 801, 901, 1301:
		return "tray_missing"
	case 902, 1302:
		return "output_near_full"
	case 903, 1303:
		return "output_full"
	case 1104, 1105, 1106, 1113:
		return "supply_low"
	case 1101, 1102, 1114, 1115:
		return "supply_empty"
	case 1103:
		return "ribbon_out"
	case 1107, 1108:
		return "marker_waste_almost_full"
	case 1109, 1110:
		return "marker_waste_full"
	case 1111:
		return "opc_near_eol"
	case 1112:
		return "opc_life_over"
	case 36, 1002:
		return "overheat"
	case 30, 32, 33, 37, 38, 811, 812, 1003, 1004:
		return "hardware_error"
	case 10, 11, 29:
		return "service_needed"
	}
	// These codes say what has happened, and the group to which part.
	const missing, almostEmpty, empty, almostFull, full, opened = 9, 12, 13, 14, 15, 18
	return map[int64]map[int64]string{
		groupCover:  {opened: "cover_open"},
		groupInput:  {missing: "tray_missing", opened: "tray_missing", almostEmpty: "paper_low", empty: "paper_out"},
		groupOutput: {missing: "tray_missing", almostFull: "output_near_full", full: "output_full"},
		groupSupplies: {
			missing: "supply_empty", almostEmpty: "supply_low", empty: "supply_empty",
			almostFull: "marker_waste_almost_full", full: "marker_waste_full",
		},
	}[group][code]
}

// causesInParts looks at the covers, supplies and trays. A healthy printer can have an empty tray, so they serve only to
// name a fault that the printer has declared.
func (a *agent) causesInParts(supplies []supply.Supply) (causes []string) {
	const coverOpen, interlockOpen = 3, 5
	covers, _ := a.walk(prtCoverStatus, maxRows)
	if slices.ContainsFunc(covers, func(c cell) bool { return number(c.value) == coverOpen || number(c.value) == interlockOpen }) {
		causes = append(causes, "cover_open")
	}
	for _, s := range supplies {
		percent, measured := s.Percent()
		switch {
		case !measured || percent > lowSupply:
		case s.Kind != "toner" && s.Kind != "ink" && s.Kind != "":
			causes = append(causes, "service_needed")
		case s.Level == 0:
			causes = append(causes, "supply_empty")
		default:
			causes = append(causes, "supply_low")
		}
	}
	if len(causes) == 0 && a.isOutOfPaper() {
		causes = append(causes, "paper_out")
	}
	return causes
}

// isOutOfPaper reports whether a cassette is empty, or every tray. A tray for feeding by hand is usually empty.
func (a *agent) isOutOfPaper() bool {
	const cassette, manual = 3, 5
	trays, _ := a.walk(prtInputLevel, maxRows)
	anyEmpty, anyFilled := false, false
	for _, tray := range trays {
		if number(tray.value) != 0 {
			anyFilled = true
			continue
		}
		values, _ := a.get(prtInputType + tray.index)
		trayType := number(values[prtInputType+tray.index])
		if trayType == cassette {
			return true
		}
		anyEmpty = anyEmpty || trayType != manual
	}
	return anyEmpty && !anyFilled
}
