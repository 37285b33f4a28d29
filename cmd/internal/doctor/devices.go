package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"siterelay/config"
	"siterelay/devices"
	"siterelay/devices/drivers"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/rtc/wire"
)

const (
	probesAtOnce = 64
	// settling covers the three probes that a dead device gets after a start.
	settling = 25 * time.Second
)

type gatewayState struct {
	Notices     []wire.Notice
	Events      []event.Event
	Unconfirmed []string
	devices     []event.Device
	err         error
}

func notAskedYet(d event.Device) bool { return d.State == devices.Unknown && len(d.Reasons) == 0 }

// withoutOldState makes a device that nobody has heard from since the gateway started one that was not asked yet.
func withoutOldState(d event.Device, unconfirmed []string) event.Device {
	if _, old := slices.BinarySearch(unconfirmed, d.ID); old {
		return event.Device{ID: d.ID, State: devices.Unknown}
	}
	return d
}

// settledState waits for the first reading of each polled device, since the doctor often follows an import.
func (e *examination) settledState(ctx context.Context) gatewayState {
	polled := map[string]bool{}
	for _, d := range e.configured() {
		polled[d.ID] = !d.Pushed()
	}
	for deadline := time.Now().Add(settling); ; time.Sleep(250 * time.Millisecond) {
		var state gatewayState
		state.err = e.ask(ctx, http.MethodGet, "/v1/snapshot", nil, &state)
		for _, ev := range state.Events {
			var d event.Device
			if ev.Type == event.DeviceStatus && json.Unmarshal(ev.Data, &d) == nil {
				state.devices = append(state.devices, withoutOldState(d, state.Unconfirmed))
			}
		}
		if time.Now().After(deadline) || !slices.ContainsFunc(state.devices, func(d event.Device) bool { return polled[d.ID] && notAskedYet(d) }) {
			return state
		}
	}
}

func (e *examination) configured() []config.Device {
	if e.Config == nil {
		return nil
	}
	return e.Config.Devices
}

func (e *examination) reportDevices(state gatewayState) {
	if state.err != nil {
		e.add("devices", Failure, restart, "the gateway does not list them: %v", state.err)
		return
	}
	known := map[string]bool{}
	for _, d := range state.devices {
		known[d.ID] = true
	}
	for _, d := range e.configured() {
		if !known[d.ID] {
			e.add("device "+d.ID, Failure, "Run: sudo siterelay reload", "it is in the config, but the running gateway does not have it")
		}
	}
	slices.SortFunc(state.devices, func(a, b event.Device) int { return cmp.Compare(a.ID, b.ID) })
	e.judgeAll(state.devices)
}

func (e *examination) probeDevices(ctx context.Context) {
	table, list := drivers.NewTable(), make([]event.Device, len(e.Config.Devices))
	table.DataDir = e.Config.DataDir
	var probes errgroup.Group
	probes.SetLimit(probesAtOnce)
	for i, d := range e.Config.Devices {
		list[i] = event.Device{ID: d.ID, State: devices.Unknown}
		polled, _, err := table.Polled(drivers.Device{ID: d.ID, URL: d.URL, Options: d.Options, MAC: d.MAC})
		if err != nil { // the config is valid, so this device sends its own reports
			continue
		}
		probes.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, cmp.Or(d.Timeout, devices.DefaultTimeout))
			defer cancel()
			r := relay.MaskReading(polled.Driver.Probe(ctx))
			list[i] = event.Device{
				ID: d.ID, State: r.State, Reasons: r.Reasons, Detail: r.Detail, ReachableOnly: r.ReachableOnly,
				Expected: e.Config.Hours.Closed(d.Group, time.Now()) && !event.Urgent(r.Reasons),
			}
			return nil
		})
	}
	_ = probes.Wait() // every failure is a reading
	e.judgeAll(list)
}

func (e *examination) judgeAll(list []event.Device) {
	if len(list)+len(e.configured()) == 0 {
		e.add("devices", Warning, "Run: sudo siterelay device import FILE. \"siterelay discover\" finds printers.", "there are none")
	}
	for _, d := range list {
		e.findings = append(e.findings, judge(d))
	}
}

func judge(d event.Device) Finding {
	f := Finding{Check: "device " + d.ID, Level: Failure, Message: string(d.State), Fix: advice(d.Reasons)}
	if len(d.Reasons) > 0 {
		f.Message += " (" + strings.Join(d.Reasons, ", ") + ")"
	}
	switch {
	case d.State == devices.Online:
		if f.Level, f.Fix = OK, ""; d.ReachableOnly && d.Detail == "" {
			f.Message += ", reachable only"
		}
	case notAskedYet(d):
		f.Level, f.Message = Warning, "it has given no reading yet"
		f.Fix = "If it sends its own reports, start the gateway, then its sender or its till's agent."
	case d.Maintenance != nil:
		f.Level, f.Fix = Warning, "When the work is done: sudo siterelay maintenance end "+d.ID
	case d.Cause != "":
		f.Fix = "Mend " + d.Cause + " first, which it depends on."
	case d.Expected:
		f.Level, f.Fix = Warning, "It is outside its opening hours. Check again when it is switched on."
	case d.State == devices.Degraded || d.State == devices.Maintenance:
		f.Level = Warning
	}
	if d.Detail != "" {
		f.Message += ": " + d.Detail
	}
	return f
}

// advice is for a technician. What an operator can mend is on the dashboard.
func advice(reasons []string) string {
	const trace = `"siterelay probe URL --trace" shows the exchange.`
	for _, reason := range reasons {
		switch reason {
		case devices.ReasonUnreachable:
			return "Check its power, its cable and its address, which a printer's self-test shows. With snmp, check the community too."
		case devices.ReasonSilent:
			return "Check its sender or its till's agent, and that the token is still valid."
		case devices.ReasonNoStatusReply, devices.ReasonStatusUnavailable, devices.ReasonStatusRefused:
			return "It is there, but gives no status. Check the driver against its model, or use ping://. " + trace
		case devices.ReasonBadReply:
			return "It speaks another protocol, and may print these queries. Change the driver, or use ping://. " + trace
		case devices.ReasonGatewayError:
			return "The fault is with this machine, its network or its DNS server. Serial ports need the dialout group, and ping needs the sysctl net.ipv4.ping_group_range or CAP_NET_RAW."
		case devices.ReasonNameNotFound:
			return "Check the spelling of its host name. A router may forget the name of a device that is off, so a reserved IP address is safer."
		case "wrong_device":
			return "Another device has its address. Give it a DHCP reservation, or correct its mac."
		case "credentials_rejected", "certificate_rejected":
			return `Correct its key, password or fingerprint. "siterelay drivers" lists the options.`
		case "cloud_unreachable":
			return "Check this machine's DNS and its way out to HTTPS, then the vendor's status page."
		case "not_present":
			return "Plug it in, or compare its ids with lsusb."
		}
	}
	return "The gateway hears it, and the trouble is at the device. Its panel on the dashboard says what to do."
}
