//go:build unix

package rig

import (
	"context"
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

// Browser is a headless Chromium, or one profile in it, that lasts until the test ends.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// Chromium starts a browser for this test alone, as a measurement needs.
func Chromium(t testing.TB) *Browser {
	t.Helper()
	ctx, quit := launchChromium(t)
	t.Cleanup(quit)
	return &Browser{t: t, ctx: ctx}
}

// SharedChromium is one browser for all of a package's tests, since starting one costs more than most tests do.
// The zero value is ready, and starts the browser at its first use.
type SharedChromium struct {
	mu   sync.Mutex
	ctx  context.Context
	quit func()
}

// Profile gives a browser with storage and a cache of its own, which no other profile sees.
func (s *SharedChromium) Profile(t testing.TB) *Browser {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx == nil {
		// The shell is the same engine with no browser around it, which saves a third of the processor time.
		s.ctx, s.quit = launchChromium(t, "chromium-headless-shell")
	}
	ctx, dispose := chromedp.NewContext(s.ctx, chromedp.WithNewBrowserContext())
	t.Cleanup(dispose)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("make a profile: %v", err)
	}
	return &Browser{t: t, ctx: ctx}
}

// Close ends the browser. Call it once the tests have run.
func (s *SharedChromium) Close() {
	if s.quit != nil {
		s.quit()
	}
}

// launchChromium starts the first of the preferred programs that is installed, or else the whole browser.
func launchChromium(t testing.TB, preferred ...string) (ctx context.Context, quit func()) {
	t.Helper()
	Binary(t)
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(Program(t, append(preferred, "chromium", "chromium-browser", "google-chrome")...)),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WindowSize(1360, 900),
		chromedp.StartTimeout(Patience),
		// The shell would otherwise load a page anew on Back, unlike the browser.
		chromedp.Flag("enable-bfcache", true),
		// Even headless, each window loads web pages for its own toolbar, which take more processor time than the page under test.
		chromedp.Flag("disable-features", "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI"),
	}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
		"disable-component-update", "disable-sync", "disable-dev-shm-usage", "no-proxy-server",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeBrowser := chromedp.NewContext(allocator)
	quit = func() {
		closeBrowser()
		release()
	}
	if err := chromedp.Do(ctx); err != nil {
		quit()
		t.Fatalf("start Chromium: %v", err)
	}
	return ctx, quit
}

// Page is one window. An uncaught exception in it, or a breach of its Content-Security-Policy, fails the test.
type Page struct {
	scripted
	ctx context.Context
}

// Open opens a window. The scripts run in each of its documents, before the document's own.
func (b *Browser) Open(url string, scripts ...string) *Page {
	b.t.Helper()
	return b.open(url, scripts, b.t.Errorf)
}

// OpenFaulty is Open for a page that is meant to throw.
func (b *Browser) OpenFaulty(url string, scripts ...string) *Page {
	b.t.Helper()
	return b.open(url, scripts, b.t.Logf)
}

func (b *Browser) open(url string, scripts []string, report func(format string, args ...any)) *Page {
	b.t.Helper()
	ctx, closeWindow := chromedp.NewContext(b.ctx)
	p := &Page{ctx: ctx}
	p.scripted = scripted{t: b.t, evaluate: func(expression string) (string, error) { return try(p, evaluate[string](expression)) }}
	messages := chromedp.Console(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			breach := message.Source == "security" && message.Type == "error"
			if message.IsException() || breach {
				report("in the page: %s (%s:%d)", message.Text, message.URL, message.Line+1)
			}
		}
	})
	b.t.Cleanup(watcher.Wait)
	b.t.Cleanup(closeWindow)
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

// Click waits for an element to be visible, and clicks it with the mouse.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.awaitVisible(selector)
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
