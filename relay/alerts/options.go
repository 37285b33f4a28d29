package alerts

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/relay/alerts/internal/receiver"
	"siterelay/relay/alerts/senders"
	"siterelay/relay/delivery"
	"siterelay/relay/totals"
	"siterelay/relay/trade"
	"siterelay/relay/trade/board"
)

// Sources is what channels read beside the log.
type Sources struct {
	Board *board.Board
	// Totals is needed only for a summary.
	Totals totals.Reader
	// Hub is set on a hub.
	Hub bool
	// Starting, if set, reports whether a hub has yet to reach its sites for the first time.
	Starting func() bool
	// Zone gives the time zone of the gateway or hub.
	Zone func() *time.Location
	// Polled reports whether this gateway asks a device for its state.
	Polled func(id string) bool
}

// Options lists the receivers.
type Options struct {
	Site string
	// DashboardURL gives the address that messages link to, or "". It may be nil.
	DashboardURL func() string
	Webhooks     []Webhook
	Channels     []Channel
	CheckBefore  CheckBefore
	// HeartbeatURL, if set, is fetched every HeartbeatInterval while the relay is healthy.
	HeartbeatURL      string
	HeartbeatInterval time.Duration
	// HeartbeatNoQuotes is as a Channel's NoQuotes.
	HeartbeatNoQuotes bool
}

// Webhook is a program that gets every change of state.
type Webhook struct {
	// Name keeps its cursor when URL changes. It may be empty.
	Name string
	URL  string
	// Secret signs each request. After "whsec_" it is base64; otherwise it is the key itself.
	Secret string
	// CA holds certificates in PEM, which are trusted beside the system's.
	CA string
	// NoQuotes is as a Channel's.
	NoQuotes bool
}

// key names the webhook's checkpoint. It is a hash, since the URL may hold a secret.
func (w Webhook) key() string {
	return fmt.Sprintf("webhook/%.8x", sha256.Sum256([]byte(cmp.Or(w.Name, w.URL))))
}

// webhookIDs names each webhook. One with no name goes by its host, and by a number too if several have that.
func (o Options) webhookIDs() []receiver.ID {
	var ids []receiver.ID
	seen := map[string]int{}
	for _, hook := range o.Webhooks {
		name := hook.Name
		if u, err := url.Parse(hook.URL); name == "" && err == nil {
			name = u.Host
		}
		seen[name]++
		if seen[name] > 1 {
			name = fmt.Sprintf("%s #%d", name, seen[name])
		}
		ids = append(ids, receiver.ID{Role: delivery.Webhook, Name: name})
	}
	return ids
}

// Channel is a way to reach people.
type Channel struct {
	// Name is unique. What the channel has announced is stored under it.
	Name   string
	Target senders.Target
	// States lists those that count as trouble.
	States []devices.State
	// AboutTrade has the channel told of verdicts, and of no device. Trouble is then trade.No, and any of Verdicts.
	AboutTrade bool
	Verdicts   []trade.Verdict
	// Groups is empty for all devices.
	Groups []string
	// Kinds and Reasons are empty for all devices too. Sites holds globs, and is empty for all sites.
	Kinds   []devices.Kind
	Reasons []string
	Sites   []string
	// Repeat is how often to remind of trouble that nobody is on. Zero is never.
	Repeat time.Duration
	// UnlessTaken keeps quiet about trouble that somebody is on.
	UnlessTaken bool
	// Gateway has the channel told of the gateway's own troubles.
	Gateway bool
	// Hold is how long a change must last to be announced.
	Hold time.Duration
	// Summary is nil for no weekly summary.
	Summary *Weekly
	// NoQuotes keeps the receiver's own words out of errors. Without it, whoever chooses the address can read what is there.
	NoQuotes bool

	// ownSite is the name of the gateway or hub.
	ownSite string
}

func (c Channel) newSender(client *http.Client) *senders.Client {
	sender := senders.NewClient(c.Target, client)
	sender.NoQuotes = c.NoQuotes
	return sender
}

// quotedUnless leaves a receiver's own words out of an error, if asked to.
func quotedUnless(noQuotes bool, err error) error {
	if noQuotes && err != nil {
		return senders.InOwnWords(err)
	}
	return err
}

// key names the checkpoint of one of the channel's parts.
func (c Channel) key(part string) string { return part + "/" + strings.ToLower(c.Name) }

// label names the channel in logs and notices.
func (c Channel) label() string { return "alert " + c.Name }
