package relay

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// digitGroups matches numbers as people write them: digits, with a little space or punctuation between groups.
var digitGroups = regexp.MustCompile(`[0-9]+(?:[\s\p{Zs}\p{Pd}\p{Cf}._/]{1,3}[0-9]+)*`)

var digitRun = regexp.MustCompile(`[0-9]+`)

// cardBrand is a range of leading digits, and the lengths that the brand issues.
type cardBrand struct {
	from, to string
	lengths  []int
}

// Left out on purpose: 13-digit Visa and 15-digit JCB, which are no longer issued and look like barcodes and IMEIs.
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

// holdsCardNumber looks for a brand's prefix and length with a valid Luhn digit, among whole groups of digits.
func holdsCardNumber(text string) bool {
	for _, number := range digitGroups.FindAllString(norm.NFKC.String(text), -1) {
		groups := digitRun.FindAllString(number, -1)
		for first := range groups {
			for last := first; last < len(groups); last++ {
				digits := strings.Join(groups[first:last+1], "")
				if len(digits) > 19 {
					break
				}
				// Inside a longer list of numbers, only a card's own grouping counts: chance would find one in most lists.
				whole, span := first == 0 && last == len(groups)-1, groups[first:last+1]
				if (whole || groupedAsCard(span)) && isCardNumber(digits) && !isLabel(digits) && !slices.ContainsFunc(span, isLabel) {
					return true
				}
			}
		}
	}
	return false
}

func groupedAsCard(groups []string) bool {
	return len(groups) == 1 || !slices.ContainsFunc(groups[:len(groups)-1], func(g string) bool { return len(g) != 4 && len(g) != 6 })
}

// isLabel tells a barcode or an IMEI by its own check digit. Alone or with a count beside it, one in ten passes Luhn.
func isLabel(digits string) bool {
	switch len(digits) {
	case 12, 13, 14, 18:
		return checksum(digits, barcodeWeight) == 0
	case 15:
		return checksum(digits, luhnWeight) == 0 && !isCardNumber(digits)
	}
	return false
}

func isCardNumber(digits string) bool {
	if len(digits) < 14 || checksum(digits, luhnWeight) != 0 {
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
