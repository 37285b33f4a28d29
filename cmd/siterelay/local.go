package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"siterelay/rtc/client"
)

const socketName = "siterelay.sock"

// socketPath names the Unix socket in a data folder. The kernel takes about 100 bytes, so on Linux a longer path
// goes through a descriptor of the folder, which stays open.
func socketPath(dir string) (string, error) {
	path := filepath.Join(dir, socketName)
	if len(path) < 100 {
		return path, nil
	}
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return "", fmt.Errorf("open data folder: %w", err)
	}
	return fmt.Sprintf("/proc/self/fd/%d/%s", fd, socketName), nil
}

// listenLocal is for the holder of the data folder's lock, to whom any socket there is a dead gateway's.
func listenLocal(dir string) (net.Listener, error) {
	path, err := socketPath(dir)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(path)
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, fmt.Errorf("open the local socket: %w", err)
	}
	if err := os.Chmod(path, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

var errNotRunning = errors.New("no gateway is running")

// local reaches the running gateway, as an admin. The error wraps errNotRunning if there is none.
func (a *app) local() (*client.Gateway, error) {
	dir, err := a.findDataDir()
	if err != nil {
		return nil, err
	}
	path, err := socketPath(dir)
	if err == nil {
		var conn net.Conn
		if conn, err = net.Dial("unix", path); err == nil {
			conn.Close()
			return client.NewGateway(client.Endpoint{Socket: path})
		}
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("you may not open the data folder %s: run this with sudo", dir)
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED):
		return nil, fmt.Errorf("%w on the data folder %s: start it, or name its folder with --data-dir", errNotRunning, dir)
	}
	return nil, err
}

const localTimeout = time.Minute

func (a *app) get(ctx context.Context, path string, reply any) error {
	return a.call(ctx, http.MethodGet, path, nil, reply)
}

func (a *app) post(ctx context.Context, path string, body, reply any) error {
	return a.call(ctx, http.MethodPost, path, body, reply)
}

func (a *app) call(ctx context.Context, method, path string, body, reply any) error {
	gateway, err := a.local()
	if err != nil {
		return err
	}
	defer gateway.Close()
	ctx, cancel := context.WithTimeout(ctx, localTimeout)
	defer cancel()
	err = gateway.Do(ctx, method, path, body, reply)
	if refusal, ok := errors.AsType[*client.HTTPError](err); ok && refusal.Message != "" {
		return errors.New(refusal.Message)
	}
	return err
}
