// Package demo runs the real gateway and drivers against a simulated shop on loopback. Start with Run.
// history.go gives the shop a past, so that the reports have something to show. config.go gives it its config.
// RunChain, in chain.go, runs a hub and many such shops, which branch.go lists.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"time"

	"siterelay/cmd/internal/app"
	"siterelay/config"
	"siterelay/devices/shop"
	"siterelay/relay/datafile"
	"siterelay/relay/past"
	"siterelay/relay/tokens"
)

// Started describes a demo that is ready to be opened.
type Started struct {
	Devices int
	DataDir string
	// AdminLink signs in as "front-desk", and OperatorLink as "back-office".
	AdminLink, OperatorLink string
}

// Run serves the demo until ctx ends. Its data is in a temporary folder, unless a flag names one.
func Run(ctx context.Context, sources config.Sources, version string, onReady func(Started)) error {
	scratch, removeScratch, err := datafile.Scratch("siterelay-demo-")
	if err != nil {
		return err
	}
	defer removeScratch()
	dataDir := cmp.Or(sources.Flags["data_dir"], filepath.Join(scratch, "data"))
	emptyConfig, err := prepareDataDir(dataDir)
	if err != nil {
		return err
	}
	sources.File = cmp.Or(sources.File, emptyConfig)
	sources.Flags["data_dir"] = dataDir
	sources.Flags["site"] = "demo-market"
	sources.Flags["manage"] = "true"

	simulated, err := shop.Open(scratch, rand.Uint64())
	if err != nil {
		return err
	}
	defer simulated.Close()
	if err := storeDevices(dataDir, "", simulated); err != nil {
		return err
	}
	started := Started{Devices: len(simulated.Devices()), DataDir: dataDir}
	gateway, err := app.New(app.Options{
		Role:       app.Gateway{},
		LoadConfig: func() (*config.Config, error) { return loadConfig(sources, simulated) },
		Version:    version,
		Simulated:  true,
		OnReady:    func() { onReady(started) },
	})
	if err != nil {
		return err
	}
	defer gateway.Close()
	started.AdminLink, err = newLink(gateway, "front-desk", tokens.Admin)
	if err != nil {
		return err
	}
	started.OperatorLink, err = newLink(gateway, "back-office", tokens.Operator)
	if err != nil {
		return err
	}

	stop := simulate(ctx, simulated)
	defer stop()
	return gateway.Run(ctx)
}

// simulate has a shop's devices break and mend, until ctx ends or stop has returned.
func simulate(ctx context.Context, simulated *shop.Shop) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { simulated.Run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// prepareDataDir gives an empty folder a history, and marks a folder as a demo's with an empty config file,
// which also keeps this machine's own config out. It refuses a real gateway's folder, whose devices the demo would remove.
func prepareDataDir(dir string) (emptyConfig string, err error) {
	emptyConfig = filepath.Join(dir, "demo.toml")
	if _, err := os.Stat(emptyConfig); err == nil {
		return emptyConfig, nil
	}
	if _, err := os.Stat(filepath.Join(dir, "siterelay.db")); err == nil {
		return "", fmt.Errorf("%s holds a real gateway's data: leave out --data-dir, or name an empty folder", dir)
	}
	if err := marketHistory().write(dir, time.Now()); err != nil && !errors.Is(err, past.ErrNotEmpty) {
		return "", err
	}
	return emptyConfig, os.WriteFile(emptyConfig, nil, 0o600)
}

// newLink replaces the token that an earlier demo in the same folder gave this name.
func newLink(gateway *app.App, name string, role tokens.Role) (string, error) {
	store := gateway.Tokens()
	if _, err := store.Revoke(tokens.Revocation{Name: name}); err != nil && !errors.Is(err, tokens.ErrNotFound) {
		return "", err
	}
	secret, err := store.Create(tokens.Token{Name: name, Scope: tokens.Scope{Role: role}})
	return gateway.Info().URL + "/#token=" + secret, err
}
