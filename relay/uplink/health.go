package uplink

import (
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"siterelay/relay"
)

const (
	noticeCode = "uplink"
	// noticeAfter keeps a server's restart off the shop's screens.
	noticeAfter = time.Minute
	// duplicateNoticeFor is how long the notice of a duplicate gateway outlasts a hub's last report of it.
	duplicateNoticeFor = 30 * time.Second
	// refusedNotice shows at once, since only an admin can mend its cause.
	refusedNotice = `The hub refuses this gateway: its site was removed there, or another gateway has replaced it. Device states here are current. ` +
		`Run "siterelay join" with a new code, or "siterelay leave".`
	refusedByHandNotice = "The hub refuses this gateway: its site was removed there, or the credential under [uplink] is wrong. Device states here are current."
	// An outage logs its first few causes and no more, to spare the SD card.
	maxLoggedCauses = 5
)

// health tells the log and the shop's dashboards how the uplink is doing. It is safe for concurrent use.
type health struct {
	relay *relay.Relay
	log   *slog.Logger
	// hasJoined is false for an uplink that was set up by hand.
	hasJoined bool

	mu sync.Mutex
	// The uplink is up while it has a connection, and the stream took the last entry.
	hasConnection bool
	isStoring     bool
	// loggedCauses is nil except in an outage, which began at downSince.
	loggedCauses   map[string]bool
	downSince      time.Time
	duplicateUntil time.Time
	// lastCause is the latest failure of an outage. isRefused lasts from a refused sign-in until the next good one.
	lastCause error
	isRefused bool
	// notice is what dashboards show, or "".
	notice string
}

func (h *health) isUp() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.hasConnection && h.isStoring
}

func (h *health) connected() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.hasConnection && h.isStoring {
		h.endOutage()
	}
	h.hasConnection = true
	h.isRefused = false
}

func (h *health) outage() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.loggedCauses == nil {
		return ""
	}
	return h.lastCause.Error()
}

func (h *health) stored() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.hasConnection || !h.isStoring {
		h.endOutage()
	}
	h.hasConnection = true
	h.isStoring = true
}

func (h *health) connectionFailed(cause error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.hasConnection = false
	if errors.Is(cause, nats.ErrAuthorization) || errors.Is(cause, nats.ErrAuthRevoked) {
		h.isRefused = true
	}
	h.noteOutage(cause)
}

func (h *health) storeFailed(cause error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.isStoring = false
	h.noteOutage(cause)
}

// endOutage needs mu.
func (h *health) endOutage() {
	h.log.Info("the uplink is up")
	h.loggedCauses = nil
}

// noteOutage needs mu.
func (h *health) noteOutage(cause error) {
	h.lastCause = cause
	if h.loggedCauses == nil {
		h.loggedCauses = map[string]bool{}
		h.downSince = time.Now()
	}
	if !h.loggedCauses[cause.Error()] && len(h.loggedCauses) < maxLoggedCauses {
		h.loggedCauses[cause.Error()] = true
		h.log.Warn("the uplink is down; events wait in the log", "error", cause)
	}
}

// duplicateReported takes a hub's word that another gateway sends under this site's name.
func (h *health) duplicateReported(site string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Now().After(h.duplicateUntil) {
		h.log.Error("another gateway uses this site's name, so the hub shows neither", "site", site)
	}
	h.duplicateUntil = time.Now().Add(duplicateNoticeFor)
}

func (h *health) updateNotice() {
	h.mu.Lock()
	defer h.mu.Unlock()
	var notice string
	switch {
	case h.isRefused && h.hasJoined:
		notice = refusedNotice
	case h.isRefused:
		notice = refusedByHandNotice
	case time.Now().Before(h.duplicateUntil):
		notice = "Another gateway uses this site's name, so the hub shows neither. Device states here are current."
	case h.loggedCauses != nil && time.Since(h.downSince) >= noticeAfter:
		notice = "The gateway cannot reach the hub. Device states here are current."
	}
	if notice != h.notice {
		h.notice = notice
		h.relay.SetNotice(relay.Notice{Code: noticeCode, Message: notice})
	}
}
