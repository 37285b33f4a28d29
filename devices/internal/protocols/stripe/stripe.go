// Package stripe reads the status of Stripe Terminal readers from Stripe's API. It never contacts a reader.
package stripe

import (
	"encoding/json"
	"errors"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/cloud"
	"siterelay/devices/internal/probe"
	"siterelay/relay/lazy"
)

// interval makes 8,640 reads in 30 days. Stripe allows any account 10,000.
const interval = 5 * time.Minute

// mobileModel matches the readers that reach Stripe only through a till's app. Stripe calls them offline even during a sale.
var mobileModel = lazy.Regexp(`^(simulated_)?(stripe_m2|bbpos_(chipper|wisepad|wisecube)|mobile_phone_reader)`)

// Protocol is the stripe:// driver. The drivers opened from one Protocol share an account's requests.
func Protocol() devices.Protocol {
	vendor := &cloud.Vendor{URL: "https://api.stripe.com"}
	return devices.Protocol{
		Scheme:   "stripe",
		Usage:    "stripe://READER_ID",
		Summary:  "Stripe Terminal readers: online or offline, from Stripe's cloud",
		Kind:     devices.Terminal,
		Interval: interval,
		Options:  append(vendor.Options("a restricted key that may only read Terminal"), cloud.LocationOption()),
		Open:     func(target devices.Target) (devices.Driver, error) { return vendor.OpenListed(readers(), target) },
	}
}

func readers() cloud.List {
	return cloud.List{Path: "/v1/terminal/readers", Cursor: "starting_after", Location: "location", Parse: parsePage}
}

// reader leaves out action, which can hold a payment method.
type reader struct {
	ID       string `json:"id"`
	Status   string `json:"status,omitempty"`
	Model    string `json:"device_type"`
	Firmware string `json:"device_sw_version"`
	Serial   string `json:"serial_number"`
}

func parsePage(body []byte) (readings map[string]devices.Reading, next string, err error) {
	var page struct {
		Data    []reader `json:"data"`
		HasMore bool     `json:"has_more"`
	}
	if err := json.Unmarshal(body, &page); err != nil || page.Data == nil {
		return nil, "", errors.New("not a list")
	}
	readings = map[string]devices.Reading{}
	for _, r := range page.Data {
		readings[r.ID] = r.reading()
		if page.HasMore {
			next = r.ID
		}
	}
	return readings, next, nil
}

func (r reader) reading() (reading devices.Reading) {
	switch {
	case r.Status == "online":
		reading.State = devices.Online
	case mobileModel.MatchString(r.Model):
		reading = probe.Fault(devices.Unknown, devices.ReasonStatusUnavailable,
			"Stripe holds no connection state for a Bluetooth, USB or Tap to Pay reader. Let the till report it.")
	case r.Status == "offline":
		reading = cloud.ReportedOffline()
	default:
		reading = cloud.Unrecognised(r.Status)
	}
	reading.Info = probe.Info(map[string]string{"model": r.Model, "firmware": r.Firmware, "serial": r.Serial})
	return reading
}
