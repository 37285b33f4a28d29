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
	e := examination{Patient: Patient{Gateway: gateway}}
	e.reportDevices(e.settledState(t.Context()))
	if len(e.findings) != 1 || e.findings[0].Level != Warning {
		t.Errorf("%+v", e.findings)
	}
}
