package senders

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"siterelay/relay/alerts/internal/attempt"
	"siterelay/relay/alerts/internal/web"
	"siterelay/relay/escape"
	"siterelay/relay/event"
	"siterelay/relay/lazy"
)

const (
	pagerDutyOrigin = "https://events.pagerduty.com"
	pagerDutyPath   = "/v2/enqueue"
	// maxSummaryBytes is PagerDuty's limit in characters. In bytes, it holds however those are counted.
	maxSummaryBytes = 1024
)

var routingKey = lazy.Regexp(`^[A-Za-z0-9]{32}$`)

// pagerDuty sends the steps of an incident to PagerDuty's Events API v2.
type pagerDuty struct{}

func (pagerDuty) form() Form {
	return Form{
		Label: "PagerDuty",
		Help:  "In PagerDuty, add an Events API v2 integration to a service, and copy its integration key.",
		Fields: []Field{
			{Key: "token", Label: "Integration key", Required: true},
			{Key: "url", Label: "Address", Hint: "Only for another region.", Example: "https://events.eu.pagerduty.com", Advanced: true},
		},
	}
}

func (pagerDuty) check(target Target) []Mistake {
	switch {
	case target.Token == "":
		return []Mistake{{"token", "is required: the integration key of an Events API v2 integration"}}
	case target.URL != "": // Other services take these events too, with keys of their own form.
		return checkHTTP(target)
	case !routingKey.MatchString(target.Token):
		return []Mistake{{"token", "must be an integration key, which has 32 letters and digits; a key for the REST API will not do"}}
	}
	return nil
}

func (pagerDuty) maxBytes(Target) int { return 4000 }

func (pagerDuty) send(ctx context.Context, client *Client, _ string, message Message) error {
	if message.Incident.Key == "" {
		return &attempt.Error{Kind: attempt.Refused, Err: errors.New("PagerDuty takes only incidents")}
	}
	target := client.target
	step := pagerDutyEvent{RoutingKey: target.Token, Action: message.Incident.Action, DedupKey: message.Incident.Key}
	if step.Action == Trigger {
		step.describe(message)
	}
	return web.Request(ctx, client.http, http.MethodPost, pagerDutyURL(target), jsonHeader(), marshal(step), target.Token)
}

// pagerDutyURL adds the API's path to an address that has none, such as that of the EU region.
func pagerDutyURL(target Target) string {
	address := cmp.Or(target.URL, pagerDutyOrigin)
	if parsed := parseURL(address, "http", "https"); parsed != nil && strings.Trim(parsed.Path, "/") == "" {
		return parsed.JoinPath(pagerDutyPath).String()
	}
	return address
}

type pagerDutyEvent struct {
	RoutingKey string `json:"routing_key"`
	Action     Action `json:"event_action"`
	DedupKey   string `json:"dedup_key"`
	// The rest is only for a trigger.
	Payload   pagerDutyPayload `json:"payload,omitzero"`
	Client    string           `json:"client,omitempty"`
	ClientURL string           `json:"client_url,omitempty"`
	Links     []pagerDutyLink  `json:"links,omitempty"`
}

type pagerDutyPayload struct {
	Summary   string            `json:"summary"`
	Source    string            `json:"source"`
	Severity  Severity          `json:"severity"`
	Component string            `json:"component,omitempty"`
	Group     string            `json:"group,omitempty"`
	Class     string            `json:"class,omitempty"`
	Details   map[string]string `json:"custom_details,omitempty"`
}

type pagerDutyLink struct {
	Href string `json:"href"`
	Text string `json:"text"`
}

// describe defuses all text, since PagerDuty passes incidents on to chat rooms.
func (e *pagerDutyEvent) describe(message Message) {
	e.Client = "siterelay"
	e.Payload = pagerDutyPayload{
		Summary:  inBytes(maxSummaryBytes).cut(safeLine(message.Title)),
		Source:   cmp.Or(message.Site, e.Client),
		Severity: cmp.Or(message.Incident.Severity, Critical),
		Details:  map[string]string{"message": defuse(message.Body())},
	}
	var first Line
	if len(message.Lines) > 0 {
		first = message.Lines[0]
	}
	if first.Device != nil {
		e.Payload.addDevice(*first.Device)
	}
	e.ClientURL = cmp.Or(first.Link, message.Link)
	if e.ClientURL != "" {
		e.Links = []pagerDutyLink{{Href: e.ClientURL, Text: "Open in siterelay"}}
	}
}

func (p *pagerDutyPayload) addDevice(device event.Device) {
	p.Source = cmp.Or(device.Site, p.Source)
	p.Component = device.ID
	p.Group = safeLine(device.Group)
	p.Class = cmp.Or(strings.Join(device.Reasons, ", "), string(device.State))
	details := map[string]string{"name": device.Name, "kind": string(device.Kind), "state": string(device.State), "detail": device.Detail}
	if device.Since > 0 {
		details["since"] = time.UnixMilli(device.Since).UTC().Format(time.RFC3339)
	}
	for name, value := range details {
		if value != "" {
			p.Details[name] = safeLine(value)
		}
	}
}

// safeLine is for a device's text as the device gave it.
func safeLine(text string) string { return defuse(escape.Line(text)) }
