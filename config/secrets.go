package config

import (
	"net/url"
	"reflect"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/devices/drivers"
	"siterelay/relay/lazy"
)

// Secret is text that prints as a placeholder. Convert it to a string to use it.
type Secret string

const hidden = "(hidden)"

func (Secret) String() string { return hidden }

// MarshalText keeps the secret out of JSON and structured logs.
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }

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
		if f.name != name {
			continue
		}
		inner := table.FieldByIndex(f.index).Type
		switch f.shape {
		case shapeSection:
			return isSecretIn(inner, rest)
		case shapeEntries:
			return isSecretIn(inner.Elem(), rest)
		case shapeHeaders:
			return isSecretHeader(rest)
		default:
			return f.shape == shapeSecret
		}
	}
	return false
}

// originOnly hides all but the scheme and host: Slack and ntfy put their secret in the path.
func originOnly(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return hidden
	}
	// With a "/" in a password, the user and the password's start pass for host and port.
	if u.User == nil && u.Port() != "" && strings.Contains(address, "@") {
		return hidden
	}
	if origin := u.Scheme + "://" + u.Host; origin != address {
		return origin + "/" + hidden
	}
	return address
}

var afterHost = lazy.Regexp(`([^:/][/?#]).+`)

// serversOnly hides all but the scheme and host of each URL in a list with commas.
func serversOnly(urls string) string {
	servers := strings.Split(urls, ",")
	for i, server := range servers {
		servers[i] = afterHost.ReplaceAllString(hideUser(server), "$1"+hidden)
	}
	return strings.Join(servers, ",")
}

var userInURL = lazy.Regexp(`://.*@`)

func hideUser(text string) string { return userInURL.ReplaceAllString(text, "://"+hidden+"@") }

// withoutSecrets hides the options that the driver calls secret, in the URL's query too.
func (d Device) withoutSecrets() Device {
	address, query, hasQuery := strings.Cut(d.URL, "?")
	scheme, _, _ := strings.Cut(address, ":")
	protocol, _ := drivers.Lookup(scheme)
	shown := map[string]string{}
	for _, option := range protocol.Options {
		value, set := d.Options[option.Name]
		secret := option.Secret || slices.Contains(d.indirectOptions, option.Name)
		if set && secret {
			shown[option.Name] = hidden
		} else if set {
			shown[option.Name] = hideUser(value)
		}
	}
	d.Options = shown
	if hasQuery {
		d.URL = address + "?" + protocol.HideSecrets(query)
	}
	return d
}
