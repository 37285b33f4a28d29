//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"siterelay/cmd/test/rig"
)

// pageIsGuarded is whether the browser would ask before it leaves the page.
const pageIsGuarded = `!dispatchEvent(new Event('beforeunload', { cancelable: true }))`

func chooseFile(page *rig.Page, name, content string) {
	page.Wait(`$('.drop [type=file]') !== null`)
	page.Run(fmt.Sprintf(`const chosen = new DataTransfer(), input = $('.drop [type=file]');
		chosen.items.add(new File([%q], %q));
		input.files = chosen.files;
		input.dispatchEvent(new Event('change', { bubbles: true }))`, content, name))
}

func TestAnAdminAddsShopsAndSendsThemConfig(t *testing.T) {
	t.Parallel()
	axe := axeCore(t)
	hub := shop{rig.Start(t, rig.Setup{Command: []string{"hub", "--sites-listen", "127.0.0.1:0"}}), chromium.Profile(t)}
	gateway := rig.Start(t, rig.Setup{Config: "[hours]\nweekdays = '8am-5pm'"})
	page := hub.open("/", hub.Admin, axe)
	page.Click(".add-sites")
	page.Click("shops-section [name=name]")
	page.Type("north-1" + kb.Enter)
	page.See(".join-line", " --manage --max-role operator")
	audit(t, page, "a code")

	// The code outlasts other screens, a stray click, and its name typed again.
	page.Click(".from-sheet")
	chooseFile(page, "shops.csv", "Shop\nNorth 2\n<b>x</b>\nnorth-1\n")
	page.See(".skipped", "<b>x</b>")
	page.Click(".apply")
	page.See(".code-card", "Codes for 1 shop")
	page.Click(".back")
	page.Click("[aria-label='The code for north-1'] .done")
	page.See(".confirm", "You have not copied")
	page.Type(kb.Enter)
	page.Click("shops-section [name=name]")
	page.Type("north-1" + kb.Enter)
	page.See("shops-section .field .error", "still good")
	page.Expect(pageIsGuarded)
	gateway.Run(strings.Fields(rig.Eval[string](page, `text('.join-line')`))[1:]...)
	page.See(".code-card.used", "north-1 has joined")
	page.See("[data-key=north-1]", "Config applied")

	page.Click("nav [data-section=configs]")
	page.Click(".send")
	const faulty = "\n[hours]\nweekdays = '<b>late</b>'\n"
	chooseFile(page, "shops.toml", faulty)
	page.Click("[name=sites]")
	page.Type("north-*" + kb.Enter + "1" + kb.Enter)
	page.See("config-editor .field .error", `Line 3: hours.weekdays: "<b>late</b>"`)
	page.Expect(fmt.Sprintf(`$('[name=text]').value === %q && text('.matched') === 'north-1, north-2'`, faulty))
	audit(t, page, "a faulty file")
	chooseFile(page, "shops.toml", "[hours]\nweekdays = '9am-6pm'")
	page.Wait(`$('[name=text]').value.includes('9am')`)
	page.Click("config-editor .primary")
	page.See("config-section [data-key=north-1]", "set by hand")
	audit(t, page, "a refused trial")

	// The mended file stays on trial.
	page.Click(".change")
	chooseFile(page, "other.toml", "[[device]]\nid = 'till'\nurl = 'push:'")
	page.Wait(`$('[name=text]').value.includes('till')`)
	page.Click("config-editor .primary")
	page.See("config-section .notice.info", "Applied at 1 of 1 shop.")
	page.Click(".promote")
	page.Click(".confirm .primary")
	page.Wait(`$('config-section .notice.info').hidden`)
	if list := gateway.Run("device", "list"); !strings.Contains(list, "till") {
		t.Errorf("the gateway lacks the file's device:\n%s", list)
	}
	page.Click(".withdraw")
	page.Click(".confirm .danger")
	page.See("configs-section .empty", "No files yet")

	page.Click("nav [data-section=shops]")
	page.Click("[data-key=north-2] a")
	page.Click(".remove")
	page.Click(".confirm .danger")
	page.Wait(`text('.found') === '1 shop' && !$('.code-card') && !(` + pageIsGuarded + `)`)
}

func TestAHubOnAnOutsideNATSOffersNoCodes(t *testing.T) {
	hub := openChain(t, "15s")
	hub.addSite("north", "")
	page := hub.open("/?page=settings&section=shops", hub.Admin)
	page.See("shops-section .notice.info", "outside NATS")
	page.Expect(`$('shops-section form').hidden`)
	page.Click("[data-key=north] a")
	page.See(".remove", "Forget")
	page.Expect(`$('.new-code').hidden`)
}
