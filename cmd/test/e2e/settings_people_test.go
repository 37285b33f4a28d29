//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"siterelay/cmd/test/rig"
)

func limitToStalls(page *rig.Page) {
	page.Wait(`$('[name=reach]') !== null`)
	page.Run(`Object.assign($('[name=reach]'), { value: 'some' }).dispatchEvent(new Event('input', { bubbles: true }))`)
}

func TestStallsThatArriveAfterTheLimitIsChosenAreOffered(t *testing.T) {
	s := openShop(t, "")
	s.open("/", s.Admin).Expect(`await import('/views/stall-picker.js').then(({ StallPicker }) => {
		const picker = new StallPicker({ label: 'They see', everything: 'All' });
		Object.assign(picker.element.querySelector('select'), { value: 'some' }).dispatchEvent(new Event('input', { bubbles: true }));
		picker.offer(['Deli']);
		return picker.element.querySelector('.stall-list').textContent === 'Deli';
	})`)
}

// It is on a hub, where a change has the furthest to go.
func TestAnAdminInvitesChangesAndRemovesPeopleWhosePagesFollow(t *testing.T) {
	t.Parallel()
	axe, nats := axeCore(t), startNATS(t)
	hub := chain{shop{rig.Start(t, rig.Setup{Command: []string{"hub", "--nats", nats}, Config: "manage = true"}), chromium.Profile(t)}, t, nats}
	site := hub.addSite("north", "max_role = 'operator'")
	site.Report(rig.Report{Device: "d1", State: "online", Group: "Deli"}, rig.Report{Device: "d2", State: "online", Group: "Stall [4]"})
	hub.awaitSnapshot("Stall [4]")
	ana := shop{hub.Gateway, chromium.Profile(t)}.signIn("Ana/María", "/?site=north")
	ana.See(".path", "Direct")

	page := hub.open("/?page=settings&section=people", hub.Admin, axe)
	page.See("[data-person=admin]", "You")
	page.Click("people-section .invite")
	page.Wait(`document.activeElement.name === 'name'`)
	limitToStalls(page)
	page.Type("Bo" + kb.Enter)
	page.See(".stall-choice > .error", "at least one")
	page.Click(".stall-list label")
	page.Click("invite-dialog .primary")
	page.See(".invite-terms", "They will see only Deli.")
	page.Type(kb.Escape)
	page.See("[data-person=Bo]", "Only Deli · Invited")

	page.Click("[data-person='Ana/María'] a")
	limitToStalls(page)
	page.Click(".stall-list label:last-child")
	audit(t, page, "a person")
	page.Click("person-section .primary")
	page.See("[data-person='Ana/María']", "Only Stall [4]")
	ana.Wait(order + ` === 'd2' && text('.path').includes('Direct')`)

	page.Click("[data-person='Ana/María'] a")
	page.Click("person-section .remove")
	page.Click(".confirm .danger")
	page.Wait(`$$('[data-person]').length === 2`)
	ana.See("body", "was revoked")
	for _, line := range []string{`"changed a person" audit=true actor=admin`, `"removed a person" audit=true actor=admin`} {
		if !strings.Contains(hub.Log(), line) {
			t.Errorf("the log lacks %s", line)
		}
	}

	page.Click("[data-person=admin] a")
	page.See(".last-admin", "You are the only admin")
	page.Expect(`!$('person-section button')`)

	regional := hub.open("/?page=settings", hub.Run("token", "create", "regional", "--role", "admin", "--sites", "north"))
	regional.Wait(`$('sites-page') !== null`)
}

func TestHealthShowsProblemsFirstAndChecksAgain(t *testing.T) {
	s := openShop(t, "")
	s.Set("a", "offline", "paper_out")
	page := s.open("/?page=settings&section=health", s.Admin, axeCore(t))
	page.See(".overall", "1 problem")
	page.See(".findings > :first-child", "Bakery receipts")
	page.Expect(`!$('.passed').open && $('.passed [data-check="data channel"]') !== null`)
	audit(t, page, "health")
	s.Set("a", "online")
	page.Click(".again")
	page.Wait(`$('.passed [data-check="device a"]') !== null`)
}
