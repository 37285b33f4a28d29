// Package senders delivers one message to people, through a chat room, a pager, a push service or e-mail.
// It makes one attempt. What to say, and when to try again, is up to package alerts.
//
// To add a sender, write one file like ntfy.go, and give it a row in the table below. The config's checks,
// "siterelay alert test", the settings page and the running gateway all read that table.
package senders

import (
	"context"
	"fmt"
	"net/http"
)

// table lists every sender, in the order in which the config's errors name them.
func table() []row {
	return []row{
		{"slack", slack{}},
		{"ntfy", ntfy{}},
		{"email", email{}},
		{"pagerduty", pagerDuty{}},
		{"teams", teams{}},
		{"http", custom{}},
	}
}

type row struct {
	// name is the type of an [[alert]] in the config.
	name   string
	sender sender
}

// sender is one kind of service.
type sender interface {
	// form lists the config keys that it takes, with words for a settings page. Another sender's key is a mistake.
	form() Form
	// check finds what the service cannot work with, such as a missing key or the wrong kind of URL.
	check(Target) []Mistake
	// maxBytes is Target.MaxBytes.
	maxBytes(Target) int
	// send makes one attempt, inside attempt.Run. Its error must hold no secret, and the URL is one.
	send(ctx context.Context, client *Client, recipient string, message Message) error
}

// Target is where messages go: the keys of an [[alert]] that concern its sender.
type Target struct {
	// Type is one of Types.
	Type     string
	URL      string
	Token    string
	User     string
	Password string
	// CA holds certificates in PEM, which are trusted beside the system's.
	CA    string
	From  string
	To    []string
	OAuth OAuth
	// Headers and Body, which is a template, are for the type "http".
	Headers map[string]string
	Body    string
	// MaxLength is the most characters that the service takes, or zero for the sender's default.
	MaxLength int
}

// Recipients lists those who each get a message of their own: mail addresses, or else just "".
func (t Target) Recipients() []string {
	if len(t.To) == 0 {
		return []string{""}
	}
	return t.To
}

// MaxBytes is the most that a message's Title and Body may come to together. It leaves room for links and markup.
func (t Target) MaxBytes() int {
	sender, found := lookup(t.Type)
	if !found {
		return 0
	}
	return sender.maxBytes(t)
}

// TracksIncidents reports whether the service takes one message for each step of each incident, and no digest.
func (t Target) TracksIncidents() bool { return t.Type == "pagerduty" }

// Types lists the names of the senders.
func Types() []string {
	var names []string
	for _, row := range table() {
		names = append(names, row.name)
	}
	return names
}

// Client sends to one target, one message at a time.
type Client struct {
	// NoQuotes keeps all that the receiver says out of errors, but for its status code.
	NoQuotes bool

	target Target
	http   *http.Client
	// accessToken is kept between letters.
	accessToken accessToken
}

// NewClient takes an HTTP client that trusts the target's CA.
func NewClient(target Target, client *http.Client) *Client {
	return &Client{target: target, http: client}
}

// Send makes one attempt to deliver a message to one of the target's Recipients.
func (c *Client) Send(ctx context.Context, recipient string, message Message) error {
	sender, found := lookup(c.target.Type)
	if !found {
		return fmt.Errorf("unknown type %q", c.target.Type)
	}
	err := sender.send(ctx, c, recipient, message)
	if err != nil && c.NoQuotes {
		return InOwnWords(err)
	}
	return err
}

func lookup(name string) (sender, bool) {
	for _, row := range table() {
		if row.name == name {
			return row.sender, true
		}
	}
	return nil, false
}
