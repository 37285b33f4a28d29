package rig

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// shorthand is there for every expression that a test evaluates. What is hidden has no text.
const shorthand = `
	globalThis.$ = (selector) => document.querySelector(selector);
	globalThis.$$ = (selector) => [...document.querySelectorAll(selector)];
	globalThis.text = (selector) => ($(selector)?.checkVisibility({ visibilityProperty: true }) ? $(selector).innerText : '');`

// Browser is a headless Chromium that lasts until the test ends.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// Chromium starts a browser.
func Chromium(t testing.TB) *Browser {
	t.Helper()
	Binary(t)
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WindowSize(1360, 900),
		chromedp.StartTimeout(Patience),
	}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
		"disable-component-update", "disable-sync", "disable-dev-shm-usage", "no-proxy-server",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, quit := chromedp.NewContext(allocator)
	t.Cleanup(func() { quit(); release() })
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium: %v", err)
	}
	return &Browser{t: t, ctx: ctx}
}

// Page is one window. An uncaught exception in it, or a breach of its Content-Security-Policy, fails the test.
type Page struct {
	t   testing.TB
	ctx context.Context
}

// Open opens a window. The scripts run in each of its documents, before the document's own.
func (b *Browser) Open(url string, scripts ...string) *Page {
	b.t.Helper()
	ctx, closeWindow := chromedp.NewContext(b.ctx)
	p := &Page{t: b.t, ctx: ctx}
	messages := chromedp.Console(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Source == "security" && message.Type == "error" {
				b.t.Errorf("in the page: %s (%s:%d)", message.Text, message.URL, message.Line+1)
			}
		}
	})
	b.t.Cleanup(func() { closeWindow(); watcher.Wait() })
	// Each window stands for a person's own screen, so none loses the focus to another.
	Call(p, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	for _, script := range append([]string{shorthand}, scripts...) {
		Call(p, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: script})
	}
	p.Do(chromedp.Navigate(url))
	return p
}

// Call sends the page a DevTools command.
func Call[P, R any](p *Page, command cdp.Command[P, R], params P) R {
	p.t.Helper()
	return Get(p, func(ctx context.Context, _ *chromedp.Target) (R, error) { return chromedp.Call(ctx, command, params) })
}

// Get runs an action that must succeed, and gives its result.
func Get[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	result, err := try(p, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return result
}

func try[T any](p *Page, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(p.ctx, Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// Eval gives the value of a JavaScript expression, awaited. It may use $(selector), $$(selector) and text(selector).
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	return Get(p, evaluate[T](expression))
}

func evaluate[T any](expression string) chromedp.Action[T] {
	return chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise)
}

// Do runs steps that must succeed.
func (p *Page) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	Get(p, chromedp.Steps(steps...))
}

// Run runs JavaScript statements, which may await.
func (p *Page) Run(statements string) {
	p.t.Helper()
	Eval[bool](p, "(async () => {"+statements+"\n; return true })()")
}

// Wait waits until an expression is truthy.
func (p *Page) Wait(expression string) {
	p.t.Helper()
	Await(p.t, expression, func() error { return p.check(expression) })
}

// Expect fails the test unless an expression is truthy now.
func (p *Page) Expect(expression string) {
	p.t.Helper()
	if err := p.check(expression); err != nil {
		p.t.Fatalf("expect %s: %v", expression, err)
	}
}

func (p *Page) check(expression string) error {
	seen, err := try(p, evaluate[string](verdict(expression)))
	if err != nil {
		return err
	}
	return Unless(seen == "", seen)
}

// verdict gives JavaScript whose value is empty if an expression is truthy, and otherwise what the page shows.
func verdict(expression string) string {
	return `(async () => (` + expression + `) ? '' : 'the page says: ' + document.body.innerText.slice(0, 1500))()`
}

// See waits until an element is visible and its text holds want.
func (p *Page) See(selector, want string) {
	p.t.Helper()
	p.Wait(fmt.Sprintf("text(%[1]q) !== '' && text(%[1]q).includes(%[2]q)", selector, want))
}

// Click waits for an element to be visible, and clicks it with the mouse.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.Wait(fmt.Sprintf("$(%q)?.checkVisibility()", selector))
	p.Do(chromedp.Click(chromedp.CSS(selector)))
}

// Type presses keys, wherever the focus is. Package kb names the special ones.
func (p *Page) Type(keys string, modifiers ...chromedp.Modifier) {
	p.t.Helper()
	for _, key := range keys {
		// A key's text goes with its press, as on a keyboard, so that a page can prevent it.
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		if len(modifiers) == 0 {
			down.Text = events[1].Text
		}
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			chromedp.KeyModifiers(modifiers...)(event)
			Call(p, input.DispatchKeyEvent, *event)
		}
	}
}
