package card

import (
	"strings"
	"testing"
)

func TestCardNumbersAreToldFromOtherNumbers(t *testing.T) {
	for text, want := range map[string]bool{
		"4111111111111111": true, "paid with 4111 1111 1111 1111.": true, "5555-5555-5555-4444": true,
		"3782 822463 10005": true, "2223003122003222": true, "6011111111111117": true, "3566002020360505": true,
		"36227206271667": true, "6200000000000005": true, "4111 1111 1111 1111 12/29 123": true,
		"till 4 4111111111111111": true, "4111\u00a01111\u00a01111\u00a01111": true, "4111\n1111\n1111\n1111": true,
		"４１１１１１１１１１１１１１１１": true, "41 11 11 11 11 11 11 11": true,
		"4111,1111,1111,1111": true, "pan=4111+1111+1111+1111&exp=1229": true, "4111:1111:1111:1111": true, "3782·822463·10005": true,
		"| 4111 | 1111 | 1111 | 1111 |": true, "4111     1111     1111     1111": true,

		"41,11,11,11,11,11,11,11": false, "41:11:11:11:11:11:11:11": false, "4,111,111,111,111,111": false, "at 51.411111, 111.1111111": false,

		"4111111111111112": false, "IMEI 490154203237518": false, "IMEI 356938035643809": false, "35-209900-176148-1": false,
		"EAN 4006381333931": false, "4222222222222": false, "036000291452": false, "+44 20 7946 0958": false,
		"SIM 89441000301234567893": false, "2026-12-25 14:30": false, "10.0.0.12 10.0.0.13 10.0.0.14": false,
		"1234567812345670": false, "EAN and count 4006381333931 103": false, "IMEI 356938035643809\n6 more are due": false,
		"pallet 354123450000012062": false,
	} {
		if Holds(text) != want {
			t.Errorf("%q: card %v, want %v", text, !want, want)
		}
	}
}

func FuzzCardNumberIsFoundInAnyText(f *testing.F) {
	f.Add("ring 0151 ", " exp 12/29")
	f.Fuzz(func(t *testing.T, before, after string) {
		if masked := Mask(before + " 4111111111111111 " + after); Holds(masked) || !strings.Contains(masked, placeholder) {
			t.Fatalf("it became %q", masked)
		}
	})
}

func TestMaskKeepsTheRestOfTheText(t *testing.T) {
	for text, want := range map[string]string{
		"declined 4242 4242 4242 4242, try again":       "declined [card number], try again",
		"till 4 4111111111111111 12/29":                 "till 4 [card number] 12/29",
		";4242424242424242=29121010000?":                ";[card number]=29121010000?",
		"4242 4242 4242 4242 4242 4242 4242 4242":       "[card number]",
		"a 5555-5555-5555-4444 b 378282246310005 c":     "a [card number] b [card number] c",
		"4242\u200b4242\x004242\t4242":                  "[card number]",
		"Ｔill ½, EAN 4006381333931, ring 020 7946 0958": "Ｔill ½, EAN 4006381333931, ring 020 7946 0958",
	} {
		if got := Mask(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
