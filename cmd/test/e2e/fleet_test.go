//go:build unix

package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"siterelay/cmd/test/rig"
)

func TestAHubListsTheDevicesOfAllItsSitesWithOnlyThoseInViewInThePage(t *testing.T) {
	axe := axeCore(t)
	hub := openChain(t, "15s")
	page := hub.open("/", hub.Admin, axe)
	page.Wait(`text('.headline') === 'No sites yet' && $('.add-sites').search === '?page=settings&section=shops'`)
	north, south := hub.addSite("north", ""), hub.addSite("south", "")
	north.Report(fleet(300, "online")...)
	north.Set("d7", "degraded", "paper_low")
	south.Report(rig.Report{Device: "d1", State: "offline", Reasons: []string{"paper_out"}, Info: map[string]string{"serial": "X9LP-0123"}})
	page.See(".headline", "2 devices need attention")

	const focused = `document.activeElement.closest('.row')`
	const inSight = `((box) => box.top >= 0 && box.bottom <= innerHeight + 1)(` + focused + `.getBoundingClientRect())`
	page.Click("[data-opens=devices]")
	page.Wait(order + `.startsWith('south:d1 north:d7 north:d0 north:d1 ') && $$('.row').length < 60`)
	page.See(row("south:d1")+" .place", "south")
	audit(t, page, "the devices of all sites")
	page.Run(`$('.row .open').focus()`)
	page.Type(kb.End + kb.ArrowUp)
	page.Wait(focused + `.matches('[data-device="south:d0"][aria-posinset="302"][aria-setsize="303"]') && ` + inSight)

	// The focus outlasts a scroll, and Tab goes on from it.
	page.Run(`$('devices-page').scrollTop = 8000`)
	page.Wait(`document.elementFromPoint(300, innerHeight / 2).closest('.row') && $$('.row').length < 60`)
	page.Type(kb.Tab)
	page.Wait(focused + `.dataset.device === 'south:d2' && ` + inSight)

	page.Type("/x9lp0123" + kb.Enter)
	page.Wait(order + ` === 'south:d1' && text('.panel-title') === 'Till 1' && location.search.endsWith('device=south%3Ad1')`)
	page.Do(chromedp.Navigate(hub.URL + "/?page=devices&shop=North&reason=paper_low"))
	page.Wait(order + ` === 'north:d7' && $('[name=shop]').value === 'north'`)
	page.See(".filters-in-force", "1 of 303 devices · Site: north · Reason: Paper low")
}
