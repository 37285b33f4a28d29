//go:build unix

package e2e

import "testing"

func TestWithNoDirectPathAnOperatorActsThroughTheHub(t *testing.T) {
	axe := axeCore(t)
	c := openChain(t, "15s")
	site := c.addSite("south", operable)
	site.Set("d1", "offline", "paper_out")
	page := c.open("/?site=south&device=d1", c.Token("ana", "operator"), blocked, axe)
	page.See(".path", "through the hub")
	page.See(".condition .ack", "on it")
	page.Expect(`text('.check') === ''`)
	page.Click(".condition .ack")
	page.See(".acks", "ana@hub is on it")
	for _, words := range []string{"Rolls", " ordered"} {
		page.Click(".note-text")
		page.Type(words)
		page.Click(".note-save")
		page.See(".note-state", "Saved by ana@hub")
	}
	page.See(".timeline", "Rolls ordered")

	page.Click(".menu summary")
	page.Click("[data-opens=site-maintenance]")
	page.Wait(`document.activeElement.name === 'reason'`)
	page.Type("Refit\r")
	page.See(".site-maintenance", "Started by ana@hub: “Refit”")
	page.See(row("d0"), "In maintenance")
	audit(t, page, "a site in maintenance")
	page.Click(".site-maintenance .end")
	page.See(row("d1"), "Out of paper")
	page.Expect(`text('.path').includes('through the hub') && text('pending-actions') === ''`)
}
