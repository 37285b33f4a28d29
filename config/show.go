package config

import (
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/devices/drivers"
)

// MarshalJSON gives every setting under its key, with secrets hidden.
func (c *Config) MarshalJSON() ([]byte, error) {
	l := loader{schemas: map[reflect.Type][]field{}}
	return json.Marshal(l.showTable(reflect.ValueOf(*c)))
}

func (l *loader) showTable(table reflect.Value) map[string]any {
	if d, ok := table.Interface().(Device); ok {
		table = reflect.ValueOf(d.withoutSecrets())
	}
	shown := map[string]any{}
	for _, f := range l.fields(table.Type()) {
		switch value := table.FieldByIndex(f.index); f.shape {
		case section:
			shown[f.name] = l.showTable(value)
		case list, entries:
			items := make([]any, value.Len())
			for i := range items {
				if items[i] = value.Index(i).Interface(); f.shape == entries {
					items[i] = l.showTable(value.Index(i))
				}
			}
			shown[f.name] = items
		default:
			shown[f.name] = showValue(f, value.Interface())
		}
	}
	return shown
}

var userInURL = regexp.MustCompile(`://.*@`)

func showValue(f field, value any) any {
	switch v := value.(type) {
	case Secret:
		if v == "" {
			return ""
		}
		if strings.HasSuffix(f.name, "url") {
			return originOnly(string(v))
		}
	case string:
		if f.form == "hash" {
			return "sha256:" + hidden
		}
		if f.form == "nats_url" && v != "" {
			return serversOnly(v)
		}
		return hideUser(v)
	case time.Duration:
		return v.String()
	case time.Time:
		if v.IsZero() {
			return nil
		}
	case Hours:
		shown := map[string]any{}
		maps.Copy(shown, v.written)
		shown["timezone"] = v.Zone().String()
		if v.written != nil {
			shown["grace"] = v.grace.String()
		}
		return shown
	}
	return value
}

// originOnly hides all but the scheme and host: Slack and ntfy put their secret in the path.
func originOnly(address string) string {
	u, err := url.Parse(address)
	// With a "/" in a password, the start of it passes for the host.
	if err != nil || u.User == nil && u.Port() != "" && strings.Contains(address, "@") {
		return hidden
	}
	if origin := u.Scheme + "://" + u.Host; origin != address {
		return origin + "/" + hidden
	}
	return address
}

var afterHost = regexp.MustCompile(`([^:/][/?#]).+`)

func serversOnly(urls string) string {
	servers := strings.Split(urls, ",")
	for i, server := range servers {
		servers[i] = afterHost.ReplaceAllString(hideUser(server), "$1"+hidden)
	}
	return strings.Join(servers, ",")
}

func hideUser(text string) string { return userInURL.ReplaceAllString(text, "://"+hidden+"@") }

// withoutSecrets hides the options that the driver calls secret, in the URL's query too.
func (d Device) withoutSecrets() Device {
	address, query, hasQuery := strings.Cut(d.URL, "?")
	scheme, _, _ := strings.Cut(address, ":")
	protocol, _ := drivers.Lookup(scheme)
	inQuery, _ := url.ParseQuery(query) // Load has checked it.
	shown := map[string]string{}
	for _, option := range protocol.Options {
		if value, set := d.Options[option.Name]; set && (option.Secret || slices.Contains(d.fetched, option.Name)) {
			shown[option.Name] = hidden
		} else if set {
			shown[option.Name] = hideUser(value)
		}
		if inQuery.Has(option.Name) && (option.Secret || userInURL.MatchString(inQuery.Get(option.Name))) {
			inQuery.Set(option.Name, "hidden")
		}
	}
	if d.Options = shown; hasQuery {
		d.URL = address + "?" + inQuery.Encode()
	}
	return d
}

// IsSecret reports whether a dotted key, such as "alert.url" or "device.options.api_key", holds a secret.
func IsSecret(key string) bool {
	if name, isOption := strings.CutPrefix(key, "device.options."); isOption {
		return slices.ContainsFunc(drivers.All(), func(p devices.Protocol) bool {
			return slices.ContainsFunc(p.Options, func(o devices.Option) bool { return o.Secret && o.Name == name })
		})
	}
	return isSecretIn(reflect.TypeFor[Config](), key)
}

func isSecretIn(table reflect.Type, key string) bool {
	name, rest, _ := strings.Cut(key, ".")
	for _, f := range fieldsOf(table) {
		switch inner := table.FieldByIndex(f.index).Type; {
		case f.name != name:
		case f.shape == section:
			return isSecretIn(inner, rest)
		case f.shape == entries:
			return isSecretIn(inner.Elem(), rest)
		default:
			return f.shape == secret
		}
	}
	return false
}

// NeedRestart names the keys that differ between two configs and that a reload cannot apply.
func NeedRestart(running, next *Config) []string {
	return changedKeys(reflect.ValueOf(*running), reflect.ValueOf(*next), "")
}

func changedKeys(a, b reflect.Value, path string) []string {
	var keys []string
	for _, f := range fieldsOf(a.Type()) {
		was, is := a.FieldByIndex(f.index), b.FieldByIndex(f.index)
		switch {
		case f.live, f.shape == list && was.Len()+is.Len() == 0:
		case f.shape == section:
			keys = append(keys, changedKeys(was, is, f.name)...)
		case !reflect.DeepEqual(was.Interface(), is.Interface()):
			keys = append(keys, joinKey(path, f.name))
		}
	}
	return keys
}
