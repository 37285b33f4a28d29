// Package supply turns toners, inks, parts and batteries into levels.
package supply

import (
	"cmp"
	"fmt"
	"strings"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
)

// Max is the most supplies that one printer shows. A large colour copier lists about twenty.
const Max = 32

// Supply is one row of a printer's table. A negative Level or Capacity means that it is not measured.
type Supply struct {
	Name            string
	Level, Capacity int64
	// Waste containers have no level to show: makers disagree on whether 0 is empty or full.
	Waste bool
}

// Levels gives percentages by keyword, such as "black_toner". It is empty, never nil, when nothing is measured.
func Levels(supplies []Supply) map[string]int {
	levels := map[string]int{}
	for i, s := range supplies[:min(len(supplies), Max)] {
		key := levelKey(s.Name)
		isWaste := s.Waste || strings.Contains(key, "waste")
		isMeasured := s.Capacity > 0 && s.Level >= 0
		if isWaste || !isMeasured {
			continue
		}
		if _, taken := levels[key]; taken || key == "" {
			key = fmt.Sprintf("%s_%d", cmp.Or(key, "supply"), i+1)
		}
		levels[key] = int(min(100, float64(s.Level)*100/float64(s.Capacity)+0.5))
	}
	return levels
}

// levelKey leaves out the part and serial numbers that some makers append, which change with each cartridge.
func levelKey(name string) string {
	name = strings.ToLower(probe.Text(name))
	for _, mark := range []string{";", ", pn", "s/n"} {
		name, _, _ = strings.Cut(name, mark)
	}
	// Brother names an ink by its colour's letters alone.
	colours := map[string]string{"bk": "black", "c": "cyan", "m": "magenta", "y": "yellow"}
	return cmp.Or(colours[name], Keyword(name, 44))
}

// Keyword joins text's ASCII letters and digits with "_", in lower case and at most limit bytes.
func Keyword(text string, limit int) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	joined := strings.Join(words, "_")
	return strings.TrimRight(joined[:min(len(joined), limit)], "_")
}

// lowBattery is the percentage at and below which a terminal needs charging.
const lowBattery = 15

// Battery notes a low battery and gives its level. A charge that is absent or no percentage gives nil.
func Battery(percent *float64, found *probe.Findings) map[string]int {
	if percent == nil || !(*percent >= 0 && *percent <= 100) {
		return nil
	}
	found.AddIf(*percent <= lowBattery, devices.Degraded, "battery_low")
	return map[string]int{"battery": int(*percent + 0.5)}
}
