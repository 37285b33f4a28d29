package snmp

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/gosnmp/gosnmp"

	"siterelay/devices"
)

const (
	authProtocols = "MD5, SHA, SHA224, SHA256, SHA384 or SHA512"
	privProtocols = "DES, AES, AES192, AES256, AES192C or AES256C"
	// maxName is the longest community or context that gosnmp encodes correctly.
	maxName = 127
)

func options() []devices.Option {
	return []devices.Option{
		{Name: "version", Help: "1, 2c or 3; without it, 3 if there is a user, else 2c and then 1"},
		{Name: "community", Help: "read community for versions 1 and 2c", Default: "public", Secret: true},
		{Name: "user", Help: "version 3 user name"},
		{Name: "auth_password", Help: "version 3 authentication password", Secret: true},
		{Name: "auth_protocol", Help: authProtocols, Default: "SHA"},
		{Name: "priv_password", Help: "version 3 privacy password", Secret: true},
		{Name: "priv_protocol", Help: privProtocols, Default: "AES"},
		{Name: "context", Help: "version 3 context name, such as Jetdirect on HP printers"},
	}
}

func (d *driver) configure(options map[string]string) (err error) {
	for _, name := range []string{"community", "user", "context"} {
		if len(options[name]) > maxName {
			return fmt.Errorf("option %s is longer than %d bytes", name, maxName)
		}
	}
	version := strings.TrimPrefix(strings.ToLower(options["version"]), "v")
	if options["user"]+options["auth_password"]+options["priv_password"]+options["context"] != "" {
		// Falling back would send a community in the clear where someone asked for more.
		version = cmp.Or(version, "3")
		if version != "3" {
			return errors.New("options user, auth_password, priv_password and context need version 3")
		}
	}
	d.community = cmp.Or(options["community"], "public")
	switch version {
	case "":
		d.versions = []gosnmp.SnmpVersion{gosnmp.Version2c, gosnmp.Version1}
	case "1":
		d.versions = []gosnmp.SnmpVersion{gosnmp.Version1}
	case "2", "2c":
		d.versions = []gosnmp.SnmpVersion{gosnmp.Version2c}
	case "3":
		d.versions = []gosnmp.SnmpVersion{gosnmp.Version3}
		d.user, err = parseUser(options)
	default:
		err = errors.New("option version must be 1, 2c or 3")
	}
	return err
}

// user holds version 3 credentials. The passwords that are given set the security level.
type user struct {
	name, context              string
	authPassword, privPassword string
	auth                       gosnmp.SnmpV3AuthProtocol
	priv                       gosnmp.SnmpV3PrivProtocol
}

func parseUser(options map[string]string) (*user, error) {
	u := &user{
		name:         options["user"],
		context:      options["context"],
		authPassword: options["auth_password"],
		privPassword: options["priv_password"],
	}
	var knownAuth, knownPriv bool
	u.auth, knownAuth = findProtocol(cmp.Or(options["auth_protocol"], "SHA"),
		gosnmp.MD5, gosnmp.SHA, gosnmp.SHA224, gosnmp.SHA256, gosnmp.SHA384, gosnmp.SHA512)
	u.priv, knownPriv = findProtocol(cmp.Or(options["priv_protocol"], "AES"),
		gosnmp.DES, gosnmp.AES, gosnmp.AES192, gosnmp.AES256, gosnmp.AES192C, gosnmp.AES256C)
	switch {
	case u.name == "":
		return nil, errors.New("version 3 needs option user")
	case !knownAuth:
		return nil, errors.New("option auth_protocol must be " + authProtocols)
	case !knownPriv:
		return nil, errors.New("option priv_protocol must be " + privProtocols)
	case u.privPassword != "" && u.authPassword == "":
		return nil, errors.New("option priv_password needs auth_password")
	}
	return u, nil
}

// findProtocol also takes the spellings on printers' web pages, such as SHA-1 and AES-128.
func findProtocol[P fmt.Stringer](typed string, protocols ...P) (found P, ok bool) {
	name := strings.ToUpper(strings.ReplaceAll(typed, "-", ""))
	if name == "SHA1" || name == "AES128" {
		name = name[:3]
	}
	for _, protocol := range protocols {
		if protocol.String() == name {
			return protocol, true
		}
	}
	return found, false
}

func (u *user) apply(client *gosnmp.GoSNMP) {
	security := &gosnmp.UsmSecurityParameters{UserName: u.name, AuthenticationProtocol: gosnmp.NoAuth, PrivacyProtocol: gosnmp.NoPriv}
	if u.authPassword != "" {
		client.MsgFlags = gosnmp.AuthNoPriv
		security.AuthenticationProtocol = u.auth
		security.AuthenticationPassphrase = u.authPassword
	}
	if u.privPassword != "" {
		client.MsgFlags = gosnmp.AuthPriv
		security.PrivacyProtocol = u.priv
		security.PrivacyPassphrase = u.privPassword
	}
	client.SecurityModel = gosnmp.UserSecurityModel
	client.SecurityParameters = security
	client.ContextName = u.context
}
