package app

import (
	"context"
	"errors"
	"net"
	"strconv"
	"sync"
	"sync/atomic"

	"siterelay/cmd/internal/process"
	"siterelay/config"
	"siterelay/relay/platform"
	"siterelay/relay/tokens"
)

// errRejoined ends an App whose joined file has changed. Nearly every part knows the site's name, so all are built anew.
var errRejoined = errors.New("the gateway starts again, since it has joined or left a hub")

// inheritance is what an App under Serve has from the one before. For the first, every field is zero.
type inheritance struct {
	config *config.Config
	// tokens has the short-lived ones, which are in no file.
	tokens *tokens.Store
	port   uint16
}

// Serve is New and Run for a gateway that may join or leave a hub while it runs. It then starts again inside the
// process, so that no service manager sees it stop. OnReady is called at the first start only.
func Serve(ctx context.Context, options Options) error {
	// Between two Apps a SIGHUP must not end the process.
	_, stopRequests := platform.NotifyReload()
	defer stopRequests()

	var current atomic.Pointer[App]
	var notifier sync.WaitGroup
	defer notifier.Wait()
	notifying, stopNotifying := context.WithCancel(ctx)
	defer stopNotifying()
	onReady := options.OnReady
	options.OnReady = sync.OnceFunc(func() {
		if onReady != nil {
			onReady()
		}
		log := current.Load().log
		notifier.Go(func() { process.NotifySystemd(notifying, log, func() error { return current.Load().progress() }) })
	})

	next := &inheritance{}
	for {
		a, err := newApp(options, next)
		if err != nil {
			return err
		}
		current.Store(a)
		err = a.Run(ctx)
		if !errors.Is(err, errRejoined) {
			return err
		}
		if ctx.Err() != nil {
			return nil
		}
		next = a.bequeath()
	}
}

// bequeath is for an App that is closed.
func (a *App) bequeath() *inheritance {
	// The file may have been damaged since it was checked. The next App then loads the config itself, and says so.
	cfg, _ := config.Rejoined(a.startConfig, a.config.Load())
	return &inheritance{config: cfg, tokens: a.tokens, port: a.listeners.address.Port()}
}

func (a *App) loadStartConfig() (*config.Config, error) {
	if a.inherited != nil && a.inherited.config != nil {
		return a.inherited.config, nil
	}
	return a.loadConfig()
}

func (i *inheritance) openTokens(dataDir string) *tokens.Store {
	if i == nil || i.config == nil {
		return tokens.Open(dataDir)
	}
	return i.tokens
}

// listenAt keeps the port that the system chose for the App before.
func (i *inheritance) listenAt(address string) string {
	if i == nil || i.port == 0 {
		return address
	}
	host, _, _ := net.SplitHostPort(address) // The config has checked it.
	return net.JoinHostPort(host, strconv.Itoa(int(i.port)))
}
