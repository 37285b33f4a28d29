package square

import (
	"net/http"

	"siterelay/devices/internal/cloud"
	"siterelay/devices/internal/web"
)

// Simulator is a Square account on loopback. A driver needs its Options.
type Simulator struct{ *cloud.Simulator }

// Simulate starts an account with no terminals.
func Simulate() (Simulator, error) {
	account, err := cloud.Simulate(func(request *http.Request, all map[string]any) web.Reply {
		page, cursor := terminals().Page(request, all)
		return web.JSON(map[string]any{"devices": page, "cursor": cursor})
	})
	return Simulator{account}, err
}

// SetTerminal adds or changes the device square://id. Its category is "AVAILABLE", "NEEDS_ATTENTION" or "OFFLINE".
func (s Simulator) SetTerminal(id, category string, batteryPercent float64) {
	t := terminal{ID: id, Components: []component{{Type: "BATTERY"}}}
	t.Attributes.Model = "Simulated Terminal"
	t.Status.Category = category
	t.Components[0].Battery.Percent = &batteryPercent
	s.Put(id, t)
}
