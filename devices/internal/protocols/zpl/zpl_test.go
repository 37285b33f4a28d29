package zpl

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
	"siterelay/devices/internal/simulate"
	"siterelay/devices/internal/stream"
)

func TestSuite(t *testing.T) {
	suite := drivertest.Simulated(t, Protocol(), Simulate, nil)
	suite.HalfSuffices = true
	suite.Run(t)
}

func hqes(errors, warnings uint32) string {
	return fmt.Sprintf("\x02\r\n  PRINTER STATUS  \r\n   ERRORS:   %d 00000000 %08x  \r\n   WARNINGS: %d 00000000 %08X\x03",
		min(errors, 1), errors, min(warnings, 1), warnings)
}

func hs(first, second string) string {
	return "\x02" + first + "\x03\r\n\x02" + second + "\x03\r\n\x028642,0\x03\r\n"
}

const healthyFirst, healthySecond = "030,0,0,1225,000,0,0,0,000,0,0,0", "001,0,0,0,1,2,6,0,00000000,1,000"

func TestReplies(t *testing.T) {
	healthyHost := hs(healthyFirst, healthySecond)
	both := func(errors, host string) map[string]string {
		return map[string]string{"~HQES": errors, "~HS": host, "~HI": "\x02LP2844-Z,V45.11.7Z   ,8,8192KB\x03\r\n"}
	}
	scripts := []drivertest.Script{
		{Name: "healthy", Replies: both(hqes(0, 0), healthyHost), Want: "online", Sent: "~HQES~HS~HI", Info: "V45.11.7Z"},
		{Name: "silent", Want: "unknown no_status_reply", Sent: "~HQES~HS"},
		{Name: "out of media", Replies: both(hqes(0x10001, 8), ""), Want: "offline paper_out paused", Sent: "~HQES~HS"},
		{Name: "joined", Replies: both(hqes(0, 3), hs("030,0,1,1225,000,0,0,0,000,0,1,0", healthySecond)), Want: "offline calibrate clean_head paused too_cold"},
		{Name: "late first answer", Replies: both("", hqes(0x2028, 0)+healthyHost), Want: "offline cutter_error overheat paper_jam"},
		{Name: "bad element", Replies: both(hqes(0x40, 0xff0), healthyHost), Want: "degraded replace_head"},
		{Name: "unnamed error", Replies: both(hqes(0x40000, 0), healthyHost), Want: "offline printer_error"},
		{Name: "unnamed beside named", Replies: both(hqes(0x40100, 0), healthyHost), Want: "offline hardware_error"},
		{Name: "direct thermal kiosk", Replies: both("", hs(healthyFirst, "001,0,0,1,0,K,6,0,00000000,1,000")), Want: "online"},
		{Name: "host faults", Replies: both("", hs("030,0,0,1225,000,0,0,0,000,1,0,1", "001,0,1,1,1,2,6,0,00000000,1,000")),
			Want: "offline cover_open hardware_error overheat ribbon_out"},
		{Name: "cut inside the password", Replies: both("", strings.TrimSuffix(healthyHost, ",0\x03\r\n")), Want: "unknown bad_reply"},
		{Name: "half the errors", Replies: both(hqes(0, 0)[:50], ""), Want: "unknown bad_reply"},
	}
	for i := range scripts {
		scripts[i].Private = "8642"
	}
	drivertest.Play(t, Protocol(), nil, scripts...)
}

func serve(t *testing.T, query, reply string) string {
	return drivertest.Serve(t, func(c net.Conn) { simulate.Answer(c, map[string]string{"~HQES": hqes(0, 0), query: reply}) })
}

func TestFullBufferCountsWhenItLasts(t *testing.T) {
	driver := drivertest.Open(t, Protocol(), serve(t, "~HS", hs("030,0,0,1225,090,1,0,0,000,0,0,0", healthySecond)), nil)
	drivertest.Want(t, drivertest.Probe(t, driver, time.Minute), devices.Online)
	drivertest.Want(t, drivertest.Probe(t, driver, time.Minute), devices.Degraded, "buffer_full")
}

func TestStatusPort(t *testing.T) {
	const query = `{}{"zpl.system_status":null}`
	at9200 := devices.Protocol{Open: func(target devices.Target) (devices.Driver, error) {
		return stream.Open(target, 0, func(c *stream.Conn) devices.Reading { c.Port = "9200"; return new(printer).ask(c) })
	}}
	var scripts []drivertest.Script
	for reply, want := range map[string]string{
		`{ "zpl.system_status" : "0,0,00000000,00000000,0,00000000,00000000" }`: "online",
		`{"zpl.system_status":"1,1,00000000,00000004,1,00000000,00000002"}`:     "offline clean_head cover_open paused",
		`{"zpl.system_status":"\"0\",\"1\",\"0\",\"1\",\"0\",\"0\",\"0\""}`:     "offline paper_out",
		`{"zpl.system_status":null}`:                                            "unknown status_unavailable",
		`{"zpl.system_status":"?"}`:                                             "unknown status_unavailable",
		`{"zpl.system_status":"0,0"}`:                                           "unknown bad_reply",
	} {
		scripts = append(scripts, drivertest.Script{Name: want, Replies: map[string]string{query: reply}, Want: want, Sent: query})
	}
	drivertest.Play(t, at9200, nil, scripts...)
}

func FuzzParse(f *testing.F) {
	f.Add(hqes(1, 2) + hs(healthyFirst, healthySecond))
	f.Add("1,1,00000000,00000004,0,00000000,00000000")
	f.Fuzz(func(t *testing.T, reply string) {
		identity([]byte(reply))
		parseSystemStatus(reply)
		if s := parse([]byte(reply)); s.errors != 0 && s.reading().State == devices.Online {
			t.Errorf("%+v is online", s)
		}
	})
}
