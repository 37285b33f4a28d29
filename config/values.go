package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"siterelay/relay/duration"
	"siterelay/relay/lazy"
)

// asText gives a file's value as a flag would hold it, so that both are read by the same rules.
func asText(value any) (string, error) {
	switch v := value.(type) {
	case []any, map[string]any:
		return "", errors.New("takes one value, not a list or table")
	case time.Time:
		return v.Format(time.RFC3339), nil
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), nil
	}
	return strings.TrimSpace(fmt.Sprint(value)), nil
}

// set parses text, checks it against the field's tags and stores it.
func (f field) set(target reflect.Value, text string) error {
	if target.Kind() == reflect.String {
		text, err := f.checkText(text)
		target.SetString(text)
		return err
	}
	value, err := parseValue(target.Type(), text)
	if err != nil {
		return err
	}
	if f.min != "" && asFloat(value) < bound(target.Type(), f.min) {
		return fmt.Errorf("%s is too small; the least is %s", text, f.min)
	}
	if f.max != "" && asFloat(value) > bound(target.Type(), f.max) {
		return fmt.Errorf("%s is too large; the most is %s", text, f.max)
	}
	target.Set(reflect.ValueOf(value))
	return nil
}

var (
	errEmptyLimit = errors.New("is empty, which could mean none or all; for all, leave the key out")
	// The length is checked apart: in the pattern, it would copy the table of letters once for each character.
	onlyWords = lazy.Regexp(`^[\pL ,-]+$`)
)

func (f field) checkText(text string) (string, error) {
	switch {
	case text == "" && (f.required || f.defaultText != ""):
		return "", errors.New("must not be empty")
	case text == "" && f.isLimit:
		return "", errEmptyLimit
	case text == "":
		return "", nil
	case len(f.oneOf) > 0:
		return checkWord(text, f.oneOf)
	}
	return checkFormat(f.format, text)
}

// checkWord finds text among words in any letter case, and gives it in lower case.
func checkWord(text string, words []string) (string, error) {
	if word := strings.ToLower(text); slices.Contains(words, word) {
		return word, nil
	}
	if utf8.RuneCountInString(text) > 20 || !onlyWords.MatchString(text) {
		// It may be a secret under the wrong key, so it is not repeated.
		return "", fmt.Errorf("must be one of %s", strings.Join(words, ", "))
	}
	return "", fmt.Errorf("%.40q is not one of %s", text, strings.Join(words, ", "))
}

func asFloat(number any) float64 {
	return reflect.ValueOf(number).Convert(reflect.TypeFor[float64]()).Float()
}

// bound reads a min or max tag.
func bound(t reflect.Type, tag string) float64 {
	value, _ := parseValue(t, tag) // A test reads every tag.
	return asFloat(value)
}

func parseValue(t reflect.Type, text string) (any, error) {
	switch reflect.Zero(t).Interface().(type) {
	case time.Duration:
		return duration.Parse(text)
	case Size:
		return parseSize(text)
	case time.Time:
		return parseTime(text)
	case bool:
		return parseBool(text)
	case float64:
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(number) {
			return nil, fmt.Errorf("%.40q is not a number such as 0.5", text)
		}
		return number, nil
	}
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return nil, fmt.Errorf("%.40q is not a whole number up to %d", text, math.MaxInt32)
	}
	return int(number), nil
}

// In much of Europe "1.000MB" means a thousand, so such a size is refused.
var thousandsDot = lazy.Regexp(`(?i)^[1-9]\d{0,2}\.\d{3} *[km]`)

func parseSize(text string) (Size, error) {
	size, err := humanize.ParseBytes(text)
	// The library drops commas, which would make "1,5GB" ten times too large.
	if err != nil || size > math.MaxInt64 || strings.Contains(text, ",") || thousandsDot.MatchString(text) {
		return 0, fmt.Errorf(`%.40q is not a size such as "500MB" or "1.5GB"`, text)
	}
	return Size(size), nil
}

func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil && !t.IsZero() { // Zero would mean never.
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a date such as 2030-01-31 or 2030-01-31T18:00:00Z", text)
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is not true or false", text)
}
