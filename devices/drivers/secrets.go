package drivers

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"siterelay/devices"
)

// openRedacted opens a driver that shows none of the target's secrets, in its error or later.
func openRedacted(protocol devices.Protocol, target devices.Target) (devices.Driver, error) {
	secrets := newRedactor(protocol, target)
	driver, err := protocol.Open(target)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", protocol.Usage, secrets.hide(err.Error()))
	}
	if len(secrets) == 0 {
		return driver, nil
	}
	return redacted{driver, secrets}, nil
}

// redactor hides each of a device's secrets in a text. Drivers leave them out themselves, but a device may repeat one.
type redactor []func(text string) string

func newRedactor(protocol devices.Protocol, target devices.Target) (all redactor) {
	for _, option := range protocol.Options {
		value := strings.ToValidUTF8(strings.TrimSpace(target.Options[option.Name]), "\uFFFD")
		// A short value would also match ordinary words and parts of serial numbers.
		// So a very short one is left alone, and a short one is hidden only as a whole word.
		switch {
		case !option.Secret || value == option.Default || len(value) < 4:
		case len(value) < 8:
			word := regexp.MustCompile(`(^|[^[:alnum:]])` + regexp.QuoteMeta(value) + `($|[^[:alnum:]])`)
			all = append(all, func(text string) string { return word.ReplaceAllString(text, "${1}(hidden)${2}") })
		default:
			all = append(all, func(text string) string { return strings.ReplaceAll(text, value, "(hidden)") })
		}
	}
	return all
}

func (r redactor) hide(text string) string {
	for _, hideOne := range r {
		text = hideOne(text)
	}
	return text
}

// redacted is a driver whose readings and transcript pass through a redactor.
type redacted struct {
	driver  devices.Driver
	secrets redactor
}

func (d redacted) Unwrap() devices.Driver { return d.driver }

func (d redacted) Probe(ctx context.Context) devices.Reading {
	reading := d.driver.Probe(devices.FilterTrace(ctx, d.secrets.hide))
	reading.Detail = d.secrets.hide(reading.Detail)
	reading.Info = maps.Clone(reading.Info) // the driver may keep its own
	for key, value := range reading.Info {
		reading.Info[key] = d.secrets.hide(value)
	}
	return reading
}
