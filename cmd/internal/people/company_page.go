package people

import (
	"fmt"
	"html"
	"net/http"
)

// pageMarkup looks like the dashboard's sign-in screen, and needs no script. Its paths start from /v1/oidc/.
const pageMarkup = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>%[1]s · siterelay</title>
<link rel="icon" href="../../icon.svg">
<link rel="stylesheet" href="../../style/base.css">
<link rel="stylesheet" href="../../style/signin.css">
<main class="signin"><div class="signin-card">
<img src="../../icon.svg" alt="">
<h1>%[1]s</h1>
<p>%[2]s</p>
%[3]s
<a class="button" href="../../">Back to sign-in</a>
</div></main>
</html>
`

// page says why a company sign-in failed.
type page struct {
	status      int
	title, text string
	// retry labels the link to loginURL. It is empty for none.
	retry, loginURL string
}

func (p *page) say(status int, title, text string) {
	p.status = status
	p.title = title
	p.text = text
}

func (p *page) write(w http.ResponseWriter) {
	retry := ""
	if p.retry != "" {
		retry = fmt.Sprintf(`<a class="button primary" href="%s">%s</a>`, html.EscapeString(p.loginURL), html.EscapeString(p.retry))
	}
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	header.Set("Referrer-Policy", "no-referrer") // The page's own address may hold a code.
	w.WriteHeader(p.status)
	_, _ = fmt.Fprintf(w, pageMarkup, html.EscapeString(p.title), html.EscapeString(p.text), retry) // The browser may have left.
}
