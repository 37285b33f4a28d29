package relay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"siterelay/devices"
)

// Limits of one request of reports.
const (
	MaxReports     = 1000
	MaxReportBytes = 8 << 10
	maxSilenceMS   = 366 * 24 * 3600 * 1000
)

// ErrTooManyReports means that a request holds more than MaxReports.
var ErrTooManyReports = fmt.Errorf("more than %d reports in one request", MaxReports)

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

	// Refused, when set, is why this report is rejected. The rest of its batch goes on.
	Refused error `json:"-"`
}

// ParseReports reads one report or an array of them. Only a body that is not JSON, or has too many, is an error.
func ParseReports(body []byte) ([]Report, error) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	if !bytes.HasPrefix(body, []byte("[")) {
		reports := make([]Report, 1)
		return reports, reports[0].judge(json.Unmarshal(body, &reports[0]), len(body))
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	_, _ = decoder.Token() // the bracket
	reports := make([]Report, 0, min(len(body)/64, MaxReports))
	for decoder.More() {
		if len(reports) == MaxReports {
			return nil, ErrTooManyReports
		}
		reports = append(reports, Report{})
		report, start := &reports[len(reports)-1], decoder.InputOffset()
		err := decoder.Decode(report)
		if err = report.judge(err, len(bytes.TrimLeft(body[start:decoder.InputOffset()], ", \t\r\n"))); err != nil {
			return nil, err
		}
	}
	if _, err := decoder.Token(); err != nil || decoder.InputOffset() != int64(len(body)) {
		return nil, errors.New("the body is not JSON: it must end where its array does")
	}
	return reports, nil
}

// judge refuses a report that is too long or has a wrong type. Any other error of decoding spoils the whole body.
func (p *Report) judge(decoding error, size int) error {
	switch {
	case decoding != nil && !errors.As(decoding, new(*json.UnmarshalTypeError)):
		return fmt.Errorf("the body is not JSON: %w", decoding)
	case size > MaxReportBytes:
		p.Refused = errors.New("the report is over 8 KiB")
	case decoding != nil:
		p.Refused = describeJSON(decoding, "a report")
	}
	return nil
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
		return reading, errors.New("silence_ms must be from 0 to a year")
	}
	return reading, nil
}
