package drivers

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/relay/lazy"
)

const maxURL = 2048

// safeToRepeat is what an error may repeat of a scheme or an option's name. Anything else may be a misplaced secret.
var safeToRepeat = lazy.Regexp(`^[A-Za-z][A-Za-z0-9_-]{0,23}$`)

// IsPush reports whether url names a device that sends its own reports, and so has no driver.
func IsPush(url string) bool {
	url = strings.ToLower(strings.TrimSpace(url))
	return url == "push:" || url == "push://"
}

// Open is Table.Open for a device that stands alone.
func Open(url string, options map[string]string) (devices.Driver, devices.Protocol, error) {
	return NewTable().Open(url, options)
}

// Open checks a device's URL and options and returns its driver. It does no I/O. The URL's query parameters
// count as options, except a web page's. No error repeats the address or an option's secret value.
func (t *Table) Open(url string, options map[string]string) (devices.Driver, devices.Protocol, error) {
	protocol, target, err := t.parse(url, options)
	if err != nil {
		return nil, protocol, err
	}
	driver, err := openRedacted(protocol, target)
	return driver, protocol, err
}

// parse does not use url.Parse, which refuses the colon in square://device:ABC and in usb://05e0:12ab.
func (t *Table) parse(rawURL string, options map[string]string) (devices.Protocol, devices.Target, error) {
	scheme, rest, found := strings.Cut(strings.TrimSpace(rawURL), "://")
	protocol, known := t.lookup(scheme)
	var err error
	switch {
	case len(rawURL) > maxURL:
		err = fmt.Errorf("the URL is longer than %d bytes", maxURL)
	case IsPush(rawURL):
		err = errors.New("a push: device sends its own reports and cannot be probed")
	case !found || !safeToRepeat.MatchString(scheme):
		err = errors.New("the URL must start with a driver, as in escpos://HOST, or be push:; the drivers are " + schemeList())
	case !known:
		err = fmt.Errorf("unknown driver %q; the drivers are %s", scheme, schemeList())
	}
	if err != nil {
		return protocol, devices.Target{}, err
	}
	address, query := cutQuery(protocol, rest)
	if host, _, _ := strings.Cut(address, "/"); strings.Contains(host, "@") && !protocol.AddressIsName {
		return protocol, devices.Target{}, errors.New("the URL takes no user name or password; give secrets as options")
	}
	target := devices.Target{Scheme: protocol.Scheme, Address: address, DataDir: t.DataDir}
	if protocol.PageQuery {
		target.Query, query = query, ""
	}
	target.Options, err = mergeOptions(protocol, query, options)
	return protocol, target, err
}

// queryStart tells a query from a question mark in a name.
var queryStart = lazy.Regexp(`\?\w+=`)

// cutQuery splits what follows "://".
func cutQuery(protocol devices.Protocol, rest string) (address, query string) {
	if !protocol.AddressIsName {
		address, query, _ = strings.Cut(rest, "?")
		return address, query
	}
	if at := queryStart.FindStringIndex(rest); at != nil {
		return rest[:at[0]], rest[at[0]+1:]
	}
	return rest, ""
}

// mergeOptions joins the URL's query with the config's options, checks their names, and fills in the defaults.
func mergeOptions(protocol devices.Protocol, query string, options map[string]string) (map[string]string, error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, errors.New(`what follows "?" in the URL must be KEY=VALUE, joined by "&"`)
	}
	for name, value := range options {
		values.Add(name, value)
	}
	merged := map[string]string{}
	var names []string
	for _, option := range protocol.Options {
		names = append(names, option.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(names, name) {
			return nil, unknownOption(protocol.Scheme, name, names)
		}
		if len(values[name]) > 1 {
			return nil, fmt.Errorf("option %s is given twice", name)
		}
		merged[name] = values.Get(name)
	}
	for _, option := range protocol.Options {
		if merged[option.Name] != "" {
			continue
		}
		if option.Required {
			return nil, fmt.Errorf("%s needs option %s: %s", protocol.Scheme, option.Name, option.Help)
		}
		if option.Default != "" {
			merged[option.Name] = option.Default
		}
	}
	return merged, nil
}

func unknownOption(scheme, name string, names []string) error {
	if !safeToRepeat.MatchString(name) {
		name = "(hidden)"
	}
	if len(names) == 0 {
		return fmt.Errorf("unknown option %q: %s takes none", name, scheme)
	}
	return fmt.Errorf("unknown option %q: %s takes %s", name, scheme, strings.Join(names, ", "))
}

func schemeList() string {
	var names []string
	for _, protocol := range All() {
		names = append(names, protocol.Scheme)
	}
	return strings.Join(names, ", ")
}
