// Package web makes the HTTP requests of webhooks, senders and the heartbeat. Its errors hold no secret.
package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"siterelay/relay/retry"
)

// maxDrainedBytes is how much of a reply is read, only so that the connection can be used again.
const maxDrainedBytes = 64 << 10

// NewClient returns a client that follows no redirect. A redirect would turn a POST into a GET, and lose the alert with a 200.
func NewClient(timeout time.Duration) *http.Client {
	return &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 30 * time.Second},
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// StatusError is an answer other than 2xx.
type StatusError struct {
	Status int
	// RetryAfter is the wait that the answer asks for, or zero.
	RetryAfter time.Duration
}

func (e StatusError) Error() string {
	return fmt.Sprintf("it answered %d %s", e.Status, http.StatusText(e.Status))
}

// Request makes one attempt. Its error leaves out the URL and the reply's body, which may hold a secret.
func Request(ctx context.Context, client *http.Client, method, address string, header http.Header, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL is malformed")
	}
	maps.Copy(request.Header, header)
	request.Header.Set("User-Agent", "siterelay")
	reply, err := client.Do(request)
	if withURL, failed := errors.AsType[*url.Error](err); failed { // Do gives no other kind of error.
		return withURL.Err
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, maxDrainedBytes) // The status alone decides.
	if reply.StatusCode/100 == 2 {
		return nil
	}
	return StatusError{Status: reply.StatusCode, RetryAfter: retry.After(reply.Header)}
}
