package stream

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"go.bug.st/serial"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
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

// forbidden recognises the keyboard, HID and printer nodes that belong to the till.
func forbidden(path string) bool {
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
	if info, err := os.Stat(path); err == nil && (info.Mode()&fs.ModeCharDevice == 0 || forbidden(path)) {
		return nil, devices.GatewayError("the path is not a serial port")
	}
	file, err := os.OpenFile(path, os.O_RDWR|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0)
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
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENXIO), errors.Is(err, syscall.ENODEV):
		return probe.One(devices.Offline, devices.ReasonUnreachable, "The serial port is not there.")
	case errors.Is(err, syscall.EBUSY):
		return devices.GatewayError("another program holds the serial port")
	case errors.Is(err, fs.ErrPermission):
		return devices.GatewayError("no permission for the serial port; the dialout group usually has it")
	}
	return devices.GatewayError(err.Error())
}
