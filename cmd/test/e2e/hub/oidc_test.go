//go:build unix

package hub_test

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"os"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
)

func TestS18ACompanySignInEndsAtSitesToo(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.Run()
	must(t, err)
	defer provider.Server.Close()
	config := fmt.Sprintf("[[oidc.grant]]\nclaim = 'groups'\nvalue = 'design'\nrole = 'operator'\nsites = 'north-*'\n[oidc]\nissuer = %q\nclient_id = %q\nclient_secret = %q\n",
		provider.Issuer(), provider.ClientID, provider.ClientSecret)
	server := startNATS(t, t.TempDir())
	hub, site := startHub(t, server.url, config), startSite(t, "north-1", server.url, `max_role = "operator"`)
	awaitEqual(t, hub, sites{"north-1": site})

	jar, err := cookiejar.New(nil)
	must(t, err)
	landed, err := (&http.Client{Jar: jar}).Get(hub.URL + "/v1/oidc/login")
	must(t, err)
	must(t, landed.Body.Close())
	var signedIn struct{ Token string }
	code := strings.TrimPrefix(landed.Request.URL.Fragment, "invite=")
	must(t, clientOf(t, hub, "none").Do(t.Context(), "POST", "/v1/signin", map[string]string{"invitation": code}, &signedIn))
	session := watch(t, clientOf(t, hub, signedIn.Token), "north-1")
	session.await("welcome to north-1, operator jane.doe@example.com (company)@hub")

	must(t, os.WriteFile(hub.Config, []byte(config+"lifetime = '1s'"), 0o600))
	hub.Run("reload")
	session.await("ended: the gateway closed the connection (revoked)")
}
