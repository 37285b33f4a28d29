package sumup

import (
	"net/http"

	"siterelay/devices/internal/cloud"
	"siterelay/devices/internal/web"
)

// Simulator is SumUp's API on loopback. A driver needs its Options.
type Simulator struct{ *cloud.Simulator }

// Simulate starts an API with no readers.
func Simulate() (Simulator, error) {
	api, err := cloud.Simulate(func(request *http.Request, byPath map[string]any) web.Reply {
		if reader, found := byPath[request.URL.Path]; found {
			return web.JSON(reader)
		}
		return web.Reply{Status: http.StatusNotFound, Body: []byte(`{"errors":{"detail":"Not Found"}}`)}
	})
	return Simulator{api}, err
}

// SetReader adds or changes the device sumup://merchant/reader. Its state is "OFFLINE", or one such as "IDLE"
// or "UPDATING_FIRMWARE" that it has while online.
func (s Simulator) SetReader(merchant, reader, state string, batteryPercent float64) {
	data := status{Status: "ONLINE", State: state, Battery: &batteryPercent, Firmware: "3.3.39.0"}
	if state == "OFFLINE" {
		data.Status = "OFFLINE"
		data.State = "IDLE"
	}
	s.Put(statusPath(merchant, reader), reply{&data})
}
