package epos

import (
	"fmt"
	"net/http"
	"sync/atomic"

	"siterelay/devices/internal/simulate"
	"siterelay/devices/internal/web"
)

// Simulator is a receipt printer's ePOS-Print service on loopback.
type Simulator struct {
	*simulate.Server
	faults atomic.Uint32
}

// Simulate starts a healthy printer.
func Simulate() (s *Simulator, err error) {
	s = &Simulator{}
	s.Server, err = web.Simulate(nil, s.answer)
	return s, err
}

// SetFaults sets bits in the status: 0x20000 paper low, 0x80008 no paper, 0x28 cover open. Zero is healthy.
func (s *Simulator) SetFaults(bits uint32) { s.faults.Store(bits) }

func (s *Simulator) answer(request *http.Request, _ []byte) web.Reply {
	if request.Method != http.MethodPost || request.URL.Path != servicePath {
		return web.Reply{Status: http.StatusNotFound}
	}
	const healthy = 0x0f000016
	status := healthy | s.faults.Load()
	return web.OK("text/xml; charset=utf-8",
		envelope(fmt.Sprintf(`<response xmlns=%q success="%t" code="" status="%d" battery="0"/>`, namespace, status&offline == 0, status)))
}
