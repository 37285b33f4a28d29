//go:build unix

package app

import (
	"encoding/json"
	"strings"
)

// callSiteConfigRoutes is for a hub whose site "shop" has opted in.
func (d *checkedApp) callSiteConfigRoutes() {
	const file = "/v1/configs/{name}"
	put := func(status int, request SiteConfigRequest) string {
		request.Sites = []string{"sh*"}
		body, err := json.Marshal(request)
		d.must(err)
		return d.call(status, "PUT "+file, string(body))
	}
	expect := func(reply, part string) {
		d.t.Helper()
		if !strings.Contains(reply, part) {
			d.t.Errorf("got %s, want %s in it", reply, part)
		}
	}
	device := "[[device]]\nid = 'scale'\nurl = 'push:'\n"
	d.call(404, "GET "+file, "")
	d.call(400, "PUT "+file, `{"text":"","sites":["*"],"trial":"1"}`)
	expect(put(422, SiteConfigRequest{Text: new("\n[uplink]\nmax_role = 'admin'")}), "desk:3: uplink.max_role")
	put(413, SiteConfigRequest{Text: new(strings.Repeat("#", 1<<20+1))})

	fromWindows := "\ufeff" + strings.ReplaceAll(device, "\n", "\r\n")
	expect(put(200, SiteConfigRequest{Text: &fromWindows, First: "1"}), `"text":"[[device]]\nid`)
	d.await("GET /v1/devices", "shop:scale")
	d.call(200, "POST "+file+"/promote", "")
	d.call(409, "POST "+file+"/promote", "")
	put(412, SiteConfigRequest{Revision: "earlier"})

	withSecret := device + "[[alert]]\nname = 'chat'\ntype = 'slack'\nurl = 'http://127.0.0.1:1/s3cret'\n"
	expect(put(200, SiteConfigRequest{Text: &withSecret, First: "shop"}), `"text":null`)
	d.await("GET /v1/configs", `"applied":1`)
	if replies := d.call(200, "GET "+file, "") + d.call(200, "GET /v1/history", ""); strings.Contains(replies, "s3cret") {
		d.t.Errorf("a secret is in %s", replies)
	}
	expect(d.call(200, "POST "+file+"/cancel", ""), `"text":"[[device]]`)
	d.call(200, "DELETE "+file, "")
	d.await("GET /v1/history", "device.removed")
	d.await("GET /v1/sites", `"config":{"state":"applied","error":""}`)
	d.call(404, "DELETE "+file, "")
}
