package inventory

import (
	"errors"
	"strings"

	"siterelay/relay/lazy"
)

// Some tools write their lists as text with no separator. Only dnsmasq's, which most small routers keep, is read.

// dnsmasqLease matches a line of its lease file: expiry, MAC (or for IPv6 a number), address, host name and client id.
var dnsmasqLease = lazy.Regexp(`^\d+ (?:([[:xdigit:]:]{17})|\S+) ([[:xdigit:].:]+) (\S+) \S+$`)

// readDnsmasqLeases gives no table for any other text.
func readDnsmasqLeases(text string) []table {
	const longestLease = 2000
	records := []record{{cells: []string{"hwaddr", "address", "hostname"}}}
	number := 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "duid ") { // That is the server's own id.
			continue
		}
		lease := dnsmasqLease.FindStringSubmatch(line[:min(len(line), longestLease)])
		if lease == nil || !isIP(lease[2]) {
			return nil
		}
		records = append(records, record{line: number, cells: lease[1:]})
		if len(records) > maxRecords {
			break // It is refused for its rows.
		}
	}
	if len(records) == 1 {
		return nil
	}
	return []table{{header: parseHeader(records, 0), records: records[1:]}}
}

var (
	iscLease = lazy.Regexp(`(?m)^lease [\d.]+ \{`)
	// alignedRow matches a line with an IPv4 address between spaces, and no separator.
	alignedRow = lazy.Regexp(`(?m)^([^,;|\t\n]* )?\d+(\.\d+){3}  +[^,;|\t\n]+$`)
)

// whyNoHeader names the kind of a text that is not CSV.
func whyNoHeader(text string, cause error) error {
	const enoughToTell = 16 << 10
	text = strings.TrimSpace(text)
	switch start := text[:min(len(text), enoughToTell)]; {
	case start == "":
		return errors.New("the file is empty")
	case strings.HasPrefix(start, "<"):
		return errors.New(`this is HTML or XML, whatever its name: open it in a spreadsheet, and save it as .xlsx or as "CSV UTF-8"`)
	case iscLease.MatchString(start):
		return errors.New("this is ISC dhcpd's own lease file, and not a table: copy the router's list of leases into a spreadsheet")
	case alignedRow.MatchString(start):
		return errors.New("its columns are lined up with spaces: export the list as CSV, or split it into columns in a spreadsheet")
	}
	return cause
}
