package stream

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/relay/lazy"
)

var (
	// comPort takes COM3 as people write it: /COM3, com3, COM3: and \\.\COM3.
	comPort = lazy.Regexp(`(?i)^[/\\]*(?:\.[/\\])?COM(\d+):?/?$`)
	// tillNode is the keyboard, HID and printer nodes, and the printer ports of Windows.
	tillNode = lazy.Regexp(`^/dev/(input/|hidraw|hiddev|usb/|usblp|bus/|lp|parport)|^/(?i:LPT|USB|ESDPRT)\d+:?$`)

	errInUse     = errors.New("the port is in use")
	errUnplugged = errors.New("the port is not there")
)

// serialAddress gives a path as it is, and a COM port as COMn.
func serialAddress(address string) (string, error) {
	const maxCOM = 4096
	if belongsToTill(address) {
		return "", errors.New("that is no serial port, and opening it could take a scan or a print job from the till; use usb:// or winspool://")
	}
	match := comPort.FindStringSubmatch(address)
	if match == nil {
		return address, nil
	}
	number, err := strconv.Atoi(match[1])
	if err != nil || number < 1 || number > maxCOM {
		return "", fmt.Errorf("a COM port is one of COM1 to COM%d", maxCOM)
	}
	return fmt.Sprint("COM", number), nil
}

func isCOM(address string) bool {
	return strings.HasPrefix(address, "COM") && comPort.MatchString(address)
}

// belongsToTill is true of what could lose the till a scan or a print job, merely by being opened.
func belongsToTill(name string) bool { return tillNode.MatchString(path.Clean(name)) }

// serialPort is an open serial port. Its Close leaves it as it was found.
type serialPort interface {
	line
	// yielded reports, also after Close, whether the exchange was cut short for another program.
	yielded() bool
}

func (d *Driver) probeSerial(ctx context.Context) devices.Reading {
	port, err := d.opener.open(ctx, d.address, d.baud)
	if err == nil {
		reading := d.exchange(ctx, port)
		if !port.yielded() {
			d.inUse = false
			return reading
		}
		err = fmt.Errorf("%w: another program has opened it", errInUse)
	}
	devices.Tracef(ctx, "%s: %v", d.address, err)
	d.recordNoConnection()
	d.inUse = errors.Is(err, errInUse)
	switch {
	case d.inUse:
		// A port can be open with nothing plugged into it, so this does not even show that the device is there.
		return probe.Fault(devices.Unknown, devices.ReasonPortInUse, "Another program is using its serial port, so it is not asked.")
	case errors.Is(err, errUnplugged):
		return probe.Fault(devices.Offline, devices.ReasonUnreachable, "The serial port is not there.")
	}
	return devices.GatewayError(probe.Text(err.Error()))
}

// inUsePause outlasts a receipt, so that one sale is not counted as several failed probes.
const inUsePause = 15 * time.Second

// RetryAfter implements devices.Paced.
func (d *Driver) RetryAfter() time.Duration {
	if d.inUse {
		return inUsePause
	}
	return 0
}
