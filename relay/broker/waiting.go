package broker

import (
	"net/netip"
	"slices"
	"sync"
)

// maxWaiting bounds the connections that have yet to sign in. A whole chain fits, as after a restart.
const maxWaiting = 1024

// waitingRoom holds those connections. When it is full a newcomer still gets in, and another is cut: one from the address
// that has the most. So no address has a limit of its own, since many shops may share one, and none can keep another out.
type waitingRoom struct {
	size int

	mu sync.Mutex
	// places is in the order of arrival.
	places   []*place
	bySource map[netip.Prefix]int
}

// place is one connection's.
type place struct {
	source netip.Prefix
	cut    func()
	// saidHello is set once it has begun TLS. The room's mu guards it.
	saidHello bool
}

func newWaitingRoom(size int) *waitingRoom {
	return &waitingRoom{size: max(size, 1), bySource: map[netip.Prefix]int{}}
}

func (w *waitingRoom) enter(from netip.Addr, cut func()) *place {
	from = from.Unmap()
	// One IPv6 line has a whole network of addresses.
	source, _ := from.Prefix(min(from.BitLen(), 64))
	newcomer := &place{source: source, cut: cut}

	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.places) >= w.size {
		evicted := w.firstToGo()
		evicted.cut()
		w.remove(evicted)
	}
	w.places = append(w.places, newcomer)
	w.bySource[source]++
	return newcomer
}

// firstToGo is of the busiest address: its oldest that has said nothing, or else its oldest. It needs mu.
func (w *waitingRoom) firstToGo() *place {
	chosen, most := w.places[0], 0
	for _, p := range w.places {
		count := w.bySource[p.source]
		if count > most || count == most && chosen.saidHello && !p.saidHello {
			chosen = p
			most = count
		}
	}
	return chosen
}

func (w *waitingRoom) noteHello(p *place) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p.saidHello = true
}

func (w *waitingRoom) leave(p *place) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.remove(p)
}

// remove needs mu.
func (w *waitingRoom) remove(p *place) {
	i := slices.Index(w.places, p)
	if i < 0 {
		return
	}
	w.places = slices.Delete(w.places, i, i+1)
	w.bySource[p.source]--
	if w.bySource[p.source] == 0 {
		delete(w.bySource, p.source)
	}
}
