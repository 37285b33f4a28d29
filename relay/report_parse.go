package relay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"siterelay/relay/internal/jsoncheck"
)

// MaxReports is the most in one request.
const MaxReports = 1000

const (
	maxReportBytes = 8 << 10
	// usualReportBytes is for guessing how many reports a body holds.
	usualReportBytes = 80
)

// ErrTooManyReports means that a request holds more than MaxReports.
var ErrTooManyReports = fmt.Errorf("more than %d reports in one request", MaxReports)

// ParseReports reads one report or an array of them. Only a body that is not JSON, or has too many, is an error.
// A report that is too long, or has a value of the wrong type, is given with its Refused set.
func ParseReports(body []byte) ([]Report, error) {
	body = trimBody(body)
	if !utf8.Valid(body) {
		return nil, jsoncheck.ErrNotUTF8
	}
	// Nearly every report is in order, and this strict decoder reads it once. Any other is read again, to say what is wrong.
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if IsLoneReport(body) {
		return parseLoneReport(decoder, body)
	}
	return parseReportArray(decoder, body)
}

// IsLoneReport reports whether a body is one report, and not an array of them.
func IsLoneReport(body []byte) bool { return !bytes.HasPrefix(trimBody(body), []byte("[")) }

// trimBody takes off white space, and the byte order mark that Windows tools write.
func trimBody(body []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF"))) }

func parseLoneReport(strict *json.Decoder, body []byte) ([]Report, error) {
	reports := make([]Report, 1)
	if len(body) <= maxReportBytes {
		err := strict.Decode(&reports[0])
		if err == nil && strict.InputOffset() == int64(len(body)) {
			return reports, nil
		}
	}
	return reports, reports[0].parseLeniently(body)
}

func parseReportArray(strict *json.Decoder, body []byte) ([]Report, error) {
	_, _ = strict.Token() // the opening bracket
	reports := make([]Report, 0, min(len(body)/usualReportBytes, MaxReports))
	for strict.More() {
		if len(reports) == MaxReports {
			return nil, ErrTooManyReports
		}
		reports = append(reports, Report{})
		report := &reports[len(reports)-1]
		start := strict.InputOffset()
		err := strict.Decode(report)
		text := bytes.TrimLeft(body[start:strict.InputOffset()], ", \t\r\n")
		if err == nil && len(text) <= maxReportBytes {
			continue
		}
		if len(text) == 0 {
			return nil, fmt.Errorf("the body is not JSON: %w", err)
		}
		if err := report.parseLeniently(text); err != nil {
			return nil, err
		}
	}
	if _, err := strict.Token(); err != nil || strict.InputOffset() != int64(len(body)) {
		return nil, errors.New("the body is not JSON: it must end where its array does")
	}
	return reports, nil
}

// parseLeniently notes unknown keys, and refuses a report that is too long or has a wrong type. An error spoils the whole body.
func (r *Report) parseLeniently(text []byte) error {
	err := json.Unmarshal(text, r)
	_, isWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	if err != nil && !isWrongType {
		return fmt.Errorf("the body is not JSON: %w", err)
	}
	if len(text) > maxReportBytes {
		r.Refused = errors.New("the report is over 8 KiB")
		return nil
	}
	if isWrongType {
		r.Refused = jsoncheck.Explain(err, "a report")
	}
	r.ignored = jsoncheck.UnknownKeys(text, r)
	return nil
}
