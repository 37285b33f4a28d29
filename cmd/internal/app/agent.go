package app

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"siterelay/cmd/internal/agent"
	"siterelay/cmd/internal/process"
	"siterelay/cmd/internal/service"
	"siterelay/config"
	"siterelay/devices/drivers"
	"siterelay/relay/platform"
)

// RunAgent probes a config's devices and reports them to a gateway until ctx ends, and reloads them at each SIGHUP.
// The config decides options.Log. A Windows service gives ready, and may have no devices yet, since an installer starts it.
func RunAgent(ctx context.Context, options agent.Options, loadConfig func() (*config.Config, error), ready service.Ready) error {
	requests, stopRequests := platform.NotifyReload()
	defer stopRequests()
	cfg, err := loadConfig()
	if err != nil {
		return err
	}
	options.Log = process.NewLogger(cfg.LogFormat, cfg.Level())
	running := configuredAgent{agent: agent.New(options), drivers: newDriverTable(cfg), log: options.Log, mayBeEmpty: ready != nil}
	if err := running.apply(cfg); err != nil {
		return err
	}
	serviceRequests := make(chan struct{}, 1)
	if ready != nil {
		ready(func() {
			select {
			case serviceRequests <- struct{}{}:
			default: // It is merged with the one that waits.
			}
		})
	}

	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	background.Go(func() { process.NotifySystemd(ctx, running.log, running.agent.Progress) })
	background.Go(func() { process.ReleaseStartPages(ctx) })
	background.Go(func() {
		for {
			select {
			case <-requests:
				running.reload(loadConfig)
			case <-serviceRequests:
				running.reload(loadConfig)
			case <-ctx.Done():
				return
			}
		}
	})
	return running.agent.Run(ctx)
}

// configuredAgent is an agent, and the drivers that it keeps across reloads.
type configuredAgent struct {
	agent      *agent.Agent
	drivers    *drivers.Table
	log        *slog.Logger
	mayBeEmpty bool
}

func (c configuredAgent) reload(loadConfig func() (*config.Config, error)) {
	cfg, err := loadConfig()
	if err == nil {
		err = c.apply(cfg)
	}
	if err != nil {
		c.log.Error("reload refused; the old config stays", "error", err)
	}
}

func (c configuredAgent) apply(cfg *config.Config) error {
	var list []agent.Device
	for _, d := range cfg.Devices {
		if d.Pushed() {
			c.log.Warn("skipped: a push: device belongs in the gateway's config", "device", d.ID)
			continue
		}
		if d.DependsOn != "" {
			c.log.Warn("depends_on counts only in the gateway's config", "device", d.ID)
		}
		polled, err := openDriver(c.drivers, d)
		if err != nil {
			return err
		}
		list = append(list, agent.Device{Polled: polled, Name: d.Name, Group: d.Group, Kind: d.Kind, Details: detailsOf(d)})
	}
	if len(list) == 0 && !c.mayBeEmpty {
		return errors.New("nothing to probe: give --config a file with a [[device]] for each device on this till")
	}
	if len(list) == 0 {
		c.log.Warn("nothing to probe: add a [[device]] to the config, and reload")
	}
	c.agent.Set(list)
	c.log.Info("probing", "devices", len(list))
	return nil
}
