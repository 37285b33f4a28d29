//go:build unix

package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
)

func TestACompanySignInReturnsToItsViewAndSaysWhenItHasEnded(t *testing.T) {
	s := openShop(t, "")
	provider, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	defer provider.Server.Close()
	admitFor := func(lifetime string) {
		const config = "[oidc]\nissuer = %q\nclient_id = %q\nclient_secret = %q\nlifetime = %q\n[[oidc.grant]]\nclaim = 'groups'\nvalue = 'design'\nrole = 'operator'"
		if err := os.WriteFile(s.Config, fmt.Appendf(nil, config, provider.Issuer(), provider.ClientID, provider.ClientSecret, lifetime), 0o600); err != nil {
			t.Fatal(err)
		}
		s.Run("reload")
	}
	page := s.browser.Open(s.URL+"/?device=b", axeCore(t))
	page.Wait(`performance.getEntriesByName(location.origin + '/v1/oidc').length === 1`)
	page.See(".signin", "Sign-in link or token")
	page.Expect(`!$('.company')`)

	admitFor("1h")
	reload(page)
	page.Click(".company")
	page.See(".actor", "jane.doe@example.com (company)")
	page.Expect(`location.search === '?device=b' && location.hash === ''`)

	admitFor("1s")
	page.See(".company-ended", "Your company sign-in has ended")
	page.Expect(signedOut)
	audit(t, page, "an ended company sign-in")
}
