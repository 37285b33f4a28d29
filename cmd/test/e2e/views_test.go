//go:build unix

package e2e

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"siterelay/cmd/test/rig"
)

//go:embed testdata/leaks.js
var leaks string

func TestEveryViewLeavesNothingBehind(t *testing.T) {
	s := openShop(t, "")
	page := s.open("/", s.Admin, leaks)
	for _, leak := range rig.Eval[[]string](page, fmt.Sprintf(`findLeaks(%q)`, s.Admin)) {
		t.Error(leak)
	}
}

func TestAPhoneKeepsItsPlaceThroughBackAndForward(t *testing.T) {
	group := strings.Repeat("W", 46)
	s := openShop(t, fmt.Sprintf("[[device]]\nid = 'a'\nurl = 'push:'\ngroup = %q", group))
	s.Report(fleet(497, "offline")...)
	page := s.signIn("ana", "/?kind=printer")
	page.Do(chromedp.EmulateViewport(360, 740))
	const (
		rowTop     = `Math.round($('.row[data-device=d250]').getBoundingClientRect().top)`
		rowInSight = rowTop + ` > 0 && ` + rowTop + ` < innerHeight`
		rowFocused = `document.activeElement.closest('.row')?.dataset.device === 'd250'`
		onList     = `location.search === '?kind=printer' && text('.panel') === ''`
		onPanel    = `location.search === '?kind=printer&device=d250' && text('.panel-title') === 'Till 250' && !$('dialog')`
		inDialog   = `location.search.endsWith('&dialog=maintenance') && text('dialog h2') === 'Maintenance: Till 250'`
		fitsScreen = `$$('html, devices-page, .panel').every((e) => e.scrollWidth <= e.clientWidth)`
	)
	page.Run(`$('.row .open').focus()`)
	page.Type(kb.End)
	page.Run(`$('devices-page').scrollTop /= 2`)
	page.Wait(`$('` + row("d250") + `')`)
	page.Run(`$('` + row("d250") + ` .open').focus()`)
	page.Wait(rowInSight)
	page.Type(kb.Enter)
	page.Wait(onPanel)
	page.Run(`globalThis.topBefore = ` + rowTop)
	const atPlace = onList + ` && ` + rowInSight + ` && ` + rowFocused + ` && Math.abs(` + rowTop + ` - topBefore) < 20`

	page.Click(".maintain")
	page.Wait(inDialog)
	for _, step := range []struct{ move, want string }{
		{"back", onPanel + ` && document.activeElement.matches('.maintain')`},
		{"back", atPlace},
		{"forward", onPanel},
		{"forward", inDialog},
	} {
		page.Run(`history.` + step.move + `()`)
		page.Wait(step.want)
	}

	// Closing undoes the step that opened, so Back has nothing to open again.
	page.Type(kb.Escape + kb.Escape)
	page.Wait(atPlace + ` && navigation.currentEntry.index === navigation.entries().length - 3`)

	// The list keeps its order under the panel, however long that is open. The page's clock jumps ahead, and stops.
	page.Type(kb.Enter)
	page.Wait(onPanel)
	page.Run(`const later = performance.now() + 5000; performance.now = () => later`)
	s.Set("d250", "online")
	page.See(".current-state", "Online")
	page.Run(`history.back()`)
	page.Wait(atPlace)
	s.Set("d250", "offline")

	page.Type(kb.Enter)
	page.Wait(onPanel)
	page.Do(chromedp.Reload())
	page.Wait(onPanel + ` && $('` + row("d250") + `')`)
	page.Click(".close-panel")
	page.Wait(onList + ` && ` + rowInSight + ` && ` + rowFocused)

	page.Type("/till 4")
	page.Wait(`$('.row').dataset.device === 'd4'`)
	page.Type(kb.Enter)
	page.Wait(`document.activeElement.innerText === 'Till 4'`)

	for _, query := range []string{"?group=" + group, "?device=a"} {
		page.Do(chromedp.Navigate(s.URL + "/" + query))
		page.See("main", group)
		page.Expect(fitsScreen)
	}
}
