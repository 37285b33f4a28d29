package drivers

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
	"siterelay/devices/internal/simulate"
)

func check[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// onPty plays a device behind a new pty. finish returns what the device heard, and the line's speed.
func onPty(replies map[string]string) (path string, finish func() (string, uint32)) {
	master := check(unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0))
	check(0, unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0))
	path = fmt.Sprint("/dev/pts/", check(unix.IoctlGetUint32(master, unix.TIOCGPTN)))
	// While nobody has the port open, reading the other end fails.
	holder := check(os.OpenFile(path, os.O_RDWR|unix.O_NOCTTY, 0))
	device, done := os.NewFile(uintptr(master), "pty"), make(chan struct{})
	var heard bytes.Buffer
	go func() {
		defer close(done)
		simulate.Answer(struct {
			io.Reader
			io.Writer
		}{io.TeeReader(device, &heard), device}, replies)
	}()
	return path, func() (string, uint32) {
		speed := check(unix.IoctlGetTermios(master, unix.TCGETS)).Cflag & unix.CBAUD
		_ = holder.Close()
		<-done
		_ = device.Close()
		return heard.String(), speed
	}
}

func probeURL(t *testing.T, url string, limit time.Duration) devices.Reading {
	driver, _, err := Open(url, nil)
	return drivertest.Probe(t, check(driver, err), limit)
}

func TestSerialPorts(t *testing.T) {
	const escpos, ssi = "\x10\x04\x01\x10\x04\x02\x10\x04\x03\x10\x04\x04", "\x04\xa3\x04\x00\xff\x55"
	for scheme, c := range map[string]struct {
		replies map[string]string
		sent    string
		reasons []string
	}{
		"escpos":    {map[string]string{escpos[:3]: "\x1e", escpos[3:6]: "\x16", escpos[6:9]: "\x13\x12", escpos[9:]: "\x12"}, escpos, []string{"cover_open"}},
		"zpl":       {map[string]string{"~HS": "\x02030,1,0,1,0,0,0,0,0,0,0,0\x03\r\n\x020,0,0,0,1,2,6,0,0,1,0\x03\r\n\x021,0\x03", "~HQES": "\x02ERRORS: 0 0 0\r\nWARNINGS: 0 0 0\x03"}, "~HQES~HS", []string{"paper_out"}},
		"tspl":      {map[string]string{"\x1b!?": "\x10"}, "\x1b!?", []string{"paused"}},
		"ssi":       {map[string]string{ssi: "\x04\xd0\x00\x80\xfe\xac"}, "\x00" + ssi, nil},
		"honeywell": {map[string]string{"REVINF.": "REVINF\x06."}, "\x16M\rREVINF.", nil},
	} {
		t.Run(scheme, func(t *testing.T) {
			path, finish := onPty(c.replies)
			want := map[bool]devices.State{true: devices.Online, false: devices.Offline}[c.reasons == nil]
			for range 2 {
				drivertest.Want(t, probeURL(t, scheme+"://"+path+"?baud=19200", time.Minute), want, c.reasons...)
			}
			if heard, speed := finish(); heard != c.sent+c.sent || speed != unix.B19200 {
				t.Errorf("sent %q at speed %#x", heard, speed)
			}
		})
	}
}

func TestSerialFailures(t *testing.T) {
	path, finish := onPty(nil)
	drivertest.Want(t, probeURL(t, "ssi://"+path, 200*time.Millisecond), devices.Unknown, "no_status_reply")
	if _, speed := finish(); speed != unix.B9600 {
		t.Errorf("default speed %#x", speed)
	}
	file := filepath.Join(t.TempDir(), "file")
	drivertest.Want(t, probeURL(t, "ssi://"+file, time.Minute), devices.Offline, "unreachable")
	check(0, os.WriteFile(file, nil, 0o600))
	drivertest.Want(t, probeURL(t, "ssi://"+file, time.Minute), devices.Unknown, "gateway_error")
	if written := check(os.ReadFile(file)); len(written) > 0 {
		t.Errorf("wrote %q to a file", written)
	}
}
