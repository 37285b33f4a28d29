package honeywell

import (
	"strings"
	"testing"
	"time"

	"siterelay/devices/internal/drivertest"
)

func TestSuite(t *testing.T) { drivertest.Simulated(t, Protocol(), Simulate, nil).Run(t) }

const revision = "Product Name: Voyager 1602g\r\nSerial Number: 0A01\r\nEngine Type: N/A   Serial Number: N/A\r\nREVINF\x06."

func TestRepliesAndBarcodes(t *testing.T) {
	const sent, barcode = "\x16\x4d\x0dREVINF.", "4006381333931"
	script := func(name, reply, want, info string) drivertest.Script {
		return drivertest.Script{
			Name: name, Replies: map[string]string{sent: reply}, Want: want, Info: info, Sent: sent, Private: barcode, Timeout: 3 * time.Second,
		}
	}
	drivertest.Play(t, Protocol(), nil,
		script("between barcodes", barcode+revision+barcode, "online", "Voyager 1602g"),
		script("a barcode that looks like a field", "Serial Number: "+barcode+"\r\n"+revision, "online", "0A01"),
		script("unknown tag", "Product Name: "+barcode+"\r\nREVINF\x05.", "online", ""),
		script("bad value", "REVINF\x15!", "online", ""),
		script("barcode alone", barcode+"\r\n", "unknown bad_reply", ""),
		script("our own query, echoed", sent, "unknown bad_reply", ""))
}

func FuzzIdentity(f *testing.F) {
	f.Add(revision)
	f.Fuzz(func(t *testing.T, reply string) {
		for _, value := range identity(reply) {
			if len(value) > 512 || strings.ContainsAny(value, "\x1b\r\n") {
				t.Errorf("value %q", value)
			}
		}
	})
}
