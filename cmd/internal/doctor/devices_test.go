package doctor

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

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
