package snmp

import (
	"context"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gosnmp/gosnmp"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
)

type interceptor = func(request *gosnmp.SnmpPacket, reply []byte) []byte

// printer starts a simulator, with these objects in place of its own unless they are nil.
func printer(t *testing.T, objects map[string]any, intercept interceptor) *Simulator {
	t.Helper()
	s := drivertest.Start(t, Simulate)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = intercept
	if objects != nil {
		s.objects = objects
	}
	return s
}

func driverFor(t *testing.T, s *Simulator, options map[string]string) devices.Driver {
	t.Helper()
	return drivertest.Open(t, Protocol(), strings.TrimPrefix(s.URL(), "snmp://"), options)
}

func TestSendsOnlyReadsAndShowsModelAndLevels(t *testing.T) {
	for _, version := range []string{"1", "2c"} {
		s := printer(t, nil, func(request *gosnmp.SnmpPacket, reply []byte) []byte {
			if (request.PDUType != gosnmp.GetRequest && request.PDUType != gosnmp.GetNextRequest) || request.Version.String() != version {
				t.Errorf("sent v%s %s", request.Version, request.PDUType)
			}
			return reply
		})
		s.SetStatus(3, 0x20)
		s.SetToner(7)
		got := drivertest.WantProbe(t, driverFor(t, s, map[string]string{"version": version}), "degraded supply_low")
		if got.Info["model"] != "Simulated Copier" || !maps.Equal(got.Levels, map[string]int{"black_toner": 7}) {
			t.Errorf("version %s: %+v", version, got)
		}
	}
}

func TestFindsThePrintersRow(t *testing.T) {
	const processor = ".1.3.6.1.2.1.25.3.1.3"
	for name, c := range map[string]struct {
		objects map[string]any
		want    string
	}{
		"not the first device": {map[string]any{hrDeviceStatus + ".1": 2, hrDeviceStatus + ".5": 5, hrPrinterStatus + ".5": 1}, "offline printer_error"},
		"known by its type": {map[string]any{
			hrDeviceType + ".1": processor, hrDeviceStatus + ".1": 2, hrDeviceType + ".2": hrDevicePrinter, hrDeviceStatus + ".2": 3,
		}, "degraded service_needed"},
		"only error bits":    {map[string]any{hrPrinterDetectedErrorState + ".1": []byte{0}}, "online"},
		"only device status": {map[string]any{hrDeviceStatus + ".1": 2}, "online"},
		"a computer":         {map[string]any{hrDeviceType + ".196608": processor, hrDeviceStatus + ".196608": 2}, "unknown status_unavailable"},
		"a switch":           {map[string]any{sysDescr: []byte("Switch")}, "unknown status_unavailable"},
	} {
		for _, version := range []string{"1", "2c"} {
			t.Run(name+" v"+version, func(t *testing.T) {
				drivertest.WantProbe(t, driverFor(t, printer(t, c.objects, nil), map[string]string{"version": version}), c.want)
			})
		}
	}
}

func TestSuppliesUnderIndexZero(t *testing.T) {
	got := drivertest.WantProbe(t, driverFor(t, printer(t, map[string]any{
		hrDeviceStatus + ".1":  2,
		prtSupplyType + ".0.1": 3, prtSupplyMaxCapacity + ".0.1": -2, prtSupplyLevel + ".0.1": 0,
		prtSupplyType + ".0.2": 4, prtSupplyMaxCapacity + ".0.2": 100, prtSupplyLevel + ".0.2": 0,
		prtSupplyType + ".0.10": 9, prtSupplyMaxCapacity + ".0.10": 25000, prtSupplyLevel + ".0.10": 17208,
	}, nil), nil), "online")
	if want := map[string]int{"drum": 69}; !maps.Equal(got.Levels, want) {
		t.Errorf("levels %v, want %v", got.Levels, want)
	}
}

func TestVersionOneIsTriedAndRemembered(t *testing.T) {
	var versions []gosnmp.SnmpVersion
	s := printer(t, nil, func(request *gosnmp.SnmpPacket, reply []byte) []byte {
		versions = append(versions, request.Version)
		if request.Version == gosnmp.Version1 {
			return reply
		}
		return nil
	})
	driver := driverFor(t, s, nil)
	drivertest.Want(t, drivertest.Probe(t, driver, 4*time.Second), devices.Online)
	drivertest.WantProbe(t, driver, "online")
	s.mu.Lock()
	defer s.mu.Unlock()
	switchedAt := slices.Index(versions, gosnmp.Version1)
	if switchedAt < 1 || slices.Contains(versions[switchedAt:], gosnmp.Version2c) {
		t.Errorf("versions %v, want 2c and then only 1", versions)
	}
}

// The common suite is for connections. These are its faults, as datagrams.
func TestMisbehavingAgents(t *testing.T) {
	respond := func(request *gosnmp.SnmpPacket, status gosnmp.SNMPError) []byte {
		request.PDUType = gosnmp.GetResponse
		request.Error = status
		reply, _ := request.MarshalMsg()
		return reply
	}
	for name, c := range map[string]struct {
		intercept interceptor
		want      string
	}{
		"silence":          {func(*gosnmp.SnmpPacket, []byte) []byte { return nil }, "offline unreachable"},
		"half a reply":     {func(_ *gosnmp.SnmpPacket, reply []byte) []byte { return reply[:len(reply)/2] }, "unknown bad_reply"},
		"one byte":         {func(_ *gosnmp.SnmpPacket, reply []byte) []byte { return reply[:1] }, "unknown bad_reply"},
		"another protocol": {func(*gosnmp.SnmpPacket, []byte) []byte { return []byte("SIP/2.0 400 Bad Request\r\n\r\n") }, "unknown bad_reply"},
		"an echo":          {func(r *gosnmp.SnmpPacket, _ []byte) []byte { echo, _ := r.MarshalMsg(); return echo }, "unknown bad_reply"},
		"general error":    {func(r *gosnmp.SnmpPacket, _ []byte) []byte { return respond(r, gosnmp.GenErr) }, "degraded status_refused"},
		"not authorised":   {func(r *gosnmp.SnmpPacket, _ []byte) []byte { return respond(r, gosnmp.AuthorizationError) }, "unknown credentials_rejected"},
		"falls silent": {func(r *gosnmp.SnmpPacket, reply []byte) []byte {
			if r.PDUType == gosnmp.GetRequest {
				return nil
			}
			return reply
		}, "unknown no_status_reply"},
		"silent about supplies": {func(r *gosnmp.SnmpPacket, reply []byte) []byte {
			if strings.HasPrefix(r.Variables[0].Name, prtSupplyLevel) {
				return nil
			}
			return reply
		}, "online"},
		"endless table": {func(r *gosnmp.SnmpPacket, reply []byte) []byte {
			if !strings.HasPrefix(r.Variables[0].Name, prtSupplyLevel) {
				return reply
			}
			r.Variables[0] = gosnmp.SnmpPDU{Name: r.Variables[0].Name + ".1", Type: gosnmp.Integer, Value: 1}
			return respond(r, gosnmp.NoError)
		}, "online"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			drivertest.WantText(t, drivertest.Probe(t, driverFor(t, printer(t, nil, c.intercept), nil), 2*time.Second), c.want)
		})
	}
}

func TestClosedPortIsUnreachable(t *testing.T) {
	// A socket that is connected elsewhere refuses the probe, and keeps the port from other tests.
	holder, err := net.Dial("udp", strings.TrimPrefix(printer(t, nil, nil).URL(), "snmp://"))
	if err != nil {
		t.Fatal(err)
	}
	defer holder.Close()
	driver := drivertest.Open(t, Protocol(), holder.LocalAddr().String(), nil)
	drivertest.Want(t, drivertest.Probe(t, driver, time.Second), devices.Offline, "unreachable")
}

func TestCancelEndsTheWait(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
	defer cancel()
	s := printer(t, nil, func(*gosnmp.SnmpPacket, []byte) []byte { cancel(); return nil })
	drivertest.Want(t, driverFor(t, s, nil).Probe(ctx), devices.Unknown, "gateway_error")
}

func TestTranscriptHoldsNoCommunity(t *testing.T) {
	var transcript strings.Builder
	driverFor(t, printer(t, nil, nil), nil).Probe(devices.WithTrace(t.Context(), func(line string) { transcript.WriteString(line) }))
	if text := transcript.String(); !strings.Contains(text, "Simulated Copier") || strings.Contains(text, "public") || strings.Contains(text, "70 75 62") {
		t.Errorf("transcript %q", text)
	}
}

func TestWrongOptions(t *testing.T) {
	for want, options := range map[string]map[string]string{
		"1, 2c or 3":          {"version": "4"},
		"needs option user":   {"version": "3"},
		"need version 3":      {"version": "2c", "auth_password": "secret-one"},
		"needs auth_password": {"user": "u", "priv_password": "secret-one"},
		"auth_protocol must":  {"user": "u", "auth_protocol": "secret-one"},
		"priv_protocol must":  {"user": "u", "priv_protocol": "secret-one"},
		"longer than 127":     {"community": strings.Repeat("secret-one", 13)},
	} {
		_, err := Protocol().Open(devices.Target{Address: "localhost", Options: options})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret-one") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
