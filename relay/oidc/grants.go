package oidc

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"siterelay/relay/tokens"
)

// Grant gives a scope to those whose claim has a value.
type Grant struct {
	Claim, Value string
	tokens.Scope
}

// fits compares exactly. Only an address may be in any letter case, or be "*@DOMAIN".
func (g Grant) fits(values []string) bool {
	if !isEmailClaim(g.Claim) {
		return slices.Contains(values, g.Value)
	}
	wanted := lowerASCII(g.Value)
	domain, isAnyone := strings.CutPrefix(wanted, "*@")
	return slices.ContainsFunc(values, func(email string) bool {
		return email == wanted || (isAnyone && strings.HasSuffix(email, "@"+domain))
	})
}

func claimsNamedBy(grants []Grant) []string {
	names := map[string]bool{}
	for _, grant := range grants {
		names[grant.Claim] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// firstFit passes over a grant whose claim is not known only if that gives nothing that the grant would have withheld.
func firstFit(grants []Grant, claims map[string][]string) (Grant, bool) {
	at := slices.IndexFunc(grants, func(g Grant) bool { return g.fits(claims[g.Claim]) })
	if at < 0 {
		return Grant{}, false
	}
	for _, earlier := range grants[:at] {
		if _, known := claims[earlier.Claim]; !known && !earlier.Covers(grants[at].Scope) {
			return Grant{}, false
		}
	}
	return grants[at], true
}

// rule is a tokens.CompanyRule.
func (o Options) rule(who tokens.Company) (tokens.Scope, time.Time, bool) {
	grant, fits := firstFit(o.Grants, who.Claims)
	isForHere := o.Site == "" || grant.MaySee(o.Site)
	return grant.Scope, who.At.Add(o.Lifetime), fits && isForHere && o.Issuer != "" && who.Provider == o.id()
}

// Refusal is the error for a person whom the provider knows, and no grant admits.
type Refusal struct {
	Name, Subject string
	// Reason tells the admin what the provider sent.
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

func (o Options) refusal(person identity, claims map[string][]string) *Refusal {
	refusal := &Refusal{Name: fmt.Sprintf("%.100s", person.name().Text), Subject: person.subject}
	if grant, fits := firstFit(o.Grants, claims); fits {
		refusal.Reason = fmt.Sprintf("the first grant that fits, %s = %q, is not for this site", grant.Claim, grant.Value)
		return refusal
	}
	parts := []string{"no grant fits"}
	for _, claim := range claimsNamedBy(o.Grants) {
		parts = append(parts, person.describe(claim, claims[claim]))
	}
	sent := slices.AppendSeq(slices.Collect(maps.Keys(person.idToken)), maps.Keys(person.userInfo))
	slices.Sort(sent)
	parts = append(parts, "the claims sent are "+firstOf(slices.Compact(sent)))
	refusal.Reason = strings.Join(parts, "; ")
	return refusal
}

func (i identity) describe(claim string, values []string) string {
	switch {
	case len(values) > 0:
		return claim + " is " + firstOf(values)
	case i.isLeftOut(claim):
		return claim + " was left out, as for someone in too many groups (overage), so use app roles or send only the groups assigned to the application"
	case i.idToken.find(claim) == nil && i.userInfo.find(claim) == nil:
		return claim + " was not sent, so check oidc.scopes and the client's settings at the provider"
	case isEmailClaim(claim):
		return claim + " is not verified"
	}
	return claim + " is empty, or an address that is not verified"
}

// firstOf keeps a line of the log short.
func firstOf(texts []string) string {
	const most = 30
	text := fmt.Sprintf("%.80q", texts[:min(len(texts), most)])
	if len(texts) > most {
		text += fmt.Sprintf(" and %d more", len(texts)-most)
	}
	return text
}
