package inventory

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"strings"
	"unicode/utf8"

	"siterelay/config/edit"
	"siterelay/devices/drivers"
	"siterelay/relay/lazy"
)

// Row is one device as a person describes it.
type Row struct {
	// Sheet is the name of its sheet in a workbook, and empty for CSV.
	Sheet string
	Line  int
	// Cells holds the filled ones, by our name for their column, and Fields the sheet's own, by heading.
	Cells  map[string]string
	Fields map[string]string
	// Cleared lists the keys that the device is to lose. A sheet clears none.
	Cleared []string
	// FromCommandLine lifts the limits on a sheet, since the row's author may edit the config anyway.
	FromCommandLine bool

	// headings has the heading of each of Cells, as written.
	headings map[string]string
	// groupAbove is the group over the row's empty cell, if the two may have been merged. With sharesGroupAbove they were.
	groupAbove       string
	sharesGroupAbove bool
	// isExported is true of a row under the header of our own export.
	isExported bool
	// hasPlaceholder is true if a known column says "n/a" or the like.
	hasPlaceholder bool
	notes          []string
	// skip is why the row is not a device, and err why it cannot be placed.
	skip string
	err  error
}

// parsedRow is a row with its cells understood.
type parsedRow struct {
	Row
	// stated holds the config keys that the row gives outright.
	stated edit.Device
	// driver is from the row's driver column, host from its address or URL, and port from its address. Each may be empty.
	driver string
	host   string
	port   string
	family modelFamily
	// link is a web page that the row gives. Only its device tells whether that is what to watch, or a mere link.
	link link
}

// parseRow keeps the first mistake in err, and still reads the other cells, which may tell what device the row is about.
func parseRow(row Row) parsedRow {
	r := parsedRow{Row: row, stated: edit.Device{}}
	for _, key := range edit.DeviceKeys() {
		r.stated[key] = row.Cells[key]
	}
	for heading, text := range row.Fields {
		r.stated[edit.FieldPrefix+heading] = text
	}
	r.driver = strings.ReplaceAll(slug(row.Cells["driver"]), "-", "")
	r.readImpliedNameAndGroup()
	r.readKindAndModel()
	r.readSettings()
	addressErr := r.readAddressAndURL()
	macErr := r.readMAC()
	maps.DeleteFunc(r.stated, func(_, value string) bool { return value == "" })
	optionsErr := r.readOptions()
	r.err = cmp.Or(row.err, addressErr, macErr, optionsErr)
	return r
}

// leavesDriverOpen is true of a row that names neither a driver nor a URL.
func (r *parsedRow) leavesDriverOpen() bool { return r.driver == "" && r.stated["url"] == "" }

// keepAsField is for a known column's cell that says more than the device's keys take from it.
func (r *parsedRow) keepAsField(column string) {
	heading, text := r.headings[column], plainText(r.Cells[column])
	if heading == "" || text == "" {
		return
	}
	if why := whyTextIsNotKept(text); why != "" {
		r.noteNotKept(heading, why)
		return
	}
	r.stated[edit.FieldPrefix+heading] = text
}

// readImpliedNameAndGroup gives what the row's own cells leave empty. They help to find the device, and replace nothing of its own.
func (r *parsedRow) readImpliedNameAndGroup() {
	r.stated["name"] = cmp.Or(r.stated["name"], nameOfHost(r.Cells["hostname"]))
	if r.sharesGroupAbove {
		r.stated["group"] = r.groupAbove
	}
}

func (r *parsedRow) readKindAndModel() {
	kind := kindIn(r.Cells["kind"])
	r.stated["kind"] = string(kind)
	// A column headed "type" holds the model as often as the kind.
	family := familyOf(r.Cells["maker"] + " " + cmp.Or(r.Cells["model"], r.Cells["kind"]))
	if kind == "" || kind == family.kind {
		r.family = family
	}
	r.keepAsField("maker")
	switch {
	case r.Cells["model"] == "" && kind == "" && familyOf(r.Cells["kind"]).isKnown():
		r.stated["model"] = r.Cells["kind"]
	case !strings.EqualFold(r.Cells["kind"], string(kind)):
		r.keepAsField("kind")
	}
}

// A spreadsheet shows 3 as 3.0 or 3,00 in a column with decimals.
var zeroDecimals = lazy.Regexp(`^(\d+)[.,]0{1,2}$`)

func (r *parsedRow) readSettings() {
	r.stated["failures"] = zeroDecimals.ReplaceAllString(inASCII(r.stated["failures"]), "$1")
	switch answer := strings.ToLower(r.stated["find_by_mac"]); {
	case hasWord("true yes y x 1 wahr ja vrai oui", answer):
		r.stated["find_by_mac"] = "true"
	case hasWord("false no n 0 falsch nein faux non", answer):
		r.stated["find_by_mac"] = "false"
	}
}

// readAddressAndURL also takes a device's URL in the address column.
func (r *parsedRow) readAddressAndURL() error {
	address := r.takeLink()
	if whole := urlWithoutHost(r.driver, address); whole != "" && r.stated["url"] == "" {
		address = whole
	}
	var addressErr, twoURLsErr error
	switch {
	case isDeviceURL(address):
		r.stated["url"] = cmp.Or(r.stated["url"], address)
		if !strings.EqualFold(address, r.stated["url"]) {
			twoURLsErr = errors.New("its IP and its URL hold different URLs")
		}
	case address != "" && r.driver != "push":
		r.host, r.port, addressErr = parseAddress(address)
	}
	if drivers.IsPush(r.stated["url"]) || (r.driver == "push" && r.stated["url"] == "") {
		r.stated["url"] = pushURL
	}
	addressHost := r.host
	if r.stated["url"] != "" {
		r.host = parseDeviceURL(r.stated["url"]).host
	}
	if address != "" && !isDeviceURL(address) && (addressHost == "" || r.host == "" || trailingRemark.MatchString(address)) {
		r.keepAsField("address")
	}
	switch {
	case r.stated["url"] == "":
		return addressErr
	case addressHost != "" && r.host != "" && addressHost != r.host:
		return errors.New("its IP and its URL name different hosts")
	}
	// Beside a URL, the address may be a mere remark such as "USB".
	return twoURLsErr
}

// isDeviceURL is false for http://, which is how people copy an address from a browser.
func isDeviceURL(cell string) bool {
	return drivers.IsPush(cell) || (strings.Contains(cell, "://") && !isWebURL(cell))
}

func (r *parsedRow) readMAC() error {
	if r.Cells["mac"] == "" {
		return nil
	}
	mac, err := parseMAC(r.Cells["mac"])
	r.stated["mac"] = mac
	if trailingRemark.MatchString(r.Cells["mac"]) {
		r.keepAsField("mac")
	}
	// The key guards an address. Of a cloud terminal or a USB device, the MAC is only a fact.
	if err == nil && r.host == "" && r.stated["url"] != "" && r.stated["url"] != pushURL && !r.FromCommandLine {
		r.stated["mac"] = ""
		r.keepAsField("mac")
	}
	return err
}

func (r *parsedRow) readOptions() error {
	for pair := range strings.SplitSeq(r.Cells["options"], "&") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, value, ok := parseOption(pair)
		if !ok || r.stated[edit.OptionPrefix+name] != "" {
			return errors.New(`options must be KEY=VALUE, joined by "&", each key once; in a value, write "&" as %26, ";" as %3B and "%" as %25`)
		}
		r.stated[edit.OptionPrefix+name] = value
	}
	return nil
}

var optionName = lazy.Regexp(`^[a-z][a-z0-9_]*$`)

// parseOption takes KEY=VALUE. Unlike in a URL's query, "+" is itself: keys and passwords have it.
func parseOption(pair string) (name, value string, ok bool) {
	name, value, _ = strings.Cut(pair, "=")
	name, nameErr := url.PathUnescape(name)
	value, valueErr := url.PathUnescape(value)
	if nameErr != nil || valueErr != nil || strings.Contains(pair, ";") {
		return "", "", false
	}
	name = strings.ToLower(strings.TrimSpace(name))
	value = strings.TrimSpace(value)
	return name, value, optionName.MatchString(name) && value != "" && utf8.ValidString(value)
}
