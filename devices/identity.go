package devices

import "regexp"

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

// SiteRoom names the note of the whole site, so no device may take it as its id.
const SiteRoom = "site"

var idPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// IDRule describes ValidID in an error message.
const IDRule = `1 to 64 letters, digits, ".", "_" or "-", starting with a letter or digit, and not "site"`

// ValidID reports whether id may name a device.
func ValidID(id string) bool { return id != SiteRoom && idPattern.MatchString(id) }
