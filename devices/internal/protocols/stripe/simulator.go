package stripe

import (
	"net/http"

	"siterelay/devices/internal/cloud"
	"siterelay/devices/internal/web"
)

// Simulator is a Stripe account on loopback. A driver needs its Options.
type Simulator struct{ *cloud.Simulator }

// Simulate starts an account with no readers.
func Simulate() (Simulator, error) {
	account, err := cloud.Simulate(func(request *http.Request, all map[string]any) web.Reply {
		page, cursor := readers().Page(request, all)
		return web.JSON(map[string]any{"object": "list", "data": page, "has_more": cursor != ""})
	})
	return Simulator{account}, err
}

// SetReader adds or changes the device stripe://id. Its status is "online" or "offline".
func (s Simulator) SetReader(id, status string) {
	s.Put(id, reader{ID: id, Status: status, Model: "simulated_wisepos_e"})
}
