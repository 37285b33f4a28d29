package winspool

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"siterelay/relay/lazy"
)

// maxName is above what Windows allows for a server and a queue together.
const maxName = 512

var remoteName = lazy.Regexp(`^\\\\[^\\]+\\[^\\]+$`)

func isRemote(name string) bool { return strings.HasPrefix(name, `\\`) }

// queueNames gives the address as written and, if that differs, with its %XX escapes decoded.
// A queue's own name may hold "%20", so only the spooler can tell which is meant.
func queueNames(address string) ([]string, error) {
	if err := checkName(address); err != nil {
		return nil, err
	}
	decoded, err := url.PathUnescape(address)
	if err == nil && decoded != address && checkName(decoded) == nil {
		return []string{address, decoded}, nil
	}
	return []string{address}, nil
}

func checkName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New(`the printer's name is missing; "siterelay agent discover" lists the names`)
	case utf8.RuneCountInString(name) > maxName:
		return fmt.Errorf("the printer's name is longer than %d characters", maxName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("the printer's name must be plain text; in TOML, put a URL with backslashes in 'single quotes'")
	case strings.Contains(name, ","):
		// After a comma, Windows would open a job, a port or a port monitor.
		return errors.New("a printer's name has no comma")
	case strings.Contains(name, `\`) && !remoteName.MatchString(name):
		return errors.New(`a shared queue is written \\SERVER\QUEUE; in TOML, put that URL in 'single quotes'`)
	}
	return nil
}

// URL is the URL of the queue with this name. It is escaped only where it could be misread.
func URL(name string) string {
	if strings.ContainsAny(name, "?@") || strings.HasSuffix(name, " ") {
		name = strings.NewReplacer("%", "%25", "?", "%3F", "@", "%40", " ", "%20").Replace(name)
	}
	return "winspool://" + name
}
