package alerts

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/relay/alerts/senders"
)

// Options lists the receivers.
type Options struct {
	Site string
	// DashboardURL, if set, is linked from messages to people.
	DashboardURL string
	Webhooks     []Webhook
	Channels     []Channel
	// HeartbeatURL, if set, is fetched every HeartbeatInterval while the relay is healthy.
	HeartbeatURL      string
	HeartbeatInterval time.Duration
}

// Webhook is a program that gets every change of state.
type Webhook struct {
	// Name keeps its cursor when URL changes. It may be empty.
	Name string
	URL  string
	// Secret signs each request. After "whsec_" it is base64; otherwise it is the key itself.
	Secret string
}

// key names the webhook's checkpoint. It is a hash, since the URL may hold a secret.
func (w Webhook) key() string {
	return fmt.Sprintf("webhook/%.8x", sha256.Sum256([]byte(cmp.Or(w.Name, w.URL))))
}

// label names the webhook in logs and notices.
func (w Webhook) label() string {
	if u, err := url.Parse(w.URL); w.Name == "" && err == nil {
		return "webhook " + u.Host
	}
	return "webhook " + w.Name
}

// Channel is a way to reach people.
type Channel struct {
	// Name is unique. What the channel has announced is stored under it.
	Name   string
	Target senders.Target
	// States lists those that count as trouble.
	States []devices.State
	// Groups is empty for all devices.
	Groups []string
	// Hold is how long a change must last to be announced.
	Hold time.Duration
}

// key names the channel's checkpoint.
func (c Channel) key() string { return "alert/" + strings.ToLower(c.Name) }

// label names the channel in logs and notices.
func (c Channel) label() string { return "alert " + c.Name }
