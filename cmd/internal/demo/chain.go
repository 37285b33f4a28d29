package demo

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/local"
	"siterelay/config"
	"siterelay/relay/datafile"
	"siterelay/relay/platform"
	"siterelay/relay/tokens"
)

// anyLoopbackPort keeps a chain's many listeners off the network, and out of each other's way.
const anyLoopbackPort = "127.0.0.1:0"

// chainConfig is what the hub sends to every shop.
const chainConfig = `# Every shop of the chain gets this from the hub.

[[group]]
name = "Checkout"
needs = { terminal = 1, printer = 1 }
`

// ChainStarted describes a chain that is ready to be opened.
type ChainStarted struct {
	Shops, Devices int
	// DataDir is the hub's.
	DataDir string
	// AdminLink signs in to the hub as "head-office", and OperatorLink as "help-desk".
	AdminLink, OperatorLink string
}

// RunChain serves a hub and the simulated shops that join it, until ctx ends. All their data is in a temporary folder.
// Of the user's own config it takes only the flags listen and ice_listen, for the hub.
func RunChain(ctx context.Context, flags map[string]string, version string, onReady func(ChainStarted)) error {
	scratch, removeScratch, err := datafile.Scratch("siterelay-demo-")
	if err != nil {
		return err
	}
	defer removeScratch()
	c := &chain{dir: scratch, version: version}
	hubDir := filepath.Join(scratch, "hub")
	c.hub = local.Client{DataDir: func() (string, error) { return hubDir, nil }}
	sources, err := writeConfig(hubDir, hubFlags(flags), "")
	if err != nil {
		return err
	}
	hub, err := c.newApp(app.Hub{}, sources)
	if err != nil {
		return err
	}
	defer hub.Close()
	started := ChainStarted{Shops: len(branches()), DataDir: hubDir}
	started.AdminLink, err = newLink(hub, "head-office", tokens.Admin)
	if err != nil {
		return err
	}
	started.OperatorLink, err = newLink(hub, "help-desk", tokens.Operator)
	if err != nil {
		return err
	}

	// The hub outlasts its shops, or each would complain of losing it.
	var serving sync.WaitGroup
	hubCtx, stopHub := context.WithCancel(context.WithoutCancel(ctx))
	shopsCtx, fail := context.WithCancelCause(ctx)
	serving.Go(func() { fail(hub.Run(hubCtx)) })
	started.Devices, err = c.open(shopsCtx, fail)
	if err == nil {
		onReady(started)
	} else {
		fail(err)
	}
	<-shopsCtx.Done()
	c.running.Wait()
	stopHub()
	serving.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(shopsCtx)
}

func hubFlags(own map[string]string) map[string]string {
	flags := map[string]string{
		"site":             "demo-chain",
		"listen":           own["listen"],
		"hub.sites_listen": anyLoopbackPort,
		"hub.address":      "127.0.0.1",
	}
	if own["ice_listen"] != "" {
		flags["ice_listen"] = own["ice_listen"]
	}
	return flags
}

// chain is the shops of a running demo.
type chain struct {
	dir, version string
	hub          local.Client
	running      sync.WaitGroup
}

// writeConfig makes text the one hand-written file of a hub or a gateway. No file or variable of this machine reaches it.
func writeConfig(dataDir string, flags map[string]string, text string) (config.Sources, error) {
	file := filepath.Join(dataDir, "demo.toml")
	const defaults = "ice_listen = %q\nmanage = true\n"
	if err := platform.MakePrivateFolder(dataDir); err != nil {
		return config.Sources{}, err
	}
	if err := os.WriteFile(file, fmt.Appendf(nil, defaults+"%s", anyLoopbackPort, text), 0o600); err != nil {
		return config.Sources{}, err
	}
	flags["data_dir"] = dataDir
	return config.Sources{File: file, Flags: flags, Env: noVariables}, nil
}

func (c *chain) newApp(role app.Role, sources config.Sources) (*app.App, error) {
	// The audit lines of a dozen shops would push the links off the screen.
	onlyErrors := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	return app.New(app.Options{
		Role:       role,
		LoadConfig: func() (*config.Config, error) { return config.Load(sources) },
		Version:    c.version,
		Simulated:  true,
		Log:        onlyErrors.With("at", filepath.Base(sources.Flags["data_dir"])),
	})
}

// open adds the shops as an admin would, and has them join and run until ctx ends. It gives the number of their devices.
func (c *chain) open(ctx context.Context, fail func(error)) (devices int, err error) {
	var request app.AddSites
	for _, b := range branches() {
		request.Sites = append(request.Sites, b.name)
	}
	var added app.AddedSites
	if err := c.hub.Post(ctx, "/v1/sites", request, &added); err != nil {
		return 0, fmt.Errorf("add the shops: %w", err)
	}
	toAll := map[string]any{"text": chainConfig, "sites": []string{"*"}}
	if err := c.hub.Put(ctx, "/v1/configs/all-shops.toml", toAll, nil); err != nil {
		return 0, fmt.Errorf("apply the chain's config: %w", err)
	}
	codes := map[string]string{}
	for _, code := range added.Codes {
		codes[code.Site] = code.Code
	}

	var opening sync.WaitGroup
	for _, b := range branches() {
		if b.neverJoins {
			continue
		}
		devices += len(b.Plan())
		opening.Add(1)
		opened := sync.OnceFunc(opening.Done)
		c.running.Go(func() {
			defer opened()
			if err := c.runBranch(ctx, b, codes[b.name], opened); err != nil {
				fail(fmt.Errorf("the shop %s: %w", b.name, err))
			}
		})
	}
	opening.Wait()
	return devices, context.Cause(ctx)
}
