package config

import "strings"

// check finds the mistakes that take more than one key to see.
func (l *loader) check(c *Config) {
	l.checkKeyPair("tls", c.TLS.CertFile, c.TLS.KeyFile)
	l.checkKeyPair("uplink", c.Uplink.CertFile, c.Uplink.KeyFile)
	l.checkKeyPair("hub", c.Hub.CertFile, c.Hub.KeyFile)
	if c.TLS.PlainHTTP && c.TLS.CertFile != "" {
		l.fail(l.setAt["tls.plain_http"], "cannot be true while tls.cert_file is set")
	}
	l.checkMQTT(&c.MQTT)
	l.checkBackup(c.Backup)
	l.checkOIDC(&c.OIDC)
	l.checkDevices(c)
	l.checkDetailsSize(c.Devices)
	l.checkParents(c)
	l.checkNeedsSize(c)

	for i := range c.Alerts {
		l.checkAlert(&c.Alerts[i], l.entryAt["alert"][i])
	}
	for i, hook := range c.Webhooks {
		at := l.entryAt["webhook"][i]
		c.Webhooks[i].Remote = at.isRemote()
		c.Webhooks[i].CA = l.readCA(hook.CAFile, at.key("ca_file"))
		l.checkRemoteAddress(hook.URL, at.key("url"))
	}
	c.RemoteHeartbeat = l.setAt["heartbeat_url"].isRemote()
	l.checkRemoteAddress(c.HeartbeatURL, l.setAt["heartbeat_url"])
	for i, t := range c.Tokens {
		c.Tokens[i].File = l.entryAt["token"][i].doc.path
		if t.Devices != "" && (t.Role == "viewer" || t.Role == "operator") {
			l.fail(l.entryAt["token"][i].key("devices"), "limits what a token may report, and only the device and admin roles report")
		}
	}
	checkUnique(l, c.Alerts, "alert", "name", func(a Alert) string { return strings.ToLower(a.Name) })
	checkUnique(l, c.Webhooks, "webhook", "name", func(w Webhook) string { return w.Name })
	checkUnique(l, c.Webhooks, "webhook", "url", func(w Webhook) string { return string(w.URL) })
	checkUnique(l, c.Tokens, "token", "name", func(t Token) string { return t.Name })
	checkUnique(l, c.Tokens, "token", "hash", func(t Token) string { return t.Hash })
	checkUnique(l, c.Groups, "group", "name", func(g Group) string { return strings.ToLower(g.Name) })
}

func (l *loader) checkKeyPair(table, certFile, keyFile string) {
	if certFile != "" && keyFile == "" {
		l.fail(l.setAt[table+".cert_file"], "needs %s.key_file too", table)
	} else if certFile == "" && keyFile != "" {
		l.fail(l.setAt[table+".key_file"], "needs %s.cert_file too", table)
	}
}

// checkUnique reports each entry that repeats the key of an earlier one.
func checkUnique[T any](l *loader, items []T, table, key string, valueOf func(T) string) {
	first := map[string]position{}
	for i, item := range items {
		value := valueOf(item)
		at := l.entryAt[table][i].key(key)
		earlier, taken := first[value]
		switch {
		case value == "":
		case !taken:
			first[value] = at
		case key == "id" || key == "name":
			l.fail(at, "duplicate: the %s at %s has the %s %q", table, earlier, key, value)
		default: // The value may be a secret.
			l.fail(at, "duplicate: the %s at %s has the same %s", table, earlier, key)
		}
	}
}
