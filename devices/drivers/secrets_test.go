package drivers

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
	"siterelay/devices/internal/webtest"
)

// transcript is all that a probe shows.
func transcript(t *testing.T, url string, options map[string]string) string {
	var shown strings.Builder
	driver, _, err := Open(url, options)
	got := must(driver, err).Probe(devices.WithTrace(t.Context(), func(line string) { fmt.Fprintln(&shown, line) }))
	return fmt.Sprint(&shown, got)
}

func TestASecretThatComesBackIsHidden(t *testing.T) {
	cloud := webtest.Always(t, http.StatusOK, `{"data":[{"id":"tmr_1","status":"online","device_type":"for simulated-key"}]}`)
	options := webtest.CloudOptions(cloud.Addr)
	options["api_key"] += " "
	if shown := transcript(t, "stripe://tmr_1", options); strings.Contains(shown, "simulated-key") || !strings.Contains(shown, "for (hidden)") {
		t.Error(shown)
	}
}

func TestCardNumbersStayOutOfTracedBytes(t *testing.T) {
	for _, card := range []string{";4242424242424242=2912?", "4242 4242 4242 4242"} {
		reader := drivertest.Serve(t, func(c net.Conn) { _, _ = c.Read(make([]byte, 64)); _, _ = c.Write([]byte(card)) })
		for _, scheme := range []string{"tspl", "star", "zpl", "escpos", "ssi", "honeywell"} {
			shown := transcript(t, scheme+"://"+reader, nil)
			if strings.Contains(shown, "34 32 34 32") || strings.Contains(shown, card) {
				t.Error(scheme, shown)
			}
		}
	}
}
