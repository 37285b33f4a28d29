package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"siterelay/cmd/test/rig"
)

func TestAFilteredWallDoesNotSayThatThereAreNoDevices(t *testing.T) {
	s := openShop(t, "")
	s.open("/wall?state=offline", s.Admin).See(".headline", "No device matches")
}

func TestAPageThatLosesAFileWhileLoadingStartsAgain(t *testing.T) {
	s := openShop(t, "")
	gateway, err := url.Parse(s.URL)
	if err != nil {
		t.Fatal(err)
	}
	for path, file := range map[string]string{"/wall": "/logic/words.js", "/": "/style/base.css"} {
		var lost atomic.Bool
		flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == file && !lost.Swap(true) {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			httputil.NewSingleHostReverseProxy(gateway).ServeHTTP(w, r)
		}))
		t.Cleanup(flaky.Close)
		s.browser.Open(flaky.URL + path + "#token=" + s.Admin).Wait(live + ` && performance.getEntriesByType('navigation')[0].type === 'reload'`)
	}
}

func TestTheWallCutsNoNameOrProblemShort(t *testing.T) {
	s := openShop(t, "")
	s.Report(fleet(11, "degraded", "paper_low")...)
	s.Report(rig.Report{Device: "a", Name: "Fishmonger’s card terminal 2", State: "offline", Reasons: []string{"host_unreachable"}})
	wall := s.open("/wall", s.Admin)
	wall.See(".card", "Fishmonger")
	for _, size := range [][2]int64{{1920, 1080}, {800, 480}, {1080, 1920}} {
		wall.Do(chromedp.EmulateViewport(size[0], size[1]))
		// A glyph may stand a little outside its line; a hidden line is far more.
		wall.Expect(`$$('.card h2, .card .what').every((e) => e.scrollWidth <= e.clientWidth && e.scrollHeight < e.clientHeight * 1.2)`)
		wall.Expect(`$$('.card').every((e) => e.scrollHeight <= e.clientHeight + 1)`)
	}
}
