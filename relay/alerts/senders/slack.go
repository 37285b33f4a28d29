package senders

import (
	"context"
	"strings"

	"siterelay/relay/lazy"
)

// slackLength is the most characters that Slack keeps in one message.
const slackLength = 4000

var discordURL = lazy.Regexp(`(?i)^https://([a-z]+\.)?discord(app)?\.com/`)

// slack posts to an incoming webhook of Slack, or of a service that takes the same JSON.
type slack struct{}

func (slack) form() Form {
	return Form{
		Label: "Slack",
		Help:  "In Slack, add an incoming webhook for the channel, and copy its address.",
		Fields: withBasicAuth(
			Field{Key: "url", Label: "Webhook address", Example: "https://hooks.slack.com/services/…", Required: true},
			maxLengthField()),
	}
}

func (slack) check(target Target) []Mistake { return checkHTTP(target) }

func (s slack) maxBytes(target Target) int { return roomForText(s.maxLength(target)) }

func (slack) maxLength(target Target) int {
	switch {
	case target.MaxLength != 0:
		return target.MaxLength
	case discordURL.MatchString(target.URL):
		return discordLength
	}
	return slackLength
}

func (s slack) send(ctx context.Context, client *Client, _ string, message Message) error {
	length := s.maxLength(client.target)
	text := chatText(message.escaped(escapeForSlack).withLineLinks(length))
	return client.postJSON(ctx, map[string]any{
		"text":         inCharacters(length).withLink(text, message.Link),
		"mrkdwn":       false,
		"unfurl_links": false,
	})
}

// escapeForSlack escapes Slack's own markup, and then breaks that of the services that imitate it.
func escapeForSlack(text string) string {
	return defuse(strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text))
}
