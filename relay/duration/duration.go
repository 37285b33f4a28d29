// Package duration reads and writes lengths of time as people spell them.
package duration

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"siterelay/relay/lazy"
)

// Day is 24 hours, whatever the clocks do.
const Day = 24 * time.Hour

var (
	leadingDays = lazy.Regexp(`^(\d{1,5})d`)
	// "1 30m" is not 130 minutes.
	splitNumber = lazy.Regexp(`[\d.] +[\d.]`)
)

// Parse reads a duration as the config and reports spell it: Go's form with days, as in "1d12h".
func Parse(text string) (time.Duration, error) {
	inHours := leadingDays.ReplaceAllStringFunc(strings.ReplaceAll(text, " ", ""), func(days string) string {
		count, _ := strconv.Atoi(strings.TrimSuffix(days, "d")) // the pattern admits only digits
		return strconv.Itoa(count*24) + "h"
	})
	d, err := time.ParseDuration(inHours)
	if err != nil || splitNumber.MatchString(text) {
		return 0, fmt.Errorf(`%.40q is not a duration such as "500ms", "30s", "5m", "12h" or "90d"`, text)
	}
	return d, nil
}

// Exact is Go's form without the zero seconds after whole minutes: "30s", "5m". Parse reads it back.
func Exact(d time.Duration) string { return strings.Replace(d.String(), "m0s", "m", 1) }

// Short is for a table's column. It rounds down to one unit: "90s", "5m", "36h", "7d". Less than zero is "0s".
func Short(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*Day:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/Day)
	}
}

// Total is for a column of summed time. It rounds to the second, and has no days: "45s", "5m", "36h05m".
func Total(d time.Duration) string {
	d = d.Round(time.Second)
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	default:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
}

// Words is for a sentence. It rounds down to two units: "4 min", "1 h", "15 h 46 min", "2 days 23 h".
func Words(d time.Duration) string {
	hours := d / time.Hour
	minutes := d % time.Hour / time.Minute
	switch {
	case hours == 0:
		return fmt.Sprintf("%d min", minutes)
	case d >= 2*Day && hours%24 == 0:
		return fmt.Sprintf("%d days", d/Day)
	case d >= 2*Day:
		return fmt.Sprintf("%d days %d h", d/Day, hours%24)
	case minutes == 0:
		return fmt.Sprintf("%d h", hours)
	default:
		return fmt.Sprintf("%d h %d min", hours, minutes)
	}
}
