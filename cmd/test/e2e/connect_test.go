//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/debugger"

	"siterelay/cmd/test/rig"
)

func TestWebSocketServesAMachineWithNoNetwork(t *testing.T) {
	t.Parallel()
	if !rig.LoopbackOnly(t) {
		return
	}
	s := shop{browser: chromium.Profile(t), Gateway: rig.Start(t, rig.Setup{})}
	page := s.signIn("ana", "/")
	page.See(".transport", "WebSocket")
	s.Set("a", "offline", "paper_out")
	page.See(row("a"), "Out of paper")
}

func TestAPageOnTheWebSocketMovesToWebRTCWithoutAGap(t *testing.T) {
	s := openShop(t, "")
	// Until it is opened, this firewall leaves WebRTC no address to try.
	page := s.signIn("ana", "/", `
		const { setRemoteDescription } = RTCPeerConnection.prototype;
		RTCPeerConnection.prototype.setRemoteDescription = function ({ type, sdp }) {
			return setRemoteDescription.call(this, { type, sdp: globalThis.opened ? sdp : sdp.replace(/a=candidate.*\r\n/g, '') });
		};`)
	page.See(".transport", "WebSocket")
	page.Run(`
		globalThis.opened = true;
		dispatchEvent(new Event('online'));
		globalThis.statuses = new Set();
		new MutationObserver(() => statuses.add(document.body.dataset.status)).observe(document.body, { attributes: true });`)
	page.See(".transport", "WebRTC")
	s.Set("a", "offline", "paper_out")
	page.See(row("a"), "Out of paper")
	page.Expect(`!statuses.has('stale')`)
	rig.Await(t, "the socket to close", func() error { return rig.Unless(s.Metric("clients") == 1, "") })
}

func TestPlainHTTPOnTheLAN(t *testing.T) {
	t.Parallel()
	s := shop{browser: chromium.Profile(t), Gateway: rig.Start(t, rig.Setup{Host: rig.LAN, Config: "tls.plain_http = true"})}
	s.Set("a", "offline", "paper_out")
	page := s.signIn("ana", "/")
	page.Expect(`!isSecureContext`)
	page.See(".transport", "WebRTC")
	page.Click(row("a") + " .ack")
	page.See(row("a"), "You are on it")
	goTo(page, s.URL+"/wall")
	page.See(".wake-lock", "needs HTTPS")
}

func TestFirefoxConnectsOverWebRTC(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, rig.Setup{})
	g.Set("a", "offline", "paper_out")
	page := rig.Firefox(t, g.URL+"/#token="+g.Token("ana", "operator"))
	page.Wait(live + ` && document.querySelector('.transport').innerText === 'WebRTC'`)
	g.Report(fleet(50, "degraded", "paper_low")...)
	page.Wait(`document.querySelector('.headline').innerText === '51 devices need attention'`)
}

func TestS12APausedPageIsCutOffAndConverges(t *testing.T) {
	s := openShop(t, `status.stall_timeout = "2s"`)
	paused, other := s.signIn("ana", "/"), s.signIn("bo", "/")
	rig.Call(paused, debugger.Enable, debugger.EnableParams{})
	rig.Call(paused, debugger.Pause, cdp.Empty{})
	change := 0
	rig.Await(t, "the cut", func() error {
		change++
		s.Report(rig.Report{Device: "a", State: "degraded", Reasons: []string{fmt.Sprint("change_", change)}})
		return rig.Unless(s.Metric(`disconnects_total{reason="slow_consumer"}`) > 0, "")
	})
	s.Set("a", "offline", "cover_open")
	other.See(row("a"), "Cover open")

	rig.Call(paused, debugger.Resume, debugger.ResumeParams{})
	paused.See(row("a"), "Cover open")
	paused.Wait(live)
}

func TestAPageThatDoesNotPaintStillAppliesAndAcknowledges(t *testing.T) {
	s := openShop(t, "")
	page := s.signIn("ana", "/", tap)
	page.Run(`await new Promise(requestAnimationFrame); globalThis.requestAnimationFrame = () => 0`)
	s.Set("a", "offline")
	page.Wait(`tap.sent.some(({ type, seq }) => type === 'ack' && seq === 4) && document.title.includes('1 device needs attention')`)
}

func TestD8AFrozenGatewayNeverLooksLive(t *testing.T) {
	s := openShop(t, "")
	token := s.Token("ana", "viewer")
	page, wall := s.open("/", token), s.open("/wall", token)
	colour := `getComputedStyle($('.row .icon')).color`
	green := rig.Eval[string](page, colour)

	s.Freeze()
	page.See(".banner", "Not live")
	page.Expect(`text('.headline').startsWith('Last known') && document.title.startsWith('Not live') && text('.status') === 'Not live'`)
	page.Expect(fmt.Sprintf("%s !== %q", colour, green))
	wall.See(".warning", "Not live")
	wall.Expect(`[[1, 1], [innerWidth - 1, innerHeight - 1]].every(([x, y]) => document.elementFromPoint(x, y).closest('.warning'))`)

	s.Signal(syscall.SIGCONT)
	page.Wait(live + ` && text('.banner') === ''`)
	wall.Wait(live + ` && text('.warning') === ''`)
	// The browser would give up too, but much later.
	openDiagnostics(page)
	page.See(".log", "gone quiet")
}

func TestD8GatewayTroubleAndUpgradesAreOneBanner(t *testing.T) {
	s := openShop(t, "")
	page := s.signIn("ana", "/", tap)
	notices := func(list string) {
		page.Run(`tap.incoming = (m, deliver) => deliver({ ...m, build: 'next', notices: [` + list + `] })`)
	}
	notices(`{ code: 'clock', message: 'the clock is wrong' }, { code: 'reload', message: 'the config was refused' }`)
	page.See(".banner", "The clock is wrong. The config was refused.")
	page.Expect(live)
	notices(`{ code: 'disk', message: 'the disk is full', stale: true }`)
	page.See(".banner", "Not live. The disk is full.")
	page.Expect(`text('.headline').startsWith('Last known') && text('.reload') === ''`)

	notices(``)
	s.Stop(syscall.SIGTERM)
	s.Serve()
	page.See(".banner", "upgraded")
	page.Click(".reload")
	page.Wait(live + ` && text('.banner') === ''`)
}

// The page under test is the manual's example, served by a stand-in for the embedder's backend.
func TestTheEmbeddingExampleWorksFromAnotherOrigin(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../../packaging/docs/embedding.md")
	if err != nil {
		t.Fatal(err)
	}
	example := string(regexp.MustCompile("(?s)```html\n(.*?)```").FindSubmatch(manual)[1])
	if lines := strings.Count(example, "\n"); lines > 20 {
		t.Errorf("the example has %d lines", lines)
	}

	routes := http.NewServeMux()
	backend := httptest.NewServer(routes)
	stranger := httptest.NewServer(routes)
	g := rig.Start(t, rig.Setup{Config: fmt.Sprintf("allowed_origins = [%q]", backend.URL)})
	t.Cleanup(backend.Close)
	t.Cleanup(stranger.Close)
	routes.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.ReplaceAll(example, "https://gateway.example:7480", g.URL))
	})
	var requests, failuresLeft atomic.Int64
	routes.HandleFunc("/status-token", func(w http.ResponseWriter, _ *http.Request) {
		defer requests.Add(1)
		if failuresLeft.Add(-1) >= 0 {
			http.Error(w, `{"error":"down"}`, http.StatusBadGateway)
			return
		}
		fmt.Fprint(w, g.Request("/v1/tokens", map[string]any{"name": "till-page", "role": "viewer", "expires_in": 4}))
	})

	g.Set("till-1", "online")
	// Started last and so closed first: a page asks for tokens for as long as it is open.
	browser := chromium.Profile(t)
	page := browser.Open(backend.URL)
	page.See("#devices", "till-1: online")
	awaitTokenRequests := func(more int64) {
		wanted := requests.Load() + more
		rig.Await(t, "the page to ask for tokens", func() error { return rig.Unless(requests.Load() >= wanted, "") })
	}
	page.Run(`globalThis.shown = []; new MutationObserver(() => shown.push($('#status').textContent)).observe($('#status'), { childList: true })`)
	awaitTokenRequests(1)
	g.Set("till-1", "offline", "paper_out")
	page.See("#devices", "till-1: offline paper_out")
	page.Expect(`shown.length === 0 && text('#status') === 'live over webrtc'`)

	failuresLeft.Store(2)
	awaitTokenRequests(3)
	g.Set("till-1", "online")
	page.See("#devices", "till-1: online")
	page.Expect(`!shown.some((status) => /refused|revoked/.test(status))`)

	refused := browser.Open(stranger.URL)
	refused.See("#status", `Add "`+stranger.URL+`" to its allowed_origins`)
	refused.Expect(`$('#devices').children.length === 0`)
}
