// Package devices holds the words for a device's status, the Driver interface
// that every protocol implements, and the poller that asks each driver in turn.
package devices

import "regexp"

// State says whether a device can do its job.
type State string

// Busy, printing and asleep are all Online, so that a sale causes no event.
const (
	Online      State = "online"
	Degraded    State = "degraded"
	Offline     State = "offline"
	Maintenance State = "maintenance"
	Unknown     State = "unknown"
)

// States lists every state, in the order that people read them.
func States() []State { return []State{Online, Degraded, Offline, Maintenance, Unknown} }

// Kind is what a device is for.
type Kind string

// The kinds of device.
const (
	Terminal Kind = "terminal"
	Printer  Kind = "printer"
	Scanner  Kind = "scanner"
	Other    Kind = "other"
)

// Kinds lists every kind.
func Kinds() []Kind { return []Kind{Terminal, Printer, Scanner, Other} }

// Reasons that more than one part of the gateway gives or acts on.
const (
	ReasonUnreachable       = "unreachable"
	ReasonSilent            = "silent"
	ReasonNameNotFound      = "name_not_found"
	ReasonNoStatusReply     = "no_status_reply"
	ReasonBadReply          = "bad_reply"
	ReasonStatusUnavailable = "status_unavailable"
	ReasonStatusRefused     = "status_refused"
	// ReasonGatewayError marks our own failure, which says nothing about the device.
	ReasonGatewayError = "gateway_error"
)

// MaxReasons is the most reasons that one reading carries.
const MaxReasons = 16

// SiteRoom names the note of the whole site, so no device may take it as its id.
const SiteRoom = "site"

var (
	idPattern     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	reasonPattern = regexp.MustCompile(`^[a-z0-9_]{1,48}$`)
)

// IDRule describes ValidID in an error message.
const IDRule = `1 to 64 letters, digits, ".", "_" or "-", starting with a letter or digit, and not "site"`

// ValidID reports whether id may name a device.
func ValidID(id string) bool { return id != SiteRoom && idPattern.MatchString(id) }

// ValidReason reports whether reason is a well-formed keyword.
func ValidReason(reason string) bool { return reasonPattern.MatchString(reason) }
