package devices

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

// IDRule describes ValidID in an error message.
const IDRule = `1 to 64 letters, digits, ".", "_" or "-", starting with a letter or digit, and not "site"`

// ValidID reports whether id may name a device. It runs for every report, which is why it uses no regexp.
func ValidID(id string) bool {
	if id == "" || len(id) > 64 || id == SiteRoom {
		return false
	}
	for i, c := range []byte(id) {
		alphanumeric := isLowerOrDigit(c) || ('A' <= c && c <= 'Z')
		separator := i > 0 && (c == '.' || c == '_' || c == '-')
		if !alphanumeric && !separator {
			return false
		}
	}
	return true
}

func isLowerOrDigit(c byte) bool { return ('a' <= c && c <= 'z') || ('0' <= c && c <= '9') }

// MaxLabelLength is the most characters in a device's name or group, whether the config or a report gives it.
const MaxLabelLength = 200
