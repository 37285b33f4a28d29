package config

import (
	"cmp"
	"crypto/tls"
	"errors"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"siterelay/config/internal/files"
)

// maxMQTTLogin is the most bytes that MQTT carries in a user name or a password.
const maxMQTTLogin = 65535

// MQTT keeps the state of every device on a broker. An empty URL means none.
type MQTT struct {
	// URL is "mqtt://HOST:PORT" or "mqtts://HOST:PORT". Load moves a user and a password from it to their own fields.
	URL      Secret `key:"url" format:"mqtt_url"`
	User     string `key:"user"`
	Password Secret `key:"password"`
	// ClientID is empty for one that is made of the site's name.
	ClientID string `key:"client_id" format:"label"`

	CAFile   string `key:"ca_file,path"`
	CertFile string `key:"cert_file,path"`
	KeyFile  string `key:"key_file,path"`
	// CA, Cert and Key are what those files held when the config was loaded, in PEM. Cert's file may hold the key too.
	CA        string
	Cert, Key Secret

	HomeAssistant   bool   `key:"home_assistant" default:"false"`
	DiscoveryPrefix string `key:"discovery_prefix" default:"homeassistant" format:"mqtt_topic"`
}

// Broker gives HOST:PORT, which is empty if there is no URL.
func (m MQTT) Broker() (address string, usesTLS bool) {
	scheme, address, _ := strings.Cut(string(m.URL), "://")
	return address, scheme == "mqtts"
}

// checkMQTTURL also takes the schemes that other MQTT clients use. The spelling that it gives has a port.
func checkMQTTURL(text string) (string, error) {
	u := parseURL(strings.TrimSpace(text), "mqtt", "tcp", "mqtts", "ssl", "tls")
	if u == nil {
		return "", errors.New(`must be a URL such as "mqtt://HOST:1883", or "mqtts://HOST:8883" for TLS`)
	}
	if strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return "", errors.New("must end after the host and port; the topics are fixed, and a password goes in mqtt.password")
	}
	scheme, port := "mqtts", "8883"
	if u.Scheme == "mqtt" || u.Scheme == "tcp" {
		scheme, port = "mqtt", "1883"
	}
	tidy := url.URL{Scheme: scheme, User: u.User, Host: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))}
	return tidy.String(), nil
}

func checkMQTTTopic(text string) (string, error) {
	text = strings.TrimRight(strings.TrimSpace(text), "/")
	if text == "" || !validLabel(text) || strings.ContainsAny(text, "+#") || strings.HasPrefix(text, "$") {
		return "", errors.New(`must be the start of a topic, such as "homeassistant", with no "+", "#" or leading "$"`)
	}
	return text, nil
}

// checkMQTT also reads the table's files, so that a reload takes a renewed certificate.
func (l *loader) checkMQTT(m *MQTT) {
	l.checkKeyPair("mqtt", m.CertFile, m.KeyFile)
	if m.URL == "" {
		return
	}
	l.moveMQTTLogin(m)
	for key, value := range map[string]string{"user": m.User, "password": string(m.Password)} {
		if len(value) > maxMQTTLogin {
			l.fail(cmp.Or(l.setAt["mqtt."+key], l.setAt["mqtt.url"]), "the %s is longer than %d bytes", key, maxMQTTLogin)
		}
	}
	if _, usesTLS := m.Broker(); !usesTLS && (m.CAFile != "" || m.CertFile != "") {
		l.fail(l.setAt["mqtt.url"], "must start with mqtts://, or ca_file and cert_file would do nothing")
	}
	m.CA = l.readCA(m.CAFile, l.setAt["mqtt.ca_file"])
	if m.CertFile != "" && m.KeyFile != "" {
		l.readMQTTKeyPair(m)
	}
}

func (l *loader) moveMQTTLogin(m *MQTT) {
	u, _ := url.Parse(string(m.URL)) // checkMQTTURL wrote it.
	password, hasPassword := u.User.Password()
	if (u.User.Username() != "" && m.User != "") || (hasPassword && m.Password != "") {
		l.fail(l.setAt["mqtt.url"], "holds a user or a password that mqtt.user or mqtt.password sets too; keep one of them")
	}
	m.User = cmp.Or(m.User, u.User.Username())
	m.Password = cmp.Or(m.Password, Secret(password))
	m.URL = Secret(u.Scheme + "://" + u.Host)
}

func (l *loader) readMQTTKeyPair(m *MQTT) {
	cert, err := files.ReadText(m.CertFile, maxSecretBytes)
	if err != nil {
		l.fail(l.setAt["mqtt.cert_file"], "%v", err)
		return
	}
	key, err := files.ReadText(m.KeyFile, maxSecretBytes)
	if err != nil {
		l.fail(l.setAt["mqtt.key_file"], "%v", err)
		return
	}
	if _, err := tls.X509KeyPair(cert, key); err != nil {
		l.fail(l.setAt["mqtt.cert_file"], "must be a certificate in PEM, and mqtt.key_file its key with no passphrase: %v", err)
	}
	m.Cert = Secret(cert)
	m.Key = Secret(key)
}

// warnOfUnusedMQTT finds keys that are set, and that nothing will read.
func (l *loader) warnOfUnusedMQTT(c *Config) {
	unset := Default().MQTT
	switch {
	case c.MQTT == unset:
	case c.MQTT.URL == "":
		keys := slices.Sorted(maps.Keys(l.setAt))
		first := slices.IndexFunc(keys, func(key string) bool { return strings.HasPrefix(key, "mqtt.") })
		l.warn(l.setAt[keys[first]], "there is no mqtt.url, so nothing is published")
	case c.IsHub():
		l.warn(l.setAt["mqtt.url"], "a hub refuses to start with it; set it in each site's config")
	case !c.MQTT.HomeAssistant && c.MQTT.DiscoveryPrefix != unset.DiscoveryPrefix:
		l.warn(l.setAt["mqtt.discovery_prefix"], "is not used without home_assistant = true")
	}
}
