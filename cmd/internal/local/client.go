package local

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"siterelay/relay/event"
	"siterelay/relay/platform"
	"siterelay/rtc/client"
	"siterelay/rtc/wire"
)

// ErrNotRunning means that nothing listens on the data folder's socket.
var ErrNotRunning = errors.New("no gateway is running")

const (
	requestTimeout  = time.Minute
	historyPageSize = 1000
)

// Client makes requests to the running gateway. If there is none, its errors wrap ErrNotRunning.
type Client struct {
	// DataDir is called for each request, since a command may change the config that names the folder.
	DataDir func() (string, error)
}

// Dial gives a connection for more than single requests. The caller must close it.
func (c Client) Dial() (*client.Gateway, error) {
	dir, err := c.DataDir()
	if err != nil {
		return nil, err
	}
	path, err := findSocket(dir)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("you may not open the data folder %s: run this %s", dir, platform.AsAdministrator)
	case errors.Is(err, fs.ErrNotExist) || platform.IsRefused(err):
		return nil, fmt.Errorf("%w on the data folder %s: start it, or name its folder with --data-dir", ErrNotRunning, dir)
	case err != nil:
		return nil, err
	}
	return client.NewGateway(client.Endpoint{Socket: path})
}

// findSocket gives the socket's path, if something listens on it.
func findSocket(dataDir string) (string, error) {
	path, err := socketPath(dataDir)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	conn, err := platform.DialSocket(ctx, path)
	if err != nil {
		return "", err
	}
	conn.Close()
	return path, nil
}

// Get decodes the answer into reply, unless that is nil.
func (c Client) Get(ctx context.Context, path string, reply any) error {
	return c.request(ctx, http.MethodGet, path, nil, reply)
}

// Post sends body as JSON and decodes the answer into reply. Either may be nil.
func (c Client) Post(ctx context.Context, path string, body, reply any) error {
	return c.request(ctx, http.MethodPost, path, body, reply)
}

// Put is as Post.
func (c Client) Put(ctx context.Context, path string, body, reply any) error {
	return c.request(ctx, http.MethodPut, path, body, reply)
}

// Delete decodes the answer into reply, unless that is nil.
func (c Client) Delete(ctx context.Context, path string, reply any) error {
	return c.request(ctx, http.MethodDelete, path, nil, reply)
}

func (c Client) request(ctx context.Context, method, path string, body, reply any) error {
	gateway, err := c.Dial()
	if err != nil {
		return err
	}
	defer gateway.Close()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err = gateway.Do(ctx, method, path, body, reply)
	if refusal, ok := errors.AsType[*client.HTTPError](err); ok && refusal.Message != "" {
		return errors.New(refusal.Message)
	}
	return err
}

// Command sends a command such as "maintenance.start". A refusal is a *wire.Error.
func (c Client) Command(ctx context.Context, name string, args any) error {
	encoded, err := json.Marshal(args)
	if err != nil {
		return err
	}
	command := wire.Command{Type: wire.TypeCommand, ID: rand.Text(), Name: name, Args: encoded}
	var result wire.Result
	if err := c.Post(ctx, "/v1/commands", command, &result); err != nil {
		return err
	}
	if result.Error != nil {
		return result.Error
	}
	return nil
}

// HasDevice reports whether a gateway is running and knows the device.
func (c Client) HasDevice(ctx context.Context, id string) bool {
	return c.Get(ctx, "/v1/devices/"+url.PathEscape(id), nil) == nil
}

// History gives the last events that match a query of GET /v1/history, oldest first, and whether there are older ones.
// A limit of zero means all.
func (c Client) History(ctx context.Context, query url.Values, limit int) (events []event.Event, more bool, err error) {
	events = []event.Event{}
	more = true
	for more && (limit == 0 || len(events) < limit) {
		pageSize := historyPageSize
		if limit > 0 {
			pageSize = min(pageSize, limit-len(events))
		}
		query.Set("limit", strconv.Itoa(pageSize))
		var page struct {
			Events []event.Event
			More   bool
			Next   int64
		}
		if err := c.Get(ctx, "/v1/history?"+query.Encode(), &page); err != nil {
			return nil, false, err
		}
		events = append(events, page.Events...)
		more = page.More
		query.Set("before", strconv.FormatInt(page.Next, 10))
	}
	slices.Reverse(events)
	return events, more, nil
}
