// Package period reads the flags that name a time or a span of time. A date is in the time zone of the now that it is
// given.
package period

import (
	"cmp"
	"fmt"
	"time"

	"siterelay/relay/calendar"
	"siterelay/relay/duration"
)

// MinuteLayout is how commands print a moment.
const MinuteLayout = "2006-01-02 15:04 MST"

// Flags holds --last, --month, --from and --to. With none of them, the period is the last 30 days.
type Flags struct{ Last, Month, From, To string }

// Resolve gives the period's start and end.
func (f Flags) Resolve(now time.Time) (from, to time.Time, err error) {
	if f.Month != "" {
		from, to, err = f.month(now)
	} else {
		from, to, err = f.span(now)
	}
	if err != nil {
		return from, to, err
	}
	if !from.Before(to) || from.After(now) {
		return from, to, fmt.Errorf("the period must start in the past, and before it ends; it starts at %s", from.Format(time.DateTime))
	}
	return from, to, nil
}

func (f Flags) month(now time.Time) (from, to time.Time, err error) {
	from, to, err = calendar.ParseMonth(f.Month, now)
	if err != nil {
		return from, to, fmt.Errorf("--month: %w", err)
	}
	return from, to, nil
}

func (f Flags) span(now time.Time) (from, to time.Time, err error) {
	length, err := duration.Parse(cmp.Or(f.Last, "30d"))
	if err != nil {
		return from, to, fmt.Errorf("--last: %w", err)
	}
	to = now
	if f.To != "" {
		to, err = calendar.ParseEnd(f.To, now.Location())
		if err != nil {
			return from, to, fmt.Errorf("--to: %w", err)
		}
	}
	if f.From == "" {
		return to.Add(-length), to, nil
	}
	from, err = calendar.ParseStart(f.From, now.Location())
	if err != nil {
		return from, to, fmt.Errorf("--from: %w", err)
	}
	return from, to, nil
}

// MaintenanceEnd reads --until, or --for if that is empty.
func MaintenanceEnd(forFlag, untilFlag string, now time.Time) (time.Time, error) {
	length, err := duration.Parse(forFlag)
	if err != nil {
		return time.Time{}, fmt.Errorf("--for: %w", err)
	}
	end := now.Add(length)
	if untilFlag != "" {
		end, err = calendar.ParseStart(untilFlag, now.Location())
		if err != nil {
			return end, fmt.Errorf("--until: %w", err)
		}
	}
	// To the gateway, zero milliseconds means no end at all.
	if end.Sub(now) < time.Millisecond {
		return end, fmt.Errorf("maintenance must end in the future, and it is now %s", now.Format(MinuteLayout))
	}
	return end, nil
}

// Since reads --since: a date, a time, or a duration before now.
func Since(text string, now time.Time) (time.Time, error) {
	if moment, err := calendar.ParseStart(text, now.Location()); err == nil {
		return moment, nil
	}
	length, err := duration.Parse(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("--since takes 2h, 7d, a date or an RFC 3339 time; %q is none", text)
	}
	return now.Add(-length), nil
}

// Expiry reads --expires: a date, a time, or a duration after now. Empty text gives the zero time, which means never.
func Expiry(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if moment, err := calendar.ParseStart(text, now.Location()); err == nil && moment.After(now) {
		return moment, nil
	}
	if length, err := duration.Parse(text); err == nil && length > 0 {
		return now.Add(length), nil
	}
	return time.Time{}, fmt.Errorf("--expires must be in the future, such as 12h, 90d or 2030-01-31; %q is not", text)
}
