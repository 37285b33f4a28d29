package ssi

import (
	"bytes"
	"testing"
	"time"

	"siterelay/devices/internal/drivertest"
)

func TestSuite(t *testing.T) { drivertest.Simulated(t, Protocol(), Simulate, nil).Run(t) }

const revision = "\x1d\xa4\x00\x80PAACYS00-010-R01   F \xff \x01\x01\xf9\x19"

func TestRepliesAndBarcodes(t *testing.T) {
	const query, barcode = "\x04\xa3\x04\x00\xff\x55", "4006381333931"
	scanned := packet(0xf3, "\x0b"+barcode)
	script := func(name, reply, want, info string) drivertest.Script {
		return drivertest.Script{
			Name: name, Replies: map[string]string{query: reply}, Want: want, Info: info, Sent: query, Private: barcode, Timeout: 3 * time.Second,
		}
	}
	drivertest.Play(t, Protocol(), nil,
		script("revision after a barcode", scanned+revision, "online", "PAACYS00-010-R01"),
		script("revision after an unframed barcode", barcode+"\r"+revision, "online", "PAACYS00-010-R01"),
		script("barcode alone", scanned, "online", ""),
		script("refusal", "\x05\xd1\x00\x00\x06\xff\x24", "online", ""),
		script("bad checksum", scanned[:len(scanned)-1]+"\x00", "unknown bad_reply", ""),
		script("our own query, echoed", query, "unknown bad_reply", ""))
}

func FuzzFindAnswer(f *testing.F) {
	f.Add([]byte(revision))
	f.Fuzz(func(t *testing.T, data []byte) {
		if answer, _ := findAnswer(data); answer != nil && (answer[1] == 0xf3 || !bytes.Contains(data, answer) || len(answer) < 6) {
			t.Errorf("answer % x", answer)
		}
	})
}
