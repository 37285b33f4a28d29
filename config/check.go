package config

import (
	"cmp"
	"fmt"
	"strings"
)

// check finds the mistakes that lie between keys, and fills in the defaults that depend on others.
func (l *loader) check(c *Config) {
	c.Site = cmp.Or(c.Site, siteFromHost())
	l.together("tls", c.TLS.CertFile, c.TLS.KeyFile)
	l.together("uplink", c.Uplink.CertFile, c.Uplink.KeyFile)
	l.together("hub", c.Hub.CertFile, c.Hub.KeyFile)
	if c.TLS.PlainHTTP && c.TLS.CertFile != "" {
		l.fail(l.setAt["tls.plain_http"], "cannot be true while tls.cert_file is set")
	}
	l.checkDevices(c)
	l.checkParents(c.Devices)

	for i := range c.Alerts {
		l.checkAlert(&c.Alerts[i], l.entries["alert"][i])
	}
	for i, t := range c.Tokens {
		if t.Devices != "" && (t.Role == "viewer" || t.Role == "operator") {
			l.fail(l.entries["token"][i].key("devices"), "limits what a token may report, and only the device and admin roles report")
		}
	}
	unique(l, c.Alerts, "alert", "name", func(a Alert) string { return strings.ToLower(a.Name) })
	unique(l, c.Webhooks, "webhook", "name", func(w Webhook) string { return w.Name })
	unique(l, c.Webhooks, "webhook", "url", func(w Webhook) string { return string(w.URL) })
	unique(l, c.Tokens, "token", "name", func(t Token) string { return t.Name })
	unique(l, c.Tokens, "token", "hash", func(t Token) string { return t.Hash })
	unique(l, c.Groups, "group", "name", func(g Group) string { return strings.ToLower(g.Name) })

	for i := range c.Groups {
		c.Groups[i].Hours.inherit(c.Hours)
		if c.Hours.groups == nil {
			c.Hours.groups = map[string]*Hours{}
		}
		c.Hours.groups[strings.ToLower(c.Groups[i].Name)] = &c.Groups[i].Hours
	}
}

func (l *loader) together(table, certFile, keyFile string) {
	if certFile != "" && keyFile == "" {
		l.fail(l.setAt[table+".cert_file"], "needs %s.key_file too", table)
	} else if certFile == "" && keyFile != "" {
		l.fail(l.setAt[table+".key_file"], "needs %s.cert_file too", table)
	}
}

// unique reports each entry that repeats the key of an earlier one.
func unique[T any](l *loader, items []T, table, key string, valueOf func(T) string) {
	first := map[string]place{}
	for i, item := range items {
		value, at := valueOf(item), l.entries[table][i].key(key)
		if earlier, taken := first[value]; !taken {
			first[value] = at
		} else if value != "" {
			which := "the same " + key
			if key == "id" || key == "name" {
				which = fmt.Sprintf("the %s %q", key, value)
			}
			l.fail(at, "duplicate: the %s at %s has %s", table, earlier, which)
		}
	}
}

func (l *loader) checkAlert(a *Alert, at place) {
	a.Name = cmp.Or(a.Name, a.Type)
	if len(a.States) == 0 {
		l.fail(at.key("states"), "must name a state")
	}
	if a.Type == "" {
		return
	}
	if a.Type != "ntfy" && a.Token != "" {
		l.fail(at.key("token"), `is only for type = "ntfy"`)
	}
	if a.Password != "" && a.User == "" {
		l.fail(at.key("user"), "is required with a password")
	}
	for _, key := range []struct {
		name string
		set  bool
	}{{"from", a.From != ""}, {"to", len(a.To) > 0}} {
		if a.Type == "email" && !key.set {
			l.fail(at.key(key.name), "is required for e-mail")
		} else if a.Type != "email" && key.set {
			l.fail(at.key(key.name), `is only for type = "email"`)
		}
	}
	web := parseURL(string(a.URL), "http", "https")
	switch server := parseURL(string(a.URL), "smtp", "smtps", "smtp+plain"); {
	case a.Type == "email" && (server == nil || server.User != nil):
		l.fail(at.key("url"), "must be smtp://HOST[:587], smtps://HOST[:465] or smtp+plain://HOST[:25]; user and password are keys of their own")
	case a.Type != "email" && web == nil:
		l.fail(at.key("url"), "must be a URL that starts with http:// or https://")
	case a.Type == "ntfy" && strings.Trim(web.Path, "/") == "":
		l.fail(at.key("url"), `must end with the topic, as in "https://ntfy.example/TOPIC"`)
	}
}
