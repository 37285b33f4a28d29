package devices

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	leadingDays = regexp.MustCompile(`^(\d{1,5})d`)
	// "1 30m" is not 130 minutes.
	splitNumber = regexp.MustCompile(`[\d.] +[\d.]`)
)

// ParseDuration reads a duration as the config and reports spell it: Go's form with days of 24 hours, as in "1d12h".
func ParseDuration(text string) (time.Duration, error) {
	inHours := leadingDays.ReplaceAllStringFunc(strings.ReplaceAll(text, " ", ""), func(days string) string {
		count, _ := strconv.Atoi(strings.TrimSuffix(days, "d"))
		return strconv.Itoa(count*24) + "h"
	})
	d, err := time.ParseDuration(inHours)
	if err != nil || splitNumber.MatchString(text) {
		return 0, fmt.Errorf(`%.40q is not a duration such as "500ms", "30s", "5m", "12h" or "90d"`, text)
	}
	return d, nil
}
