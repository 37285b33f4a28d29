package snmp

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/gosnmp/gosnmp"
)

// Simulator is a laser printer on loopback that speaks versions 1 and 2c, with the community "public".
type Simulator struct {
	socket net.PacketConn
	done   chan struct{}

	mu      sync.Mutex
	objects map[string]any
	// intercept lets a test see each request, and replace the datagram that answers it.
	intercept func(request *gosnmp.SnmpPacket, reply []byte) []byte
}

// Simulate starts a healthy printer.
func Simulate() (*Simulator, error) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Simulator{socket: socket, done: make(chan struct{}), objects: map[string]any{
		hrDeviceType + ".1":           hrDevicePrinter,
		hrDeviceDescr + ".1":          []byte("Simulated Copier"),
		hrPrinterStatus + ".1":        printerIdle,
		prtSupplyDescription + ".1.1": []byte("Black Toner"),
		prtSupplyMaxCapacity + ".1.1": 100,
	}}
	s.SetStatus(deviceRunning, 0)
	s.SetToner(60)
	go s.serve()
	return s, nil
}

// URL is the printer's URL in a config.
func (s *Simulator) URL() string { return "snmp://" + s.socket.LocalAddr().String() }

// SetStatus sets hrDeviceStatus (2 running, 3 warning, 5 down) and hrPrinterDetectedErrorState
// (0x80 low paper, 0x40 no paper, 0x20 low toner, 0x08 door open, 0x04 jam).
func (s *Simulator) SetStatus(deviceStatus int, errorState ...byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[hrDeviceStatus+".1"] = deviceStatus
	s.objects[hrPrinterDetectedErrorState+".1"] = errorState
}

// SetToner sets the toner's level, in percent.
func (s *Simulator) SetToner(percent int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[prtSupplyLevel+".1.1"] = percent
}

// Close stops the printer and waits for it.
func (s *Simulator) Close() error {
	err := s.socket.Close()
	<-s.done
	return err
}

func (s *Simulator) serve() {
	defer close(s.done)
	for buffer := make([]byte, 2048); ; {
		n, from, err := s.socket.ReadFrom(buffer)
		if err != nil {
			return
		}
		if reply := s.answer(buffer[:n]); reply != nil {
			_, _ = s.socket.WriteTo(reply, from)
		}
	}
}

func (s *Simulator) answer(datagram []byte) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	request, err := new(gosnmp.GoSNMP).SnmpDecodePacket(datagram)
	if err != nil || request.Community != "public" {
		return nil
	}
	response := gosnmp.SnmpPacket{Version: request.Version, Community: request.Community, PDUType: gosnmp.GetResponse, RequestID: request.RequestID}
	for i, asked := range request.Variables {
		variable := s.lookUp(asked.Name, request.PDUType == gosnmp.GetNextRequest)
		if variable.Value == nil && request.Version == gosnmp.Version1 {
			response.Error = gosnmp.NoSuchName
			response.ErrorIndex = uint8(i + 1)
			response.Variables = request.Variables
			break
		}
		response.Variables = append(response.Variables, variable)
	}
	reply, _ := response.MarshalMsg()
	if s.intercept != nil {
		return s.intercept(request, reply)
	}
	return reply
}

func (s *Simulator) lookUp(oid string, next bool) gosnmp.SnmpPDU {
	if next {
		names := slices.SortedFunc(maps.Keys(s.objects), compareOIDs)
		after := slices.IndexFunc(names, func(name string) bool { return compareOIDs(name, oid) > 0 })
		if after < 0 {
			return gosnmp.SnmpPDU{Name: oid, Type: gosnmp.EndOfMibView}
		}
		oid = names[after]
	}
	variable := gosnmp.SnmpPDU{Name: oid, Type: gosnmp.NoSuchObject, Value: s.objects[oid]}
	switch variable.Value.(type) {
	case int:
		variable.Type = gosnmp.Integer
	case []byte:
		variable.Type = gosnmp.OctetString
	case string:
		variable.Type = gosnmp.ObjectIdentifier
	}
	return variable
}

// compareOIDs orders by number, where a shorter one is smaller.
func compareOIDs(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(x, y string) int {
		return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
	})
}
