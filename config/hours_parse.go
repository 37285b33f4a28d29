package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"siterelay/relay/lazy"
)

const defaultGrace = 15 * time.Minute

var (
	rangeSign       = lazy.Regexp(`\s*(?:-|–|—|\bto\b)\s*`)
	clockPattern    = lazy.Regexp(`^(\d{1,2})(?:[:.](\d\d))?\s*(am|pm)?$`)
	startsWithDigit = lazy.Regexp(`^\d`)
)

func (l *loader) readHours(table map[string]any, at position) Hours {
	h := Hours{grace: defaultGrace, byDate: map[string][]opening{}, asWritten: map[string]any{}}
	var rules []dayRule
	for _, spelling := range slices.Sorted(maps.Keys(table)) {
		key := strings.ToLower(spelling)
		value := table[spelling]
		days := parseDays(key)
		h.asWritten[key] = value
		var err error
		switch {
		case key == "timezone":
			h.zone, err = parseZone(fmt.Sprint(value))
		case key == "grace":
			err = field{min: "0s", max: "6h"}.set(reflect.ValueOf(&h.grace).Elem(), fmt.Sprint(value))
		case key == "check_before":
			h.checkBefore, err = parseCheckBefore(value)
		case key == "closed":
			h.closed, err = parseDateRanges(asList(value))
		case isDate(time.DateOnly, key):
			h.byDate[key], err = parseOpenings(value)
		case startsWithDigit.MatchString(key):
			err = errors.New("a date is written 2030-12-24")
		case days != nil:
			rule := dayRule{key: spelling, days: days}
			rule.openings, err = parseOpenings(value)
			rules = append(rules, rule)
		default:
			known := strings.Fields("timezone grace check_before closed daily weekdays weekends mon-fri mon tue wed thu fri sat sun")
			l.failUnknown(at.key(spelling), "unknown key", key, known)
		}
		if err != nil {
			l.fail(at.key(spelling), "%v", err)
		}
	}
	h.week = l.buildWeek(rules, at)
	return h
}

// parseCheckBefore gives 0 for "0s" or "off", with which a group does without the site's check.
func parseCheckBefore(value any) (lead time.Duration, err error) {
	text := strings.TrimSpace(fmt.Sprint(value))
	if on, err := parseBool(text); err == nil && !on {
		return 0, nil
	}
	err = field{min: "0s", max: "12h"}.set(reflect.ValueOf(&lead).Elem(), text)
	return lead, err
}

// dayRule is one key such as mon-fri, with its value.
type dayRule struct {
	key      string
	days     []time.Weekday
	openings []opening
}

// buildWeek lets the key that names fewer days win, so that fri can differ from mon-fri.
func (l *loader) buildWeek(rules []dayRule, at position) *[7][]opening {
	if rules == nil {
		return nil
	}
	slices.SortStableFunc(rules, func(a, b dayRule) int { return cmp.Compare(len(b.days), len(a.days)) })
	var week [7][]opening
	var setBy [7]dayRule
	for _, rule := range rules {
		for _, day := range rule.days {
			if len(setBy[day].days) == len(rule.days) {
				l.fail(at.key(rule.key), "%s is also set by %s", day, setBy[day].key)
			}
			week[day] = rule.openings
			setBy[day] = rule
		}
	}
	return &week
}

func parseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, fmt.Errorf(`%.60q is not a time zone such as "Europe/London" or "America/New_York"`, name)
	}
	return zone, nil
}

// parseDays reads "mon", "monday", "fri-sun", "daily", "weekdays" or "weekends". It gives nil for anything else.
func parseDays(key string) []time.Weekday {
	switch key {
	case "daily":
		key = "mon-sun"
	case "weekdays":
		key = "mon-fri"
	case "weekends", "weekend":
		key = "sat-sun"
	}
	names := rangeSign.Split(key, 2)
	first, firstKnown := parseWeekday(names[0])
	last, lastKnown := parseWeekday(names[len(names)-1])
	if !firstKnown || !lastKnown {
		return nil
	}
	days := []time.Weekday{first}
	for day := first; day != last; {
		day = (day + 1) % 7
		days = append(days, day)
	}
	return days
}

// parseWeekday reads the first three letters of a day's name, or more of them.
func parseWeekday(name string) (time.Weekday, bool) {
	for day := range time.Weekday(7) {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), name) {
			return day, true
		}
	}
	return 0, false
}

// parseOpenings reads "09:00-13:00, 18:00-02:00", "9am-5:30pm", "24h" or "closed", or a list of such.
func parseOpenings(value any) ([]opening, error) {
	var openings []opening
	for _, item := range asList(value) {
		list := strings.ReplaceAll(strings.ToLower(fmt.Sprint(item)), ";", ",")
		for text := range strings.SplitSeq(list, ",") {
			text = strings.TrimSpace(text)
			if text == "closed" {
				continue
			}
			o, err := parseOpening(text)
			if err != nil {
				return nil, fmt.Errorf("%.40q %w", text, err)
			}
			openings = append(openings, o)
		}
	}
	slices.SortFunc(openings, func(a, b opening) int { return cmp.Compare(a.from, b.from) })
	return openings, nil
}

func parseOpening(text string) (opening, error) {
	if text == "24h" {
		return opening{0, minutesPerDay}, nil
	}
	ends := append(rangeSign.Split(text, 2), "")
	from, fromIsUnambiguous := parseClock(ends[0])
	to, toIsUnambiguous := parseClock(ends[1])
	if from < 0 || from == minutesPerDay || to < 0 {
		return opening{}, errors.New(`is not like "09:00-17:30", "9am-5pm", "24h" or "closed"`)
	}
	// "9-5" could be a day's work or twenty hours.
	unclearEnd := from < 13*60 && !toIsUnambiguous
	// "1-5pm" could start at night.
	onlyOneHasAmPm := strings.HasSuffix(ends[0], "m") != strings.HasSuffix(ends[1], "m")
	unclearMix := onlyOneHasAmPm && (!fromIsUnambiguous || !toIsUnambiguous)
	if unclearEnd || unclearMix {
		return opening{}, errors.New(`can be read two ways; write it like "09:00-17:00" or "9am-5pm"`)
	}
	// People write 23:59 for the end of the day. That last minute would bring a grace period on either side of it.
	if to == minutesPerDay-1 && from != to {
		to++
	}
	if to <= from {
		to += minutesPerDay
	}
	return opening{from, to}, nil
}

// parseClock gives minutes from midnight, or -1. An unambiguous time cannot be taken for one twelve hours later.
func parseClock(text string) (minutes int, unambiguous bool) {
	match := clockPattern.FindStringSubmatch(text)
	if match == nil {
		return -1, false
	}
	hour, _ := strconv.Atoi(match[1])
	minute, _ := strconv.Atoi(cmp.Or(match[2], "0"))
	amPm := match[3]
	if minute > 59 || hour*60+minute > minutesPerDay {
		return -1, false
	}
	if amPm == "" {
		looksLike24Hours := len(match[1]) == 2 && match[2] != "" // as in "09:00"
		return hour*60 + minute, hour == 0 || hour > 12 || looksLike24Hours
	}
	if hour < 1 || hour > 12 {
		return -1, false
	}
	hour %= 12
	if amPm == "pm" {
		hour += 12
	}
	return hour*60 + minute, true
}

func isDate(layout, text string) bool {
	_, err := time.Parse(layout, text)
	return err == nil
}

// parseDateRanges reads dates and ranges of dates. A month by name, with no year, means every year.
func parseDateRanges(items []any) ([]dateRange, error) {
	var ranges []dateRange
	for _, item := range items {
		text := fmt.Sprint(item)
		first, last, isRange := strings.Cut(strings.Replace(text, " to ", "..", 1), "..")
		if !isRange {
			last = first
		}
		r := dateRange{parseDate(first), parseDate(last)}
		sameForm := r.first != "" && len(r.first) == len(r.last)
		backwards := isDate(time.DateOnly, r.first) && r.first > r.last
		if !sameForm || backwards {
			return nil, fmt.Errorf(`%.40q is not like "2030-04-19", "2030-08-01 to 2030-08-14" or, for every year, "25 Dec"`, text)
		}
		ranges = append(ranges, r)
	}
	return ranges, nil
}

// parseDate gives "2006-01-02", "01-02" for a date with no year, or "".
func parseDate(text string) string {
	text = strings.TrimSpace(text)
	if isDate(time.DateOnly, text) {
		return text
	}
	for _, layout := range []string{"2 Jan", "2 January", "Jan 2", "January 2"} {
		if date, err := time.Parse(layout, text); err == nil {
			return date.Format("01-02")
		}
	}
	return ""
}
