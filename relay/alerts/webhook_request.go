package alerts

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"siterelay/devices"
	"siterelay/relay/alerts/internal/web"
	"siterelay/relay/escape"
	"siterelay/relay/event"
)

// webhookBody is the JSON that a webhook gets.
type webhookBody struct {
	Type  string        `json:"type"`
	Site  string        `json:"site"`
	From  devices.State `json:"from,omitempty"`
	To    devices.State `json:"to,omitempty"`
	Event *event.Event  `json:"event,omitempty"`
	// After is the last position before a gap.
	After *int64 `json:"after,omitempty"`
	// Refused is the webhook-id of a request that is about to be passed over.
	Refused string `json:"refused,omitempty"`
}

// post makes one attempt, with the headers of Standard Webhooks. The id stays the same through retries.
func (w Webhook) post(ctx context.Context, client *http.Client, id string, body webhookBody) error {
	encoded, err := event.Marshal(body)
	if err != nil {
		return err
	}
	encoded = escape.JSON(encoded)
	now := time.Now()
	header := http.Header{
		"Content-Type":      {"application/json"},
		"Webhook-Id":        {id},
		"Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)},
	}
	if w.Secret != "" {
		signature, err := w.sign(id, now, encoded)
		if err != nil {
			return fmt.Errorf("sign: %w", err)
		}
		header.Set("Webhook-Signature", signature)
	}
	return quotedUnless(w.NoQuotes, web.Request(ctx, client, http.MethodPost, w.URL, header, encoded))
}

func (w Webhook) sign(id string, at time.Time, body []byte) (string, error) {
	signer, err := standardwebhooks.NewWebhookRaw([]byte(w.Secret))
	if strings.HasPrefix(w.Secret, "whsec_") {
		signer, err = standardwebhooks.NewWebhook(w.Secret)
	}
	if err != nil {
		return "", err
	}
	return signer.Sign(id, at, body)
}
