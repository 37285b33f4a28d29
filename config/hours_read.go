package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const defaultGrace = 15 * time.Minute

var (
	rangeSign  = regexp.MustCompile(`\s*(?:-|–|—|\bto\b)\s*`)
	clockForm  = regexp.MustCompile(`^(\d{1,2})(?:[:.](\d\d))?\s*(am|pm)?$`)
	dateLikely = regexp.MustCompile(`^\d`)
)

func (l *loader) readHours(table map[string]any, at place) Hours {
	h := Hours{grace: defaultGrace, special: map[string][]opening{}, written: map[string]any{}}
	var rules []dayRule
	for _, typed := range slices.Sorted(maps.Keys(table)) {
		key, value := strings.ToLower(typed), table[typed]
		h.written[key] = value
		var err error
		switch days := parseDays(key); {
		case key == "timezone":
			h.zone, err = parseZone(fmt.Sprint(value))
		case key == "grace":
			err = field{least: "0s", most: "6h"}.set(reflect.ValueOf(&h.grace).Elem(), fmt.Sprint(value))
		case key == "closed":
			h.closed, err = parseDateRanges(asList(value))
		case dateLikely.MatchString(key):
			if h.special[key], err = parseOpenings(value); !isDate(time.DateOnly, key) {
				err = errors.New("a date is written 2030-12-24")
			}
		case days != nil:
			rule := dayRule{key: typed, days: days}
			rule.openings, err = parseOpenings(value)
			rules = append(rules, rule)
		default:
			l.failUnknown(at.key(typed), "unknown key", key,
				strings.Fields("timezone grace closed daily weekdays weekends mon-fri mon tue wed thu fri sat sun"))
		}
		if err != nil {
			l.fail(at.key(typed), "%v", err)
		}
	}
	h.week = l.weekOf(rules, at)
	return h
}

type dayRule struct {
	key      string
	days     []time.Weekday
	openings []opening
}

// weekOf lets the key that names fewer days win, so that fri can differ from mon-fri.
func (l *loader) weekOf(rules []dayRule, at place) *[7][]opening {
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
			week[day], setBy[day] = rule.openings, rule
		}
	}
	return &week
}

// inherit fills in from the site's hours what a group leaves out.
func (h *Hours) inherit(site Hours) {
	if h.zone == nil {
		h.zone = site.zone
	}
	if h.written["grace"] == nil && site.written != nil {
		h.grace = site.grace
	}
	if h.written["closed"] == nil {
		h.closed = site.closed
	}
	if h.week == nil {
		special := map[string][]opening{}
		maps.Copy(special, site.special)
		maps.Copy(special, h.special)
		h.week, h.special = site.week, special
	}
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
	key = cmp.Or(map[string]string{"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun", "weekend": "sat-sun"}[key], key)
	var ends []time.Weekday
	for _, name := range rangeSign.Split(key, 2) {
		before := len(ends)
		for day := range time.Weekday(7) {
			if len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), name) {
				ends = append(ends, day)
			}
		}
		if len(ends) == before {
			return nil
		}
	}
	days := []time.Weekday{ends[0]}
	for day := ends[0]; day != ends[len(ends)-1]; {
		day = (day + 1) % 7
		days = append(days, day)
	}
	return days
}

// parseOpenings reads "09:00-13:00, 18:00-02:00", "9am-5:30pm", "24h" or "closed", or a list of such.
func parseOpenings(value any) ([]opening, error) {
	var openings []opening
	for _, item := range asList(value) {
		for text := range strings.SplitSeq(strings.ReplaceAll(strings.ToLower(fmt.Sprint(item)), ";", ","), ",") {
			if text = strings.TrimSpace(text); text == "closed" {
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
	from, fromIsPlain := parseClock(ends[0])
	to, toIsPlain := parseClock(ends[1])
	if from < 0 || from == minutesPerDay || to < 0 {
		return opening{}, errors.New(`is not like "09:00-17:30", "9am-5pm", "24h" or "closed"`)
	}
	// "9-5" could be a day's work or twenty hours, and "1-5pm" could start at night.
	halfSaid := strings.HasSuffix(ends[0], "m") != strings.HasSuffix(ends[1], "m")
	if from < 13*60 && !toIsPlain || halfSaid && (!fromIsPlain || !toIsPlain) {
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

// parseClock gives minutes from midnight, or -1. A plain time cannot be taken for one twelve hours later.
func parseClock(text string) (minutes int, plain bool) {
	match := clockForm.FindStringSubmatch(text)
	if match == nil {
		return -1, false
	}
	hour, _ := strconv.Atoi(match[1])
	minute, _ := strconv.Atoi(cmp.Or(match[2], "0"))
	half := match[3]
	if minute > 59 || hour*60+minute > minutesPerDay || half != "" && (hour < 1 || hour > 12) {
		return -1, false
	}
	switch half {
	case "am":
		hour %= 12
	case "pm":
		hour = hour%12 + 12
	}
	return hour*60 + minute, half != "" || hour == 0 || hour > 12 || len(match[1]) == 2 && match[2] != ""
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
		if r.first == "" || len(r.first) != len(r.last) || isDate(time.DateOnly, r.first) && r.first > r.last {
			return nil, fmt.Errorf(`%.40q is not like "2030-04-19", "2030-08-01 to 2030-08-14" or, for every year, "25 Dec"`, text)
		}
		ranges = append(ranges, r)
	}
	return ranges, nil
}

func parseDate(text string) string {
	if text = strings.TrimSpace(text); isDate(time.DateOnly, text) {
		return text
	}
	for _, layout := range []string{"2 Jan", "2 January", "Jan 2", "January 2"} {
		if date, err := time.Parse(layout, text); err == nil {
			return date.Format("01-02")
		}
	}
	return ""
}
