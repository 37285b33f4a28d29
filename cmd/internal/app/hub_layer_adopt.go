package app

import (
	"context"
	"errors"
	"fmt"

	"siterelay/cmd/internal/settings"
	"siterelay/config"
	"siterelay/config/edit"
)

// AdoptHubLayer ends the hub's layer at a site that no longer takes config from a hub. With keep, its entries become
// those of the dashboard first, so a kill at any moment leaves each of them in force. It gives their number.
func AdoptHubLayer(ctx context.Context, sources config.Sources, keep bool, reload func(context.Context) error) (adopted int, err error) {
	cfg, err := loadAdoptable(sources, keep)
	if err != nil {
		return 0, err
	}
	path := cfg.ManagedDocument().Path
	unlock, err := edit.LockManaged(ctx, sources.MainFile(), path)
	if err != nil {
		return 0, err
	}
	defer unlock()
	change := Change{Sources: sources, Layer: path}
	change.Edit = func() ([]*edit.File, error) {
		// The dashboard may have saved a change before the lock was taken.
		locked, err := loadAdoptable(sources, keep)
		if err != nil || !keep {
			return nil, err
		}
		managed, err := edit.Parse(path, locked.ManagedDocument().Text)
		if err != nil {
			return nil, err
		}
		adopted, err = settings.Adopt(locked, managed)
		return []*edit.File{managed}, err
	}
	change.Check = func(next *config.Config) error {
		_, err := next.WithHubFiles(nil)
		return err
	}
	if _, err := change.store(ctx); err != nil {
		return 0, err
	}
	// The layer is emptied and not deleted, since a running gateway would take that for a loss and write it anew.
	if err := storeHubFiles(cfg.DataDir, nil); err != nil {
		return 0, err
	}
	if err := reload(ctx); err != nil {
		return 0, fmt.Errorf("the config is saved, but the running gateway has not taken it: %w", err)
	}
	return adopted, nil
}

func loadAdoptable(sources config.Sources, keep bool) (*config.Config, error) {
	cfg, err := config.Load(sources)
	if err != nil {
		return nil, err
	}
	if err := cfg.CheckWhole(); err != nil {
		return nil, err
	}
	switch {
	case cfg.Uplink.Manage:
		return nil, errors.New(`this site still takes config from its hub: first run "siterelay leave", or set manage = false under [uplink]`)
	case cfg.HubUnusable() != nil && keep:
		return nil, fmt.Errorf("%s: %w; restore a backup, or add --drop to do without it", config.HubLayerName, cfg.HubUnusable())
	case cfg.HubUnusable() == nil && len(cfg.HubFiles()) == 0:
		return nil, errors.New("this site has no config from a hub")
	}
	return cfg, nil
}
