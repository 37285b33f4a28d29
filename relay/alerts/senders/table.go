// Package senders delivers one message to people, through a chat room, a push service or e-mail.
// It makes one attempt. What to say, and when to try again, is up to package alerts.
//
// To add a sender, write one file like ntfy.go, and give it a row in the table below. The config's checks,
// "siterelay alert test" and the running gateway all read that table.
package senders

import (
	"context"
	"errors"
	"fmt"
	"net/http"
)

// table lists every sender, in the order in which the config's errors name them.
func table() []row {
	return []row{
		{"slack", slack{}},
		{"ntfy", ntfy{}},
		{"email", email{}},
	}
}

type row struct {
	// name is the type of an [[alert]] in the config.
	name   string
	sender sender
}

// sender is one kind of service.
type sender interface {
	// keys lists the config keys that it takes beyond url, user and password. Any other is a mistake.
	keys() []string
	// check finds what the service cannot work with, such as a missing key or the wrong kind of URL.
	check(Target) []Mistake
	// send makes one attempt. Its error must hold no secret, and the URL is one.
	send(context.Context, *http.Client, Target, Message) error
}

// Target is where messages go: the keys of an [[alert]] that concern its sender.
type Target struct {
	// Type is one of Types.
	Type     string
	URL      string
	Token    string
	User     string
	Password string
	From     string
	To       []string
}

// Message is what a person reads. It holds devices' text, which a sender must escape for its service.
type Message struct {
	// Title is one line, and starts with the site's name.
	Title string
	// Body has one line for each device.
	Body string
	// Link is the dashboard's URL, or empty.
	Link string
	// Urgent asks the service to get people's attention, if it has a way.
	Urgent bool
}

// ErrPartlyDelivered marks a failure that must not be retried, or one dead mailbox would flood the others.
var ErrPartlyDelivered = errors.New("only some recipients were reached")

// Types lists the names of the senders.
func Types() []string {
	var names []string
	for _, row := range table() {
		names = append(names, row.name)
	}
	return names
}

// Send makes one attempt to deliver a message.
func Send(ctx context.Context, client *http.Client, target Target, message Message) error {
	sender, found := lookup(target.Type)
	if !found {
		return fmt.Errorf("unknown type %q", target.Type)
	}
	return sender.send(ctx, client, target, message)
}

func lookup(name string) (sender, bool) {
	for _, row := range table() {
		if row.name == name {
			return row.sender, true
		}
	}
	return nil, false
}
