package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"siterelay/cmd/internal/settings"
	"siterelay/config"
	"siterelay/config/edit"
	"siterelay/relay/datafile"
	"siterelay/relay/uplink"
)

// The hub changes its layer by the steps of ChangeConfig: check, store with one rename, then apply.
// hub_layer_adopt.go ends the layer at a site that has left.
// hub_layer_notices.go looks after the stored files, and hub_layer_missing.go tells what a restore did not bring back.

const (
	// hubActor is the hub in the audit trail.
	hubActor = "hub"
	// maxLinesForHub bounds a list of mistakes that goes to the hub.
	maxLinesForHub = 5
)

var errOptedOut = errors.New("this site no longer takes config from a hub")

// hubStore is the config, as far as the uplink may reach it.
type hubStore struct {
	app *App

	mu sync.Mutex
	// shared and tokenNames are as they were when the site last was opted in, so nothing newer leaves it.
	shared     *config.Config
	tokenNames []string
	generation int64
}

// configStore is nil unless the site has opted in.
func (a *App) configStore(cfg *config.Config) uplink.ConfigStore {
	if !cfg.Uplink.Manage {
		return nil
	}
	return &hubStore{app: a, shared: cfg}
}

// look brings the store up to date with the config in force.
func (s *hubStore) look() (site settings.Site, generation int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cfg := s.app.config.Load()
	names := s.app.tokenNames()
	if cfg.Uplink.Manage && (cfg != s.shared || !slices.Equal(names, s.tokenNames)) {
		s.shared = cfg
		s.tokenNames = names
		s.generation++
	}
	return settings.Site{Config: s.shared, Tokens: s.tokenNames}, s.generation
}

// tokenNames leaves out the tokens that end by themselves, such as invitations.
func (a *App) tokenNames() []string {
	list, _ := a.tokens.List() // A file that cannot be read becomes a notice.
	names := map[string]bool{}
	for _, token := range list {
		if token.Expires.IsZero() {
			names[token.Name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func (s *hubStore) Generation() int64 {
	_, generation := s.look()
	return generation
}

func (s *hubStore) Files() []uplink.ConfigFile {
	var list []uplink.ConfigFile
	cfg := s.app.config.Load()
	for _, file := range cfg.HubFiles() {
		list = append(list, uplink.ConfigFile{Name: file.Name, Text: file.Text, InConflict: cfg.HasConflictIn(file)})
	}
	return list
}

func (s *hubStore) Conflict() string {
	cfg := s.app.config.Load()
	if err := cfg.HubUnusable(); err != nil {
		return fmt.Sprintf("the gateway's %s cannot be used: %v", config.HubLayerName, err)
	}
	return firstLines(cfg.HubConflicts())
}

func firstLines(lines []string) string {
	if len(lines) > maxLinesForHub {
		lines = append(slices.Clone(lines[:maxLinesForHub]), "and more")
	}
	return strings.Join(lines, "\n")
}

func (s *hubStore) Apply(ctx context.Context, files []uplink.ConfigFile) error {
	a := s.app
	if err := a.lockChanging(ctx); err != nil {
		return tryLater(err)
	}
	defer a.changing.Unlock()
	old := a.config.Load()
	if !old.Uplink.Manage {
		return errOptedOut
	}
	var list []config.HubFile
	for _, file := range files {
		list = append(list, config.HubFile{Name: file.Name, Text: file.Text})
	}
	cfg, refusal := old.WithHubFiles(list)
	if refusal == nil {
		refusal = a.checkHubConfig(cfg)
	}
	if refusal == nil {
		return a.takeHubFiles(cfg)
	}
	a.log.Warn("config from the hub is refused", "audit", true, "actor", hubActor, "files", namesOfHubFiles(list), "error", refusal)
	if cfg = old.WithHubFilesThatFit(ctx, list, a.checkHubConfig); cfg != old {
		if err := a.takeHubFiles(cfg); err != nil {
			return err
		}
	}
	return errors.New(firstLines(strings.Split(refusal.Error(), "\n")))
}

func namesOfHubFiles(list []config.HubFile) string {
	var names []string
	for _, file := range list {
		names = append(names, file.Name)
	}
	return strings.Join(names, " ")
}

// takeHubFiles stores the hub's files of cfg, and puts it in force. The caller holds changing.
func (a *App) takeHubFiles(cfg *config.Config) error {
	if err := storeHubFiles(a.startConfig.DataDir, cfg.HubFiles()); err != nil {
		a.log.Error("config from the hub cannot be stored", "error", err)
		return tryLater(fmt.Errorf("the gateway cannot write to its disk: %w", err))
	}
	a.log.Info("config from the hub applied", "audit", true, "actor", hubActor, "files", namesOfHubFiles(cfg.HubFiles()), "devices", len(cfg.Devices))
	if err := a.applyManaged(cfg); err != nil {
		a.log.Error("config from the hub is stored, but not yet in force", "error", err)
		return tryLater(err)
	}
	return nil
}

func tryLater(cause error) error { return fmt.Errorf("%w: %w", uplink.ErrTryLater, cause) }

func storeHubFiles(dataDir string, list []config.HubFile) error {
	return datafile.Write(config.HubLayerFile(dataDir), config.EncodeHubLayer(list))
}

// checkHubConfig says why this machine cannot run a config that has other files from the hub. The caller holds changing.
func (a *App) checkHubConfig(cfg *config.Config) error {
	if len(cfg.Devices) > len(a.config.Load().Devices) {
		if err := cfg.CheckCapacity(); err != nil {
			return err
		}
	}
	_, err := openDrivers(a.drivers, cfg)
	return err
}

func (s *hubStore) Own() string {
	site, _ := s.look()
	record, _ := readMissing(s.app.startConfig.DataDir) // A record that cannot be read becomes a notice.
	site.Missing = record.Missing
	text, _ := site.Own() // It fails only for a text that the config in force has parsed.
	return text
}

func (s *hubStore) Restore(ctx context.Context, text string) error {
	a := s.app
	kept, err := settings.ReadKept(text)
	if err != nil {
		return err
	}
	var added int
	var missing []settings.Missing
	_, err = a.changeManaged(ctx, settings.Change{
		Actor: hubActor,
		Edit: func(cfg *config.Config, managed *edit.File) (err error) {
			if !cfg.Uplink.Manage {
				return errOptedOut
			}
			added, missing, err = kept.AddTo(cfg, managed)
			return err
		},
		// The record is stored first, so that no kill leaves a restore that seems complete and is not.
		Check: func(next *config.Config) error { return a.recordMissing(next, missing, time.Now()) },
		Stored: func() {
			a.log.Info("config restored from the hub", "audit", true, "actor", hubActor, "entries", added)
		},
	})
	if err != nil && !errors.Is(err, errOptedOut) {
		return tryLater(err)
	}
	return err
}
