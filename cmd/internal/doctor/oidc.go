package doctor

import (
	"context"
	"strings"

	"siterelay/relay/escape"
	"siterelay/relay/oidc"
)

const companyCheck = "company sign-in"

func (c *checker) hasCompanySignIn() bool {
	return c.Config != nil && c.Config.OIDC.Issuer != "" && len(c.Config.OIDC.Grants) > 0
}

// checkCompanySignIn asks the provider only for what it publishes. It sends no secret.
func (c *checker) checkCompanySignIn(ctx context.Context) {
	if !c.hasCompanySignIn() {
		return
	}
	options := c.Config.OIDC.ForSignIn()
	if err := oidc.Check(ctx, options); err != nil {
		c.add(companyCheck, Failure, "Check issuer and ca_file in [oidc], and this machine's way out to the provider. Sign-in links work meanwhile.",
			"%s", escape.Line(err.Error()))
		return
	}
	base := c.Config.PublicURL
	switch {
	case base == "" && c.Config.TLS.PlainHTTP:
		c.add(companyCheck, Warning, "Set public_url to the address that people open.", "behind a proxy, the provider would be told to return to an http:// address")
	case base == "":
		base = "the address that people open, followed by "
	case strings.HasPrefix(base, "http:") && oidc.CheckAddress(base) != nil:
		c.add(companyCheck, Warning, "Give public_url an https:// address.", "most providers refuse to return to an http:// address")
	}
	c.pass(companyCheck, "%s answers; grants: %d; it must allow a return to %s", options.Issuer, len(options.Grants), base+oidc.CallbackPath)
}
