package zpl

import (
	"fmt"

	"siterelay/devices/internal/simulate"
)

// Simulate starts a printer on loopback. Its faults are paper_low, clean_head, paper_out, ribbon_out and cover_open.
func Simulate() (*simulate.Device, error) {
	return simulate.NewDevice(func(fault string) map[string]string {
		errors := map[string]int{"paper_out": mediaOut, "ribbon_out": ribbonOut, "cover_open": headOpen}[fault]
		warnings := map[string]int{"clean_head": 2, "paper_low": 8}[fault]
		replies := map[string]string{
			errorQuery: fmt.Sprintf("\x02\r\n\r\n  PRINTER STATUS\r\n   ERRORS:         %d 00000000 %08X\r\n   WARNINGS:       %d 00000000 %08X\r\n\x03",
				min(errors, 1), errors, min(warnings, 1), warnings),
			identityQuery: "\x02Label 400-203dpi,V1.8.2,8,8176KB\x03\r\n",
		}
		// As documented, a stopped printer leaves ~HS unanswered.
		if errors == 0 {
			replies[hostQuery] = "\x02030,0,0,1218,000,0,0,0,000,0,0,0\x03\r\n\x02001,0,0,0,1,2,6,0,00000000,1,000\x03\r\n\x027391,0\x03\r\n"
		}
		return replies
	})
}
