package doctor

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/rtc/client"
)

func TestAnUnconfirmedDeviceDoesNotPass(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"unconfirmed":["a"],"events":[{"type":%q,"data":{"id":"a","state":"online"}}]}`, event.DeviceStatus)
	}))
	defer server.Close()
	gateway, err := client.NewGateway(client.Endpoint{URL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	defer gateway.Close()
	c := checker{Options: Options{Gateway: gateway}}
	c.checkGatewaysDevices(c.waitForReadings(t.Context()))
	if len(c.findings) != 1 || c.findings[0].Level != Warning {
		t.Errorf("%+v", c.findings)
	}
}

func TestTheAdviceIsAboutTheSiteWhenTheCauseIs(t *testing.T) {
	online := event.Device{ID: "harbour:a", Site: "harbour", State: devices.Online}
	refit := online
	refit.State = devices.Maintenance
	refit.Maintenance = &event.Maintenance{WholeSite: true}
	refit.SiteMaintenance = &event.SiteMaintenance{}
	own := refit
	own.Maintenance = &event.Maintenance{}
	for _, c := range []struct {
		device event.Device
		want   string
	}{
		{refit, "maintenance end --site harbour"},
		{refit.Masked(1, true).Device, "maintenance end --site harbour"},
		{own, "maintenance end harbour:a"},
		{online.Masked(1, false).Device, "no current state of its site"},
	} {
		if _, fix := levelAndFix(c.device); !strings.Contains(fix, c.want) {
			t.Errorf("%q lacks %q", fix, c.want)
		}
	}
}
