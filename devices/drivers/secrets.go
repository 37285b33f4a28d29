package drivers

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"siterelay/devices"
)

// openDiscreet opens a driver that shows none of the target's secrets, in its error or later.
func openDiscreet(protocol devices.Protocol, target devices.Target) (devices.Driver, error) {
	hidden := secretsOf(protocol, target)
	driver, err := protocol.Open(target)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", protocol.Usage, hidden.hide(err.Error()))
	}
	if len(hidden) == 0 {
		return driver, nil
	}
	return discreet{driver, hidden}, nil
}

// secrets are the second line of defence. Drivers leave them out themselves, but a device may repeat one.
type secrets []func(text string) string

func secretsOf(protocol devices.Protocol, target devices.Target) (all secrets) {
	for _, option := range protocol.Options {
		value := strings.ToValidUTF8(strings.TrimSpace(target.Options[option.Name]), "\uFFFD")
		// A short value would also match ordinary words, and parts of serial numbers.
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

func (s secrets) hide(text string) string {
	for _, hideOne := range s {
		text = hideOne(text)
	}
	return text
}

type discreet struct {
	driver  devices.Driver
	secrets secrets
}

func (d discreet) Unwrap() devices.Driver { return d.driver }

func (d discreet) Probe(ctx context.Context) devices.Reading {
	reading := d.driver.Probe(devices.FilterTrace(ctx, d.secrets.hide))
	reading.Detail, reading.Info = d.secrets.hide(reading.Detail), maps.Clone(reading.Info)
	for key, value := range reading.Info {
		reading.Info[key] = d.secrets.hide(value)
	}
	return reading
}
