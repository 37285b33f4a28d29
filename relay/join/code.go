// Package join turns a hub's one-time code into a site's credential. Start at ParseCode and Redeem.
// The hub's side is in package broker, and wire.go has what the two say to each other.
package join

import (
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"siterelay/relay/pin"
)

// MaxAddresses is the most addresses that a code holds.
const MaxAddresses = 8

const (
	// prefix names the format. It begins with a letter, so that neither a spreadsheet nor a command takes a code for something else.
	prefix = "sr1"
	// alphabet has no i, l, o or u, which are easily misread.
	alphabet = "0123456789abcdefghjkmnpqrstvwxyz"
	// maxCodeText is above the length of MaxAddresses of the longest names.
	maxCodeText  = 8192
	maxHostBytes = 253
)

// Why a text is not a code. None repeats the text, which may be a secret.
var (
	ErrNotCode  = errors.New(`that is not a join code: give only the code, which begins with "` + prefix + `". "siterelay sites add NAME" on the hub gives one`)
	ErrMistyped = errors.New("the join code is wrong: it is mistyped or cut short, so copy it again")
)

// Secret is the part of a code that only the hub and the code's holder know.
type Secret [16]byte

// Code is all that a gateway needs to find a hub, to trust it, and to be let in once.
type Code struct {
	// Addresses holds HOST:PORT, the preferred one first.
	Addresses []string
	// Pin names the hub's certificate authority.
	Pin    pin.Fingerprint
	Secret Secret
}

func encoding() *base32.Encoding { return base32.NewEncoding(alphabet).WithPadding(base32.NoPadding) }

// Text gives the code as one word of lower-case letters and digits. It is a secret.
func (c Code) Text() string {
	body := slices.Concat(c.Pin[:], c.Secret[:], []byte(strings.Join(c.Addresses, ",")))
	return prefix + encoding().EncodeToString(binary.BigEndian.AppendUint32(body, crc32.ChecksumIEEE(body)))
}

// ParseCode reads a code in either case, also with the quotes, line breaks and reply marks that it picks up in an e-mail or a chat.
func ParseCode(text string) (Code, error) {
	if len(text) > maxCodeText {
		return Code{}, ErrNotCode
	}
	bare := strings.Map(withoutDecoration, text)
	encoded, isCode := strings.CutPrefix(bare, prefix)
	if !isCode {
		return Code{}, ErrNotCode
	}
	var code Code
	data, err := encoding().DecodeString(encoded)
	if err != nil || len(data) < len(code.Pin)+len(code.Secret)+crc32.Size {
		return Code{}, ErrMistyped
	}
	data = data[copy(code.Pin[:], data) : len(data)-crc32.Size]
	data = data[copy(code.Secret[:], data):]
	code.Addresses, err = ParseAddresses(string(data), 0)
	// Writing it again checks the sum, and the spare bits of the last letter too.
	if err != nil || code.Text() != bare {
		return Code{}, ErrMistyped
	}
	return code, nil
}

func withoutDecoration(r rune) rune {
	if unicode.In(r, unicode.White_Space, unicode.Quotation_Mark, unicode.Cf) || strings.ContainsRune("`<>", r) {
		return -1
	}
	return unicode.ToLower(r)
}

// ParseAddresses reads HOST or HOST:PORT, or several with commas between, as a Code holds them.
func ParseAddresses(list string, defaultPort int) ([]string, error) {
	if strings.Count(list, ",") >= MaxAddresses {
		return nil, fmt.Errorf("a code holds %d addresses at most", MaxAddresses)
	}
	var addresses []string
	for text := range strings.SplitSeq(list, ",") {
		address, err := parseAddress(text, defaultPort)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// parseAddress gives HOST or HOST:PORT as HOST:PORT. With a defaultPort of 0, the port must be there.
func parseAddress(text string, defaultPort int) (string, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	host, portText, err := net.SplitHostPort(text)
	if err != nil {
		host = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
		portText = strconv.Itoa(defaultPort)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 || !validHost(host) {
		return "", fmt.Errorf(`%.80q is not an address such as "hub.example.com" or "203.0.113.7:4222"`, text)
	}
	return net.JoinHostPort(host, strconv.FormatUint(port, 10)), nil
}

func validHost(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Zone() == "" && !ip.IsUnspecified()
	}
	for label := range strings.SplitSeq(host, ".") {
		if label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return false
		}
	}
	return len(host) <= maxHostBytes
}
