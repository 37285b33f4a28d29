// Package card finds payment card numbers in text, so that none is ever stored or sent on.
package card

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"siterelay/relay/lazy"
)

// digitGroups matches numbers as people write them: digits, with a little space or punctuation between groups.
var digitGroups = lazy.Regexp(`[0-9]+(?:[\s\p{Zs}\p{Pd}\p{Cf}\p{Cc}._/]{1,3}[0-9]+)*`)

// cardGroups matches a card's own grouping with any marks between, as in a table or a query. Lists of small numbers do not.
var cardGroups = lazy.Regexp(`[0-9]{4,}(?:[^\pL\pN]{1,8}[0-9]{3,}){2,}`)

var digitRun = lazy.Regexp(`[0-9]+`)

// cardBrand is a range of leading digits, and the lengths that the brand issues.
type cardBrand struct {
	from, to string
	lengths  []int
}

// cardBrands leaves out 13-digit Visa and 15-digit JCB, which are no longer issued and look like barcodes and IMEIs.
func cardBrands() []cardBrand {
	long := []int{16, 17, 18, 19}
	return []cardBrand{
		{"4", "4", []int{16, 19}},                            // Visa
		{"51", "55", []int{16}}, {"2221", "2720", []int{16}}, // Mastercard
		{"34", "34", []int{15}}, {"37", "37", []int{15}}, // American Express
		{"300", "305", []int{14, 16}}, {"36", "36", []int{14, 16}}, {"38", "39", []int{14, 16}}, // Diners Club
		{"3528", "3589", long},                                           // JCB
		{"6011", "6011", long}, {"644", "649", long}, {"65", "65", long}, // Discover
		{"62", "62", long}, {"81", "81", long}, // UnionPay
		{"50", "50", long}, {"56", "58", long}, {"60", "60", long}, {"63", "63", long}, {"67", "67", long}, // Maestro, RuPay
		{"2200", "2204", long}, // Mir
	}
}

// placeholder stands where a number was.
const placeholder = "[card number]"

// The lengths of a card number.
const (
	minDigits = 14
	maxDigits = 19
)

// Holds reports whether there is a card number in text.
func Holds(text string) bool { return Mask(text) != text }

// Mask replaces each card number: whole groups of digits with a brand's prefix and length, and a valid Luhn digit.
func Mask(text string) string {
	normal := text
	if !isASCII(text) {
		normal = norm.NFKC.String(text)
	}
	// This spares nearly every reading the search.
	if countDigits(normal) < minDigits {
		return text
	}
	masked := digitGroups.ReplaceAllStringFunc(normal, func(number string) string { return maskNumber(number, true) })
	masked = cardGroups.ReplaceAllStringFunc(masked, func(number string) string { return maskNumber(number, false) })
	if masked == normal {
		return text
	}
	// The digits that stood beside a masked number may be a card number by themselves.
	return Mask(masked)
}

func isASCII(text string) bool {
	for _, c := range []byte(text) {
		if c >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func countDigits(text string) (count int) {
	for _, c := range []byte(text) {
		if '0' <= c && c <= '9' {
			count++
		}
	}
	return count
}

// maskNumber masks every run of groups that is a card's, also where two overlap. With anyGrouping, the whole may be grouped in any way.
func maskNumber(number string, anyGrouping bool) string {
	groups := digitRun.FindAllString(number, -1)
	bounds := digitRun.FindAllStringIndex(number, -1)
	var out strings.Builder
	done := 0
	for first := range groups {
		digits := ""
		for last := first; last < len(groups) && len(digits)+len(groups[last]) <= maxDigits; last++ {
			digits += groups[last]
			run := groups[first : last+1]
			// Inside a longer list of numbers, only a card's own grouping counts: chance would find one in most lists.
			plausible := groupedAsCard(run) || (anyGrouping && len(run) == len(groups))
			if !plausible || !isCardNumber(digits) {
				continue
			}
			if isProductCode(digits) || slices.ContainsFunc(run, isProductCode) {
				continue
			}
			if start := bounds[first][0]; start >= done {
				out.WriteString(number[done:start] + placeholder)
			}
			done = max(done, bounds[last][1])
		}
	}
	return out.String() + number[done:]
}

// groupedAsCard reports whether every group but the last has four digits or six, as on a card.
func groupedAsCard(groups []string) bool {
	for _, group := range groups[:len(groups)-1] {
		if len(group) != 4 && len(group) != 6 {
			return false
		}
	}
	return true
}

// isProductCode tells a barcode or an IMEI by its own check digit. Alone or with a count beside it, one in ten passes Luhn.
func isProductCode(digits string) bool {
	switch len(digits) {
	case 12, 13, 14, 18:
		return checksum(digits, barcodeWeight) == 0
	case 15:
		return checksum(digits, luhnWeight) == 0 && !isCardNumber(digits)
	}
	return false
}

func isCardNumber(digits string) bool {
	if len(digits) < minDigits || checksum(digits, luhnWeight) != 0 {
		return false
	}
	return slices.ContainsFunc(cardBrands(), func(b cardBrand) bool {
		prefix := digits[:len(b.from)]
		return prefix >= b.from && prefix <= b.to && slices.Contains(b.lengths, len(digits))
	})
}

// checksum sums digits modulo 10, weighing every second one from the right.
func checksum(digits string, weigh func(int) int) (sum int) {
	for i := range len(digits) {
		digit := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			digit = weigh(digit)
		}
		sum += digit
	}
	return sum % 10
}

func luhnWeight(digit int) int    { return digit*2/10 + digit*2%10 }
func barcodeWeight(digit int) int { return digit * 3 }
