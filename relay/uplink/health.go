package uplink

import (
	"log/slog"
	"sync"
	"time"

	"siterelay/relay"
)

const (
	// noticeAfter keeps a server's restart off the shop's screens.
	noticeAfter = time.Minute
	// An outage logs its first few causes and no more, to spare the SD card.
	maxCauses  = 5
	rivalLasts = 30 * time.Second

	noticeUplink = "uplink"
)

// health tells the log and the shop's dashboards how the uplink is doing.
type health struct {
	relay *relay.Relay
	log   *slog.Logger

	mu sync.Mutex
	// It is up while it has a connection, and the stream has taken all that it was offered.
	linked, storing bool
	downSince       time.Time
	causes          map[string]bool
	rivalUntil      time.Time
	shown           string
}

func (h *health) isUp() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.linked && h.storing
}

func (h *health) connected()        { h.change(nil, func() { h.linked = true }) }
func (h *health) stored()           { h.change(nil, func() { h.linked, h.storing = true, true }) }
func (h *health) failed(err error)  { h.change(err, func() { h.linked = false }) }
func (h *health) refused(err error) { h.change(err, func() { h.storing = false }) }

func (h *health) change(cause error, apply func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	was := h.linked && h.storing
	if apply(); !was && h.linked && h.storing {
		h.log.Info("the uplink is up")
		h.causes = nil
	}
	if cause == nil {
		return
	}
	if h.causes == nil {
		h.causes, h.downSince = map[string]bool{}, time.Now()
	}
	if !h.causes[cause.Error()] && len(h.causes) < maxCauses {
		h.causes[cause.Error()] = true
		h.log.Warn("the uplink is down; events wait in the log", "error", cause)
	}
}

func (h *health) rivalled(site string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Now().After(h.rivalUntil) {
		h.log.Error("another gateway uses this site's name, so the hub shows neither", "site", site)
	}
	h.rivalUntil = time.Now().Add(rivalLasts)
}

func (h *health) show() {
	h.mu.Lock()
	defer h.mu.Unlock()
	var message string
	switch {
	case time.Now().Before(h.rivalUntil):
		message = "Another gateway uses this site's name, so the hub shows neither. Device states here are current."
	case h.causes != nil && time.Since(h.downSince) >= noticeAfter:
		message = "The gateway cannot reach the hub. Device states here are current."
	}
	if message != h.shown {
		h.shown = message
		h.relay.SetNotice(relay.Notice{Code: noticeUplink, Message: message})
	}
}
