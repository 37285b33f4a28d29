package escl

import (
	"net/http"
	"testing"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
	"siterelay/devices/internal/webtest"
	"siterelay/relay/pin"
)

func driverAt(t *testing.T, address string) devices.Driver {
	return drivertest.Open(t, Protocol(), address, nil)
}

func TestCommonSuite(t *testing.T) {
	drivertest.Suite{HTTP: true, Healthy: drivertest.Start(t, Simulate).Addr(), Open: driverAt}.Run(t)
}

func TestSendsOnlyTheStatusQuery(t *testing.T) {
	certificate := webtest.Certificate(t)
	peer := webtest.Serve(t, certificate, drivertest.Start(t, Simulate).answer)
	options := map[string]string{"tls": "True", "fingerprint": pin.Of(certificate.Certificate[0]).Hex()}
	drivertest.WantProbe(t, drivertest.Open(t, Protocol(), peer.Addr, options), "online")
	options["fingerprint"] = pin.Of(nil).Hex()
	drivertest.WantProbe(t, drivertest.Open(t, Protocol(), peer.Addr, options), "unknown certificate_rejected")
	peer.WantLines(t, "GET /eSCL/ScannerStatus")
	if sent := peer.Seen()[0]; sent.Host != peer.Addr || sent.Body != "" {
		t.Errorf("sent %q", sent)
	}
}

func TestWrongOptions(t *testing.T) {
	for _, options := range []map[string]string{{"tls": "maybe"}, {"fingerprint": pin.Of(nil).Hex()}, {"tls": "true", "fingerprint": "ab"}} {
		if _, err := Protocol().Open(devices.Target{Address: "localhost", Options: options}); err == nil {
			t.Errorf("%v was accepted", options)
		}
	}
}

func TestStates(t *testing.T) {
	scanner := drivertest.Start(t, Simulate)
	for _, c := range [][3]string{
		{"Processing", "ScannerAdfProcessing", "online"},
		{"\n Idle\n", "", "online"},
		{"Idle", "ScannerAdfHatchOpen", "degraded cover_open"},
		{"Stopped", "ScannerAdfJam", "degraded paper_jam"},
		{"Stopped", "ScannerAdfMispick", "degraded feeder_fault"},
		{"Stopped", "ScannerAdfLoaded", "degraded scanner_stopped"},
		{"Testing", "ScannerAdfEmpty", "maintenance device_maintenance"},
		{"Down", "ScannerAdfDoorOpen", "offline cover_open out_of_order"},
		{"", "ScannerAdfEmpty", "unknown status_unavailable"},
		{"Dancing", "", "unknown bad_reply"},
	} {
		scanner.SetState(c[0], c[1])
		drivertest.WantProbe(t, driverAt(t, scanner.Addr()), c[2])
	}
}

func TestReplies(t *testing.T) {
	for body, want := range map[string]string{
		"\ufeff<!-- note --><scan:ScannerStatus><pwg:State>Idle</pwg:State></scan:ScannerStatus>":                "online",
		"<?xml version='1.0' encoding='ISO-8859-1'?><ScannerStatus a='\xe9'><State>Idle</State></ScannerStatus>": "online",
		"<ScannerStatus><State>Idle</State><Jobs><JobInfo><State>Down</State></JobInfo></Jobs></ScannerStatus>":  "online",
		"<ScannerStatus><State>Idle</State>":                 "unknown bad_reply",
		"<PrinterStatus><State>Idle</State></PrinterStatus>": "unknown bad_reply",
	} {
		t.Run(body, func(t *testing.T) {
			drivertest.WantProbe(t, driverAt(t, webtest.Always(t, http.StatusOK, body).Addr), want)
		})
	}
}

func FuzzReply(f *testing.F) {
	f.Add([]byte("<ScannerStatus><State>Stopped</State><AdfState>ScannerAdfJam</AdfState></ScannerStatus>"))
	f.Fuzz(func(t *testing.T, body []byte) { drivertest.WellFormed(t, parseReply(t.Context(), body)) })
}
