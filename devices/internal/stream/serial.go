package stream

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.bug.st/serial"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/relay/platform"
)

// serialLine reads and writes through a file, which has deadlines. The port holds the settings and the lock.
type serialLine struct {
	*os.File
	port serial.Port
}

func (l serialLine) Close() error {
	// The kernel would otherwise wait half a minute for a stalled device to take the query.
	_ = l.port.ResetOutputBuffer()
	return errors.Join(l.port.Close(), l.File.Close())
}

// belongsToTill recognises the keyboard, HID and printer nodes. Opening one could take a scan or a print job from the till.
func belongsToTill(path string) bool {
	for _, prefix := range []string{"/dev/input/", "/dev/hidraw", "/dev/hiddev", "/dev/usb/", "/dev/usblp", "/dev/bus/", "/dev/lp", "/dev/parport"} {
		if strings.HasPrefix(filepath.Clean(path), prefix) {
			return true
		}
	}
	return false
}

func openSerial(ctx context.Context, path string, baud int) (line, devices.Reading) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, serialFailure(ctx, err)
	}
	if info, err := os.Stat(path); err == nil && (info.Mode()&fs.ModeCharDevice == 0 || belongsToTill(path)) {
		return nil, devices.GatewayError("the path is not a serial port")
	}
	file, err := platform.OpenSerial(path)
	if err != nil {
		return nil, serialFailure(ctx, err)
	}
	port, err := serial.Open(path, &serial.Mode{BaudRate: baud})
	if err != nil {
		_ = file.Close()
		return nil, serialFailure(ctx, err)
	}
	return serialLine{file, port}, devices.Reading{}
}

func serialFailure(ctx context.Context, err error) devices.Reading {
	devices.Tracef(ctx, "cannot open the port: %v", err)
	switch {
	case platform.IsUnplugged(err):
		return probe.Fault(devices.Offline, devices.ReasonUnreachable, "The serial port is not there.")
	case platform.IsBusy(err):
		return devices.GatewayError("another program holds the serial port")
	case errors.Is(err, fs.ErrPermission):
		return devices.GatewayError("no permission for the serial port; the dialout group usually has it")
	}
	return devices.GatewayError(err.Error())
}
