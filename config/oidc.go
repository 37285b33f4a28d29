package config

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"siterelay/relay/oidc"
	"siterelay/relay/tokens"
)

const (
	maxGrants = 5000
	// maxGrantText is for a claim's name and for its value, which may be a directory's whole path to a group.
	maxGrantText = 1000
)

// OIDC lets people sign in with their company's provider. An empty Issuer means none.
type OIDC struct {
	Issuer   string `key:"issuer"`
	ClientID string `key:"client_id"`
	// ClientSecret is empty for a public client.
	ClientSecret Secret        `key:"client_secret"`
	Scopes       []string      `key:"scopes,commas"`
	Lifetime     time.Duration `key:"lifetime" default:"12h" min:"1s" max:"7d"`
	CAFile       string        `key:"ca_file,path"`
	// CA is what that file held when the config was loaded, in PEM.
	CA     string
	Grants []Grant `key:"grant"`
}

// Grant gives a role to those whose claim has a value.
type Grant struct {
	Claim string `key:"claim,required"`
	Value string `key:"value,required"`
	Role  string `key:"role,required" oneof:"viewer operator admin"`
	// Sites and Groups hold globs. Empty means all.
	Sites  []string `key:"sites,limit" format:"glob"`
	Groups []string `key:"groups,limit" format:"glob"`
}

func (g Grant) scope() tokens.Scope {
	return tokens.Scope{Role: tokens.Role(g.Role), Sites: g.Sites, Groups: g.Groups}
}

// ForSignIn gives the table as package oidc takes it.
func (o OIDC) ForSignIn() oidc.Options {
	options := oidc.Options{
		Issuer:       o.Issuer,
		ClientID:     o.ClientID,
		ClientSecret: string(o.ClientSecret),
		CA:           o.CA,
		Scopes:       strings.Fields(strings.Join(o.Scopes, " ")),
		Lifetime:     o.Lifetime,
	}
	for _, grant := range o.Grants {
		options.Grants = append(options.Grants, oidc.Grant{Claim: grant.Claim, Value: grant.Value, Scope: grant.scope()})
	}
	return options
}

func (l *loader) checkOIDC(o *OIDC) {
	if o.Issuer == "" {
		l.checkOIDCIsOff(o)
		return
	}
	at := l.setAt["oidc.issuer"]
	// A provider's console often shows this address in place of the issuer.
	o.Issuer = strings.TrimSuffix(o.Issuer, "/.well-known/openid-configuration")
	if err := checkIssuer(o.Issuer); err != nil {
		l.fail(at, "%v", err)
	}
	if o.ClientID == "" {
		l.fail(at, "needs oidc.client_id too")
	}
	o.CA = l.readCA(o.CAFile, l.setAt["oidc.ca_file"])
	switch {
	case len(o.Grants) == 0:
		l.warn(at, "there is no [[oidc.grant]], so nobody can sign in with it")
	case len(o.Grants) > maxGrants:
		l.fail(at, "has more than %d grants", maxGrants)
	default:
		l.checkGrants(o.Grants)
	}
}

func (l *loader) checkOIDCIsOff(o *OIDC) {
	if o.ClientID == "" && o.ClientSecret == "" && len(o.Grants) == 0 {
		return
	}
	keys := slices.Sorted(maps.Keys(l.setAt))
	if first := slices.IndexFunc(keys, func(key string) bool { return strings.HasPrefix(key, "oidc.") }); first >= 0 {
		l.warn(l.setAt[keys[first]], "there is no oidc.issuer, so company sign-in is off")
	}
}

func checkIssuer(issuer string) error {
	if strings.ContainsAny(issuer, "?#") {
		return errors.New(`must have no "?" or "#"`)
	}
	return oidc.CheckAddress(issuer)
}

func (l *loader) checkGrants(grants []Grant) {
	first := map[[2]string]position{}
	for i, grant := range grants {
		at := l.entryAt["oidc.grant"][i]
		if len(grant.Claim) > maxGrantText || len(grant.Value) > maxGrantText {
			l.fail(at, "a claim or value has at most %d bytes", maxGrantText)
		}
		// Empty items and a wrong role have been reported already.
		isBound := grant.Role != "" && (grant.Groups == nil || len(grant.Groups) > 0) && !slices.Contains(slices.Concat(grant.Sites, grant.Groups), "")
		if err := grant.scope().Check(); err != nil && isBound {
			l.fail(at, "%v", err)
		}
		if slices.Contains([]string{"name", "nickname", "given_name", "family_name", "preferred_username"}, grant.Claim) {
			l.warn(at.key("claim"), "at many providers people can change this themselves; use a group, a role, email or sub")
		}
		if strings.Contains(strings.TrimPrefix(grant.Value, "*@"), "*") {
			l.warn(at.key("value"), `is compared as it is written; the only pattern is "*@DOMAIN", for email`)
		}
		condition := [2]string{grant.Claim, grant.Value}
		if earlier, taken := first[condition]; taken {
			l.warn(at.key("value"), "is never used, since the grant at %s has the same claim and value", earlier)
			continue
		}
		first[condition] = at
	}
}
