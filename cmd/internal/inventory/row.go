package inventory

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"siterelay/config/edit"
	"siterelay/devices/drivers"
)

// Row is one device as a person describes it.
type Row struct {
	Line int
	// Cells holds the filled ones, by our name for their column.
	Cells map[string]string
	// FromCommandLine lifts the limits on a sheet, since the row's author may edit the config anyway.
	FromCommandLine bool
	// err is why the row cannot be placed.
	err error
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
}

// parseRow keeps the first mistake in err, and still reads the other cells, which may tell what device the row is about.
func parseRow(row Row) parsedRow {
	r := parsedRow{Row: row, stated: edit.Device{}}
	for _, key := range edit.DeviceKeys() {
		r.stated[key] = row.Cells[key]
	}
	r.driver = strings.ReplaceAll(slug(row.Cells["driver"]), "-", "")
	r.readKindAndModel()
	addressErr := r.readAddressAndURL()
	macErr := r.readMAC()
	maps.DeleteFunc(r.stated, func(_, value string) bool { return value == "" })
	optionsErr := r.readOptions()
	r.err = cmp.Or(row.err, addressErr, macErr, optionsErr)
	return r
}

// leavesDriverOpen is true of a row that names neither a driver nor a URL.
func (r *parsedRow) leavesDriverOpen() bool { return r.driver == "" && r.stated["url"] == "" }

func (r *parsedRow) readKindAndModel() {
	kind := kindIn(r.Cells["kind"])
	r.stated["kind"] = string(kind)
	// A column headed "type" holds the model as often as the kind.
	family := familyOf(r.Cells["maker"] + " " + cmp.Or(r.Cells["model"], r.Cells["kind"]))
	if kind == "" || kind == family.kind {
		r.family = family
	}
}

// readAddressAndURL also takes a device's URL in the address column.
func (r *parsedRow) readAddressAndURL() error {
	var addressErr, twoURLsErr error
	switch address := r.Cells["address"]; {
	case isDeviceURL(address):
		r.stated["url"] = cmp.Or(r.Cells["url"], address)
		if !strings.EqualFold(address, r.stated["url"]) {
			twoURLsErr = errors.New("its IP and its URL hold different URLs")
		}
	case address != "" && r.driver != "push":
		r.host, r.port, addressErr = parseAddress(address)
	}
	if drivers.IsPush(r.stated["url"]) || (r.driver == "push" && r.stated["url"] == "") {
		r.stated["url"] = pushURL
	}
	if r.stated["url"] == "" {
		return addressErr
	}
	// Beside a URL, the address may be a mere remark such as "USB".
	addressHost := r.host
	r.host = parseDeviceURL(r.stated["url"]).host
	if addressHost != "" && r.host != "" && addressHost != r.host {
		return errors.New("its IP and its URL name different hosts")
	}
	return twoURLsErr
}

// isDeviceURL is false for http://, which is how people copy an address from a browser.
func isDeviceURL(cell string) bool {
	return drivers.IsPush(cell) || (strings.Contains(cell, "://") && !strings.HasPrefix(strings.ToLower(cell), "http"))
}

func (r *parsedRow) readMAC() error {
	if r.Cells["mac"] == "" {
		return nil
	}
	mac, err := parseMAC(r.Cells["mac"])
	r.stated["mac"] = mac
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

var optionName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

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
