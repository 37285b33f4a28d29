//go:build unix

package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"siterelay/cmd/test/rig"
)

// busy keeps the page believing that the operator is at work.
const busy = `globalThis.busy = setInterval(() => dispatchEvent(new Event('pointermove')), 100); dispatchEvent(new Event('pointermove'))`

func TestD1CountsAreDerivedAndABurstIsOnePaintPerFrame(t *testing.T) {
	s := openShop(t, "")
	page := s.signIn("ana", "/", tap)
	// Every frame arrives twice, and the browser's frames are held back once those already asked for are over.
	// The panel is not watched: it fills in whenever its own requests are answered.
	page.Run(`
		globalThis.held = [];
		globalThis.realFrame = requestAnimationFrame;
		globalThis.requestAnimationFrame = (paint) => held.push(paint);
		await new Promise(realFrame);
		globalThis.mutations = 0;
		new MutationObserver((records) => mutations += records.filter(({ target }) => !$('.panel').contains(target)).length)
			.observe($('.page'), { subtree: true, childList: true, attributes: true });
		tap.incoming = (m, deliver) => { deliver(m); deliver(m); };`)
	for _, state := range []string{"offline", "online", "degraded"} {
		s.Report(fleet(200, state)...)
	}
	s.Report(fleet(30, "offline")...)
	s.command("1", "device.remove", map[string]any{"device": "d199"})
	page.Wait(`tap.sent.some(({ type, seq }) => type === 'ack' && seq === 634)`)
	page.Expect(`held.length === 1 && mutations === 0`)

	page.Run(`globalThis.requestAnimationFrame = realFrame; held[0]()`)
	for standing, want := range map[string]int{"offline": 30, "degraded": 169, "online": 3, "unknown": 0} {
		page.Expect(fmt.Sprintf("text(%q) === '%d'", chip(standing)+" strong", want))
	}
	page.See(".headline", "199 devices need attention")
	page.Wait(`$('.row').ariaSetSize === '202'`)
}

func TestD2RowsStayUntilTheOperatorAsksOrIsIdle(t *testing.T) {
	s := openShop(t, "")
	page := s.signIn("ana", "/")
	places := `$$('.row').map((row) => row.getBoundingClientRect().top).join()`
	page.Run(busy + `; globalThis.rows = $$('.row'); globalThis.places = ` + places)
	s.Set("c", "offline", "unreachable")
	page.See(row("c"), "Not reachable")
	page.See(".headline", "1 device needs attention")
	page.Expect(`rows.every((row, i) => row === $$('.row')[i]) && places === ` + places)

	page.Click(".sort")
	page.Wait(order + ` === 'c a b'`)

	s.Set("b", "degraded", "battery_low")
	s.command("1", "device.remove", map[string]any{"device": "c"})
	page.See(row("c"), "Removed")
	page.Expect(order + ` === 'c a b'`)
	page.Run(`clearInterval(busy)`)
	page.Wait(order + ` === 'b a' && rows.includes($('.row'))`)
}

func TestD3NoEventMovesFocusCaretOrDraft(t *testing.T) {
	s := openShop(t, "")
	s.Set("c", "offline", "unreachable")
	page := s.signIn("ana", "/?device=c")
	page.Click(".note-text")
	page.Type("fuse box" + kb.ArrowLeft + kb.ArrowLeft + kb.ArrowLeft)

	s.Report(fleet(150, "offline")...)
	s.Set("c", "degraded", "battery_low")
	s.command("1", "note.save", map[string]any{"room": "c", "text": "from the office", "base_version": 0})
	page.See(".their-note", "from the office")
	page.See(".reasons", "Battery low")
	page.Type("in the ")
	page.Expect(note + ` === 'fuse in the box'`)

	// Neither a row that sorts off the page nor a button that is no longer on offer gives up the focus.
	page.Run(`$('.sort').click()`)
	page.Wait(`$('.row').ariaSetSize === '153'`)
	page.Run(`globalThis.focused = $('` + row("d0") + ` .ack'); focused.focus(); focused.onblur = () => globalThis.blurred = true`)
	s.Set("d0", "online")
	page.See(row("d0"), "Online")
	page.Run(`$('.sort').click()`)
	page.Wait(`$('.row').dataset.device === 'd1'`)
	page.Expect(`document.activeElement === focused && !globalThis.blurred && ` + note + ` === 'fuse in the box'`)
}

func TestD4AChangeIsAnnouncedOnceAndABurstAsOneSummary(t *testing.T) {
	s := openShop(t, "")
	page := s.signIn("ana", "/", tap)
	page.Run(`
		globalThis.heard = [];
		new MutationObserver(() => heard.push($('.news').textContent)).observe($('[aria-live=polite]'), { childList: true });
		tap.incoming = (m, deliver) => { deliver(m); deliver(m); };`)
	s.Set("a", "offline", "paper_out")
	page.Wait(`heard.length > 0`)
	// An acknowledgement and a level are events too, but no change of condition.
	s.command("1", "incident.ack", map[string]any{"device": "a"})
	s.Report(rig.Report{Device: "b", State: "online", Levels: map[string]int{"battery": 50}})
	s.Report(fleet(40, "offline", "unreachable")...)
	page.Wait(`heard.length > 1`)
	s.Set("a", "online")
	page.Wait(`heard.length > 2`)
	page.Expect(`heard.join('|') === 'Bakery receipts: out of paper.|40 devices changed. 41 devices need attention.|Bakery receipts: online.'`)
}

func TestD6TextStaysText(t *testing.T) {
	s := openShop(t, "")
	const markup = `<img src=x><b>&amp;</b>`
	s.Report(rig.Report{Device: "a", State: "offline", Name: markup, Detail: markup, Info: map[string]string{"model": markup}})
	s.command("1", "note.save", map[string]any{"room": "a", "text": markup, "base_version": 0})
	s.command("2", "maintenance.start", map[string]any{"device": "b", "reason": markup, "duration_ms": 600000})
	token := s.Token("ana", "viewer")
	page, wall := s.open("/?device=a", token), s.open("/wall", token)
	for _, place := range []string{row("a") + " .name", row("a") + " .advice", row("b"), ".panel-title", ".info", ".timeline"} {
		page.See(place, markup)
	}
	page.Expect(fmt.Sprintf(`%s === %q && !$('b, img[src=x]')`, note, markup))
	wall.See(".card", markup)
	wall.Expect(`!$('b, img[src=x]')`)
}

func TestD7DuplicatesLateEventsAndGapsAreCountedShownAndReported(t *testing.T) {
	s := openShop(t, "")
	page := s.signIn("ana", "/", tap)
	page.Run(`tap.incoming = (m, deliver) => {
		const reason = m.type === 'events' && m.events[0].data.reasons?.[0];
		if (reason !== 'lost') deliver(m);
		if (reason === 'twice') [m, m, { ...m, events: [{ ...m.events[0], id: 'other' }] }].forEach(deliver);
	}`)
	s.Set("a", "degraded", "twice")
	page.See(row("a"), "Twice")
	s.Set("b", "offline", "lost")
	page.See(row("b"), "Lost")

	openDiagnostics(page)
	page.Wait(`$$('.counters dd').slice(0, 3).map((dd) => dd.innerText).join() === '2,1,1'`)
	page.See(".log", "(live) device/a: v1 online → v2 degraded twice")
	page.See(".log", "(replay) device/b: v1 online → v2 offline lost")
	page.See(".log", "Gap: events 5 to 5")
	rig.Await(t, "the gateway's count", func() error { return rig.Unless(s.Metric("gaps_total") == 1, "") })
	page.Expect(`tap.sent.reduce((sum, m) => sum + (m.duplicates ?? 0) + 10 * (m.late ?? 0), 0) === 12`)
}

func TestFiltersLiveInTheURL(t *testing.T) {
	s := openShop(t, "[[device]]\nid = 'a'\nurl = 'push:'\ngroup = 'Stall 4'")
	s.Set("a", "offline", "paper_out")
	s.Set("b", "offline", "unreachable")
	page := s.signIn("ana", "/")
	page.Click(chip("offline"))
	page.Wait(order + ` === 'a b'`)
	page.Click(".search")
	page.Type("PAPER")
	page.Wait(order + ` === 'a' && location.search === '?state=offline&q=PAPER' && location.hash === ''`)

	page.Do(chromedp.Reload())
	page.Wait(live + ` && ` + order + ` === 'a' && $('.search').value === 'PAPER'`)
	page.Do(chromedp.Navigate(s.URL + "/?group=stall+4&kind=Scanner&state=problems"))
	page.See(".filters-in-force", "0 of 3 devices · State: Problems · Group: Stall 4 · Kind: Scanner")
	page.See(".no-match", "Nothing matches")
	page.Expect(`$('[name=group]').value === 'Stall 4'`)
	page.Click(".clear")
	page.Wait(order + ` === 'a b c' && location.search === ''`)
}

func TestTheWallShowsTheWorstAndNeverScrolls(t *testing.T) {
	s := openShop(t, "")
	wall := s.open("/wall", s.Token("hall", "viewer"), `
		globalThis.tones = 0;
		OscillatorNode.prototype.start = OscillatorNode.prototype.stop = () => tones++;`)
	wall.See(".headline", "All 3 devices are online")
	wall.Click(".chime")
	wall.Wait(`text('.chime') === 'Chime on' && location.search === '?chime=on' && tones > 0`)
	wall.Run(`tones = 0`)

	s.Report(fleet(40, "degraded", "paper_low")...)
	s.Set("c", "offline", "unreachable")
	wall.See(".card", "Door scanner")
	wall.See(".card.rest", "and 34 more")
	wall.Wait(`tones > 0`)
	for _, size := range [][2]int64{{1920, 1080}, {800, 480}, {1080, 1920}} {
		wall.Do(chromedp.EmulateViewport(size[0], size[1]))
		wall.Expect(`document.documentElement.scrollHeight <= innerHeight && document.documentElement.scrollWidth <= innerWidth`)
		wall.Expect(`$$('.card, footer').every((e) => e.getBoundingClientRect().bottom <= innerHeight && e.scrollHeight <= e.clientHeight + 1)`)
	}
}
