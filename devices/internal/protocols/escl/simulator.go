package escl

import (
	"fmt"
	"html"
	"net/http"
	"sync/atomic"

	"siterelay/devices/internal/simulate"
	"siterelay/devices/internal/web"
)

const statusDocument = `<?xml version="1.0" encoding="UTF-8"?>
<scan:ScannerStatus xmlns:scan="http://schemas.hp.com/imaging/escl/2011/05/03" xmlns:pwg="http://www.pwg.org/schemas/2010/12/sm">
<pwg:Version>2.63</pwg:Version><pwg:State>%s</pwg:State><scan:AdfState>%s</scan:AdfState></scan:ScannerStatus>`

// Simulator is a document scanner on loopback.
type Simulator struct {
	*simulate.Server
	document atomic.Pointer[[]byte]
}

// Simulate starts an idle scanner.
func Simulate() (s *Simulator, err error) {
	s = &Simulator{}
	s.SetState("Idle", "ScannerAdfEmpty")
	s.Server, err = web.Simulate(nil, s.answer)
	return s, err
}

// SetState sets State and AdfState, such as "Stopped" and "ScannerAdfJam".
func (s *Simulator) SetState(state, feeder string) {
	document := fmt.Appendf(nil, statusDocument, html.EscapeString(state), html.EscapeString(feeder))
	s.document.Store(&document)
}

func (s *Simulator) answer(request *http.Request, _ []byte) web.Reply {
	if request.Method != http.MethodGet || request.URL.Path != statusPath {
		return web.Reply{Status: http.StatusNotFound}
	}
	return web.OK("text/xml", *s.document.Load())
}
