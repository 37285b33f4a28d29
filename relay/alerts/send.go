package alerts

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"siterelay/relay/escape"
)

func (c Channel) send(ctx context.Context, client *http.Client, m message) error {
	header := http.Header{}
	if c.Token != "" {
		header.Set("Authorization", "Bearer "+c.Token)
	} else if c.User != "" {
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(c.User+":"+c.Password)))
	}
	switch c.Type {
	case "slack":
		header.Set("Content-Type", "application/json")
		return request(ctx, client, http.MethodPost, c.URL, header, slackBody(m))
	case "ntfy":
		header.Set("Content-Type", "text/plain; charset=utf-8")
		header.Set("Title", escape.Header(m.title))
		if m.urgent {
			header.Set("Priority", "high")
		}
		if m.link != "" {
			header.Set("Click", m.link)
		}
		return request(ctx, client, http.MethodPost, c.URL, header, []byte(m.body))
	case "email":
		return c.sendMail(ctx, m)
	}
	return fmt.Errorf("unknown type %q", c.Type)
}

func slackBody(m message) []byte {
	// A device's name must not page the whole room or hide a link. Slack goes by <…>; its look-alikes
	// go by @ and [](), which a zero-width space breaks.
	replacer := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "](", "]\u200b(")
	text := m.title + "\n" + m.body
	if site, headline, _ := strings.Cut(m.title, ": "); strings.Contains(m.body, headline) {
		text = site + ": " + m.body
	}
	body, _ := json.Marshal(map[string]any{ // Strings and booleans always encode.
		"text": strings.TrimSpace(replacer.Replace(text) + "\n" + m.link), "mrkdwn": false, "unfurl_links": false,
	})
	return body
}

// Outcome is how a test message fared.
type Outcome struct {
	Receiver string `json:"receiver"`
	// Error is empty if the receiver took the message.
	Error string `json:"error,omitempty"`
}

// Test sends one marked message to each webhook and channel, all at once and with no retry.
func Test(ctx context.Context, o Options) []Outcome {
	client := newClient()
	defer client.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	outcomes := make([]Outcome, len(o.Webhooks)+len(o.Channels))
	var sending sync.WaitGroup
	note := func(i int, receiver string, err error) {
		if outcomes[i].Receiver = receiver; err != nil {
			outcomes[i].Error = err.Error()
		}
	}
	for i, hook := range o.Webhooks {
		sending.Go(func() {
			note(i, hook.label(), hook.post(ctx, client, "test-"+rand.Text(), hookMessage{Type: "alerts.test", Site: o.Site}))
		})
	}
	m := message{title: o.Site + ": Test alert", body: "Test alert from siterelay. Nothing is wrong.", link: o.DashboardURL}
	for i, channel := range o.Channels {
		sending.Go(func() { note(len(o.Webhooks)+i, channel.label(), channel.send(ctx, client, m)) })
	}
	sending.Wait()
	return outcomes
}
