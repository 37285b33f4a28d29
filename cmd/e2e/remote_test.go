package e2e

import (
	"syscall"
	"testing"

	"siterelay/cmd/internal/rig"
)

// loseSite waits until the pages have seen their site go, and starts their films afresh.
func loseSite(pages ...*rig.Page) {
	for _, page := range pages {
		page.Wait(`!(` + live + `)`)
		page.Run(`film.splice(0, film.findIndex(({ live }) => !live))`)
	}
}

func rewind(pages ...*rig.Page) {
	for _, page := range pages {
		page.Run(`film.length = 0`)
	}
}

func TestD9AFaultThatTheHubNeverHeardOfStaysWhenTheSiteIsLost(t *testing.T) {
	c := openChain(t, "20s")
	line, cut := c.throughLine()
	site := line.addSite("south", "")
	page, wall := c.open("/?site=south&device=d1", c.Admin, film), c.open("/wall?site=south", c.Admin, film, noPath, tones)
	page.Wait(direct)
	wall.Wait(`peers.at(-1)?.sctp?.state === 'connected'`)

	cut()
	site.Set("d1", "offline", "paper_out")
	page.See("#timeline", "Out of paper")
	wall.See(".card", "Out of paper")
	wall.Click("#chime")
	wall.Wait(`tones > 0`)
	rewind(page, wall)
	site.Stop(syscall.SIGTERM)
	loseSite(page, wall)
	wall.Run(`tones = 0`)
	page.See("#banner", "Site not reachable")
	wall.See("#warning", "Site not reachable")
	wall.Wait(`tones > 0`)
	page.See(row("d1"), "Last known: out of paper")
	page.See("#timeline", "Out of paper")
	for _, p := range []*rig.Page{page, wall} {
		p.Expect(`film.every(({ live, headline }) => !live && headline.includes('1 device needs attention'))`)
	}
}

func TestD9TheHubsCopyOfADeadSiteIsNeverLive(t *testing.T) {
	c := openChain(t, "1h")
	site := c.addSite("south", "")
	page := c.open("/?site=south", c.Admin, film)
	page.Wait(direct)
	rewind(page)
	site.Stop(syscall.SIGTERM)
	loseSite(page)
	page.See("#banner", "The site does not answer")
	// The hub still calls the site online, but cannot pass it an offer.
	c.browser.Open(c.URL+"/wall?site=south#token="+c.Admin).See("#warning", "The site does not answer")
	page.Expect(`film.every(({ live }) => !live) && text('#headline') === 'Last known: All 3 devices are online'`)

	site.Serve()
	page.Wait(direct)
}

func TestD9WithoutTheHubThePageKeepsItsStateAndNamesTheHub(t *testing.T) {
	c := openChain(t, "15s")
	site := c.addSite("south", operable)
	sites, page := c.open("/", c.Admin), c.open("/?site=south&device=d1", c.Admin, noPath)
	page.Wait(direct)

	c.Stop(syscall.SIGKILL)
	sites.See("#banner", "The hub cannot be reached")
	page.See("#banner", "The hub cannot be reached")
	site.Set("d1", "offline", "paper_out")
	page.Click("#note-text")
	page.Type("Rolls ordered")
	page.Click("#note-save")
	page.See("#timeline", "Rolls ordered")

	// The gateway would do this once the hub has not renewed the session for 30 s.
	page.Run(`peers.at(-1).close()`)
	page.See("#banner", "Not live. The hub cannot be reached.")
	page.Expect(note + ` === 'Rolls ordered' && text('#timeline').includes('Rolls ordered') && !text('#top').includes('gateway')`)
	page.See(row("d1"), "Out of paper")

	c.Serve()
	page.Wait(direct)
}

func TestD9APageThatLosesItsPathGoesOnWithTheHubsCopyOnceTheSiteIsHeard(t *testing.T) {
	c := openChain(t, "15s")
	c.addSite("north", "")
	south := c.addSite("south", "")
	idle, busy := c.open("/?site=north", c.Admin, noPath), c.open("/?site=south", c.Admin, noPath)
	for _, page := range []*rig.Page{idle, busy} {
		page.Wait(direct)
		page.Run(`globalThis.blocked = true; peers.at(-1).close()`)
		page.Wait(`!(` + live + `)`)
	}
	south.Set("d1", "offline", "paper_out")
	busy.See(row("d1"), "Out of paper")
	for _, page := range []*rig.Page{idle, busy} {
		page.Wait(live + ` && text('#path').includes('read-only copy')`)
	}
}

func TestTheHubsCopyOfASiteWithNoRoomForThePageStaysLive(t *testing.T) {
	c := openChain(t, "1h")
	site := c.addSite("south", "[limits]\npeers = 1")
	site.open("/", site.Admin)
	page := c.browser.Open(c.URL + "/?site=south#token=" + c.Admin)
	page.See("#path", "limits.peers")
	page.Expect(live + ` && text('#path').includes('turned the connection away')`)
}
