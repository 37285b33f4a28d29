package alerts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	attemptTimeout = 15 * time.Second
	// stopGrace lets an attempt finish during a reload or shutdown. Cut short, it would be sent again.
	stopGrace     = 2 * time.Second
	firstRetry    = 500 * time.Millisecond
	slowestRetry  = time.Minute
	maxRetryAfter = time.Hour
)

func newClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 30 * time.Second},
		Timeout:   attemptTimeout,
		// Following one would turn a POST into a GET, and the alert would be lost with a 200.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// refusal is an answer other than 2xx.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r refusal) Error() string {
	return fmt.Sprintf("it answered %d %s", r.status, http.StatusText(r.status))
}

// request makes one attempt. Its error leaves out the URL and the reply's body, which may hold a secret.
func request(ctx context.Context, client *http.Client, method, address string, header http.Header, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL is malformed")
	}
	maps.Copy(req.Header, header)
	req.Header.Set("User-Agent", "siterelay")
	reply, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, 64<<10) // Only so that the connection can be used again.
	if reply.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.ParseInt(reply.Header.Get("Retry-After"), 10, 32)
	return refusal{reply.StatusCode, min(time.Duration(seconds)*time.Second, maxRetryAfter)}
}

// attempt runs send with a context that outlives ctx by stopGrace.
func attempt(ctx context.Context, send func(context.Context) error) error {
	lenient, cancel := context.WithTimeout(context.WithoutCancel(ctx), attemptTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() {
		pause(lenient, stopGrace)
		cancel()
	})
	defer stop()
	return send(lenient)
}

// backoff is the wait after some failures in a row. Its jitter keeps many gateways from retrying in step.
func backoff(failures int, err error) time.Duration {
	wait := min(firstRetry<<min(failures-1, 10), slowestRetry)
	refused, _ := errors.AsType[refusal](err)
	return max(wait-rand.N(wait/4), refused.retryAfter)
}

// pause reports whether ctx outlasted d.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
