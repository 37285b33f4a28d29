package relay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"siterelay/devices"
	"siterelay/relay/internal/card"
)

// Limits of one request of reports.
const (
	MaxReports     = 1000
	MaxReportBytes = 8 << 10
	maxSilenceMS   = 366 * 24 * 3600 * 1000
)

// ErrTooManyReports means that a request holds more than MaxReports.
var ErrTooManyReports = fmt.Errorf("more than %d reports in one request", MaxReports)

var errNotUTF8 = errors.New("the text is not UTF-8, as JSON must be")

// Report is a device's reading as its sender gives it.
type Report struct {
	Device  string        `json:"device"`
	State   devices.State `json:"state"`
	Reasons []string      `json:"reasons,omitempty"`
	Detail  string        `json:"detail,omitempty"`
	// Kind, Name, Group, Info and Levels are kept when left out.
	Kind          devices.Kind        `json:"kind,omitempty"`
	Name          string              `json:"name,omitempty"`
	Group         string              `json:"group,omitempty"`
	Info          map[string]string   `json:"info,omitzero"`
	Levels        map[string]*float64 `json:"levels,omitzero"`
	ReachableOnly bool                `json:"reachable_only,omitempty"`
	// ID names this report, so that a repeat is recognised.
	ID string `json:"id,omitempty"`
	// Version is the sender's counter for the device. A new Boot starts it afresh.
	Version *int64  `json:"version,omitempty"`
	Boot    *string `json:"boot,omitempty"`
	// Repeats marks a heartbeat that restates that Version. It stores nothing, and is stale once a higher one was taken.
	Repeats *int64 `json:"repeats,omitempty"`
	// SilenceMS asks for the device to turn offline after that long without a report. Zero ends that.
	SilenceMS *int64 `json:"silence_ms,omitempty"`
	// Silence is the same as the config spells it, such as "90s".
	Silence *string `json:"silence,omitempty"`

	// Sender names the token that it came with.
	Sender string `json:"-"`
	// Refused, when set, is why this report is rejected. The rest of its batch goes on.
	Refused error `json:"-"`
	ignored []string
}

// ParseReports reads one report or an array of them. Only a body that is not JSON, or has too many, is an error.
func ParseReports(body []byte) ([]Report, error) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	if !utf8.Valid(body) {
		return nil, errNotUTF8
	}
	// Nearly every report is in order, and this reads it once. Any other is read again, to say what is wrong.
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if IsLoneReport(body) {
		reports := make([]Report, 1)
		if len(body) <= MaxReportBytes && decoder.Decode(&reports[0]) == nil && decoder.InputOffset() == int64(len(body)) {
			return reports, nil
		}
		return reports, reports[0].parse(body)
	}
	_, _ = decoder.Token() // the bracket
	reports := make([]Report, 0, min(len(body)/64, MaxReports))
	for decoder.More() {
		if len(reports) == MaxReports {
			return nil, ErrTooManyReports
		}
		reports = append(reports, Report{})
		report, start := &reports[len(reports)-1], decoder.InputOffset()
		err := decoder.Decode(report)
		text := bytes.TrimLeft(body[start:decoder.InputOffset()], ", \t\r\n")
		if err != nil && len(text) == 0 {
			return nil, fmt.Errorf("the body is not JSON: %w", err)
		}
		if err != nil || len(text) > MaxReportBytes {
			if err := report.parse(text); err != nil {
				return nil, err
			}
		}
	}
	if _, err := decoder.Token(); err != nil || decoder.InputOffset() != int64(len(body)) {
		return nil, errors.New("the body is not JSON: it must end where its array does")
	}
	return reports, nil
}

// IsLoneReport reports whether a body is one report, and not an array of them.
func IsLoneReport(body []byte) bool {
	return !bytes.HasPrefix(bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF"))), []byte("["))
}

// parse refuses a report that is too long or has a wrong type. Any other error of decoding spoils the whole body.
func (p *Report) parse(text []byte) error {
	switch err := json.Unmarshal(text, p); {
	case err != nil && !errors.As(err, new(*json.UnmarshalTypeError)):
		return fmt.Errorf("the body is not JSON: %w", err)
	case len(text) > MaxReportBytes:
		p.Refused = errors.New("the report is over 8 KiB")
		return nil
	case err != nil:
		p.Refused = describeJSON(err, "a report")
	}
	p.ignored = unknownKeys[Report](text)
	return nil
}

// maxUnknownKeys bounds a reply.
const maxUnknownKeys = 16

// unknownKeys lists the keys of a JSON object that no field of T takes.
func unknownKeys[T any](object []byte) []string {
	var keys map[string]json.RawMessage
	if json.Unmarshal(object, &keys) != nil {
		return nil
	}
	for field := range reflect.TypeFor[T]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		maps.DeleteFunc(keys, func(key string, _ json.RawMessage) bool {
			return name != "" && name != "-" && strings.EqualFold(key, name)
		})
	}
	unknown := slices.Sorted(maps.Keys(keys))
	unknown = unknown[:min(len(unknown), maxUnknownKeys)]
	for i, key := range unknown {
		unknown[i] = cut(key, 64)
	}
	return unknown
}

// describeJSON words a wrong type for someone who has not seen our structs.
func describeJSON(err error, whole string) error {
	var wrong *json.UnmarshalTypeError
	if !errors.As(err, &wrong) {
		return err
	}
	if wrong.Field == "" {
		return fmt.Errorf("%s must be a JSON object", whole)
	}
	wanted := map[reflect.Kind]string{
		reflect.String: "a string", reflect.Int64: "a whole number", reflect.Float64: "a number",
		reflect.Bool: "true or false", reflect.Slice: "a list", reflect.Map: "an object",
	}
	return fmt.Errorf("%s: found %.40s where %s belongs", wrong.Field, wrong.Value, wanted[wrong.Type.Kind()])
}

// reading checks the report, and gives its reading in the stored form.
func (p *Report) reading() (devices.Reading, error) {
	reading := devices.Reading{
		State: p.State, Reasons: sortedSet(slices.Clone(p.Reasons)), Detail: p.Detail, Info: p.Info, ReachableOnly: p.ReachableOnly,
	}
	if p.Levels != nil {
		reading.Levels = make(map[string]int, len(p.Levels))
	}
	for key, level := range p.Levels {
		if level == nil {
			continue
		}
		if !(*level >= 0 && *level <= 100) {
			return reading, fmt.Errorf("level %.48q must be from 0 to 100", key)
		}
		reading.Levels[key] = int(math.Round(*level))
	}
	for _, reason := range reading.Reasons {
		if !devices.ValidReason(reason) {
			return reading, fmt.Errorf(`reason %.48q must be 1 to 48 of a-z, 0-9 and "_"`, reason)
		}
	}
	if p.Silence != nil {
		silence, err := devices.ParseDuration(*p.Silence)
		if err != nil {
			return reading, fmt.Errorf("silence: %w", err)
		}
		if p.SilenceMS != nil && *p.SilenceMS != silence.Milliseconds() {
			return reading, errors.New("silence and silence_ms differ: give one of them")
		}
		p.SilenceMS = new(silence.Milliseconds())
	}
	switch {
	case !devices.ValidID(p.Device):
		return reading, errors.New("device must be " + devices.IDRule)
	case !slices.Contains(devices.States(), p.State):
		return reading, fmt.Errorf("state must be one of %v", devices.States())
	case p.Kind != "" && !slices.Contains(devices.Kinds(), p.Kind):
		return reading, fmt.Errorf("kind must be one of %v", devices.Kinds())
	case len(reading.Reasons) > devices.MaxReasons:
		return reading, fmt.Errorf("more than %d reasons", devices.MaxReasons)
	case p.Version != nil && *p.Version < 0:
		return reading, errors.New("version must not be negative")
	case p.SilenceMS != nil && (*p.SilenceMS < 0 || *p.SilenceMS > maxSilenceMS):
		return reading, errors.New("silence_ms, or silence, must be from 0 to a year")
	}
	return reading, nil
}

// maxLabel is the most characters in a name or a group, as in the config.
const maxLabel = 200

// clean makes the report's text fit to store, and names the keys that it had to alter. The status is never refused for it.
func (p *Report) clean(reading *devices.Reading) (altered []string) {
	sent, name, group := *reading, p.Name, p.Group
	*reading, p.Name, p.Group = card.MaskReading(sent), cleanLabel(name), cleanLabel(group)
	note := func(key string, same bool) {
		if !same {
			altered = append(altered, key)
		}
	}
	note("detail", reading.Detail == sent.Detail)
	note("group", p.Group == group)
	note("info", maps.Equal(reading.Info, sent.Info))
	note("levels", maps.Equal(reading.Levels, sent.Levels))
	note("name", p.Name == name)
	note("reasons", len(reading.Reasons) == len(sent.Reasons))
	return altered
}

// cleanLabel gives one line of at most maxLabel characters, with no card number.
func cleanLabel(text string) string {
	text = card.Mask(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))
	if utf8.RuneCountInString(text) > maxLabel {
		return string([]rune(text)[:maxLabel])
	}
	return text
}
