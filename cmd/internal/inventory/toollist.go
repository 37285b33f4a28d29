package inventory

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"siterelay/relay/lazy"
)

// A DHCP server's leases and a network scanner's results are sheets too. They name devices by their host names,
// list some that are gone, and have columns that differ at every export.

// Headings, as headingKey writes them.
const (
	leaseHeadings = "validlifetime leasetime leaseexpiration leaseexpirytime leaseexpiry leaseexpires leaseexpiresin leasetimeremaining " +
		"leaseend leaseends leasestart leasetype leaseablaufdatum expiresafter addressstate bindingstate cltt clientipaddress hwaddr"
	pingHeadings = "ping pingtime pingms responsetime latency rtt ttl packetloss radmin"
	// These change in any sheet. In a technician's own, "Expires" or "Lease end" is a contract's, and "Status" is a remark.
	alwaysVolatile = "ping pingtime pingms responsetime latency rtt ttl packetloss uptime lastseen lastonline lastactive lastscan scantime"
	volatileInList = "id no expire expires expiry expiration expiresin expirytime remaining timeleft start starts end ends age " +
		"state status online active signal validlifetime leasetime leaseexpiration leaseexpirytime leaseexpiry leaseexpires leaseexpiresin " +
		"leasetimeremaining leaseend leaseends leasestart leaseablaufdatum expiresafter addressstate bindingstate cltt probationends probationexpiration"
	clientIDHeadings = "uniqueid clientid clientidentifier eindeutigeid eindeutigekennung"
)

func (h *header) recognizeToolList() {
	isByHand := h.isExport || h.has("model") || h.has("serial") || h.has("group")
	hasBareExpiry := h.has("hostname") && h.has("mac") && h.find("expire expires expiry expiration ends") >= 0
	// A DHCP server names its clients. With no such column, a lease is a contract.
	isLeases := h.find(leaseHeadings) >= 0 && (h.has("mac") || h.has("hostname") || h.find(clientIDHeadings+" duid clientipaddress") >= 0)
	h.isToolList = !isByHand && (isLeases || h.find(pingHeadings) >= 0 || hasBareExpiry)
	if h.isToolList {
		delete(h.columns, "id") // It numbers the rows, and so is another device's tomorrow.
	}
	if h.isToolList && !h.has("hostname") && h.has("name") && h.position("name") == h.find("name") {
		h.columns["hostname"] = h.columns["name"]
		delete(h.columns, "name")
	}
}

func (h header) isVolatile(key string) bool {
	return hasWord(alwaysVolatile, key) || (h.isToolList && hasWord(volatileInList, key))
}

// readClientID takes the MAC from a DHCP client's id, which is most often that, perhaps after a 01 for Ethernet.
func (h header) readClientID(row *Row, rec record) {
	i := h.find(clientIDHeadings)
	if i < 0 || row.Cells["mac"] != "" {
		return
	}
	digits := macSeparators.Replace(rec.cell(i))
	if len(digits) == len("01")+macDigits {
		digits = strings.TrimPrefix(digits, "01")
	}
	if mac, err := parseMAC(digits); err == nil {
		row.Cells["mac"] = mac
		delete(row.Fields, h.fields[i].heading)
	}
}

// endedLease matches a lease's state in words. A reservation is "inactive" while its device has a fixed address, so that is not one.
var endedLease = lazy.Regexp(`(?i)^(expired|released|declined|abandoned|free|backup|conflict|bad_address)`)

// skipDeadEntries passes over what is not a present device.
func (t table) skipDeadEntries(rows []Row) {
	listedAt := t.timeOfList()
	isLeases := t.find(pingHeadings) < 0
	for i, rec := range t.records {
		switch {
		case rows[i].skip != "":
		case isLeases && t.isPrefix(rec):
			rows[i].skip = "it is a network that was delegated, not a device"
		case isLeases && t.hasEnded(rec, listedAt):
			rows[i].skip = "its lease has ended"
		case !isLeases && t.isSilent(rec) && rows[i].Cells["mac"] == "":
			rows[i].skip = "nothing answered the scan there"
		}
	}
	if isLeases {
		t.skipReplacedLeases(rows)
	}
}

// timeOfList is when the newest lease began. The clock would make every lease of yesterday's list expired.
func (t table) timeOfList() (seconds int64) {
	for _, rec := range t.records {
		expiry, _ := t.number(rec, "expire")
		if lifetime, ok := t.number(rec, "validlifetime"); ok {
			seconds = max(seconds, expiry-lifetime)
		}
	}
	return min(seconds, time.Now().Unix())
}

func (t table) number(rec record, keys string) (number int64, ok bool) {
	number, err := strconv.ParseInt(rec.cell(t.find(keys)), 10, 64)
	return number, err == nil
}

func (t table) isPrefix(rec record) bool {
	const oneIPv6Address = 128
	length, isGiven := t.number(rec, "prefixlen")
	return isGiven && length > 0 && length < oneIPv6Address && isIPv6(rec.cell(t.position("address")))
}

func (t table) hasEnded(rec record, listedAt int64) bool {
	// Kea writes a deleted lease again with no lifetime, and numbers its states: 1 to 3 are declined, expired and released.
	if lifetime, isKea := t.number(rec, "validlifetime"); isKea {
		state, _ := t.number(rec, "state")
		expiry, hasExpiry := t.number(rec, "expire")
		return lifetime == 0 || (state >= 1 && state <= 3) || (hasExpiry && expiry < listedAt)
	}
	return slices.ContainsFunc([]string{"addressstate bindingstate state status", "leasetype", "leaseexpiration leasetimeremaining expires expiry"}, func(keys string) bool {
		return endedLease.MatchString(rec.cell(t.find(keys)))
	}) || rec.cell(t.position("hostname")) == "BAD_ADDRESS"
}

func (t table) isSilent(rec record) bool {
	hasOpenPort := strings.ContainsAny(rec.cell(t.find("ports openports")), "0123456789")
	isDead := toolPlaceholder.MatchString(rec.cell(t.find("ping"))) || hasWord("dead down off offline", strings.ToLower(rec.cell(t.find("status state"))))
	return isDead && !hasOpenPort
}

// skipReplacedLeases keeps the last lease of each address, and the last living one of each MAC: a server appends to its file.
func (t table) skipReplacedLeases(rows []Row) {
	lineOf := map[string]int{}
	for i, row := range slices.Backward(rows) {
		address, mac := row.Cells["address"], ""
		if parsed, err := parseMAC(row.Cells["mac"]); err == nil && row.skip == "" {
			mac = parsed + strconv.FormatBool(isIPv6(address))
		}
		if later := max(lineOf[address], lineOf[mac]); later > 0 && row.skip == "" {
			rows[i].skip = "the lease on " + lineOrRow(row.Sheet, later) + " replaces it"
			mac = ""
		}
		for _, key := range []string{address, mac} {
			if key != "" && lineOf[key] == 0 {
				lineOf[key] = row.Line
			}
		}
	}
}

var hostWithDomain = lazy.Regexp(`^([\w-]+)(\.[\w-]+)*\.?( \([\w.-]+\))?$`)

// nameOfHost turns "bar-printer.shop.example." or "bar-printer (bar-printer.lan)" into "bar-printer".
// A scanner gives the address for a host that has no name.
func nameOfHost(hostName string) string {
	if isIP(hostName) {
		return ""
	}
	return hostWithDomain.ReplaceAllString(hostName, "$1")
}
