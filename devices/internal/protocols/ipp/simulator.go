package ipp

import (
	"net/http"
	"sync"

	"github.com/OpenPrinting/goipp"

	"siterelay/devices/internal/simulate"
	"siterelay/devices/internal/web"
)

// Simulator is an idle laser printer on loopback.
type Simulator struct {
	*simulate.Server

	mu      sync.Mutex
	reasons []string
	toner   int
}

// Simulate starts a healthy printer.
func Simulate() (*Simulator, error) {
	s := &Simulator{toner: 80}
	var err error
	s.Server, err = web.Simulate(nil, s.answer)
	return s, err
}

// URL is the printer's URL in a config.
func (s *Simulator) URL() string { return "ipp://" + s.Addr() + "/ipp/print" }

// SetReasons sets printer-state-reasons, such as "media-jam-error" or "toner-low-warning". None is healthy.
func (s *Simulator) SetReasons(keywords ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reasons = keywords
}

// SetToner sets the toner's level, in percent.
func (s *Simulator) SetToner(percent int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.toner = percent
}

func (s *Simulator) answer(_ *http.Request, body []byte) web.Reply {
	request, err := decode(body)
	if err != nil || goipp.Op(request.Code) != goipp.OpGetPrinterAttributes {
		return web.Reply{Status: http.StatusBadRequest}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	reasons := s.reasons
	if len(reasons) == 0 {
		reasons = []string{"none"}
	}
	reply := newMessage(request.Version, goipp.Code(goipp.StatusOk), request.RequestID)
	reply.Printer = goipp.Attributes{
		goipp.MakeAttribute("printer-state", goipp.TagEnum, goipp.Integer(idle)),
		texts("printer-state-reasons", goipp.TagKeyword, reasons...),
		goipp.MakeAttribute("printer-is-accepting-jobs", goipp.TagBoolean, goipp.Boolean(true)),
		texts("printer-make-and-model", goipp.TagText, "Simulated Laser"),
		texts("marker-names", goipp.TagName, "Black Toner"),
		texts("marker-types", goipp.TagKeyword, "toner"),
		goipp.MakeAttribute("marker-levels", goipp.TagInteger, goipp.Integer(s.toner)),
	}
	encoded, err := reply.EncodeBytes()
	if err != nil {
		return web.Reply{Status: http.StatusInternalServerError}
	}
	return web.OK(goipp.ContentType, encoded)
}
