// Package membership has a gateway join a hub, or leave it. It changes one file in the data folder (store.go), whether
// or not the gateway runs, and then has a running one take that up.
//
// Start at Find, and go on to Gateway.Join. A code works once, so all that can be checked is checked before it is spent.
package membership

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/backup"
	"siterelay/cmd/internal/local"
	"siterelay/config"
	"siterelay/relay/join"
	"siterelay/relay/retry"
)

const (
	// restartWait is for a running gateway to start again, and hubWait for the hub to hear from it then.
	restartWait = time.Minute
	hubWait     = 10 * time.Second
	pollEvery   = 50 * time.Millisecond
)

// ErrNotJoined is for what only a gateway that has joined can do.
var ErrNotJoined = errors.New("this gateway has not joined a hub")

// Gateway is the gateway of one data folder, as it was found.
type Gateway struct {
	DataDir string
	// Running is nil for one that is stopped.
	Running *app.UplinkStatus
	// Stored is nil if it has not joined, or if storedErr says why that is unknown.
	Stored    *config.Joined
	storedErr error
	sources   config.Sources
	socket    local.Client
}

// Rights is what a hub may do at the site. A nil field is left as it is, or in a join has its default.
type Rights struct {
	Manage  *bool
	MaxRole *string
}

// Find changes nothing. It fails for a data folder that is not a real gateway's.
func Find(ctx context.Context, sources config.Sources) (*Gateway, error) {
	dir, err := config.DataDir(sources)
	if err != nil {
		return nil, err
	}
	g := &Gateway{DataDir: dir, sources: sources, socket: local.Client{DataDir: func() (string, error) { return dir, nil }}}
	var status app.UplinkStatus
	err = g.socket.Get(ctx, app.UplinkPath, &status)
	_, rosterErr := os.Lstat(filepath.Join(dir, config.RosterName))
	switch {
	case err == nil:
		g.Running = &status
	case errors.Is(err, local.ErrNotRunning):
		status.IsHub = rosterErr == nil
	case g.socket.Get(ctx, "/v1/gateway", nil) == nil:
		return nil, errors.New("the gateway that is running is an older version: restart it first")
	default:
		return nil, err
	}
	if status.IsHub {
		return nil, fmt.Errorf("%s is a hub's data folder: run this at the shop, or name the gateway's folder with --data-dir", dir)
	}
	if status.IsDemo {
		return nil, fmt.Errorf(`%s is the demo's data folder: "siterelay demo --chain" shows a hub`, dir)
	}
	g.Stored, g.storedErr = config.ReadJoined(dir)
	return g, backup.CheckFinished(dir)
}

// Join spends a code, and stores what it gives in place of any earlier hub.
func (g *Gateway) Join(ctx context.Context, code join.Code, rights Rights) (*config.Joined, error) {
	if err := g.checkChange(rights); err != nil {
		return nil, err
	}
	credential, err := join.Redeem(ctx, code)
	if errors.Is(err, join.ErrUsed) && g.Stored != nil {
		return nil, fmt.Errorf("%w. This gateway stays joined as %s", err, g.Stored.Site)
	}
	if err != nil {
		return nil, err
	}
	joined := rights.over(config.Joined{
		Site:     credential.Site,
		URL:      credential.URL,
		Pin:      credential.Pin,
		Stream:   credential.Stream,
		Password: credential.Password,
		MaxRole:  "viewer",
	})
	if err := store(g.DataDir, joined); err != nil {
		return nil, fmt.Errorf(`%w. The code is spent: mend that, and get a new one with "siterelay sites add %s --replace"`, err, joined.Site)
	}
	return joined, nil
}

// SetRights needs no code.
func (g *Gateway) SetRights(rights Rights) (*config.Joined, error) {
	if g.Stored == nil {
		return nil, cmp.Or(g.storedErr, ErrNotJoined)
	}
	if err := g.checkChange(rights); err != nil {
		return nil, err
	}
	joined := rights.over(*g.Stored)
	return joined, store(g.DataDir, joined)
}

// Leave also removes a joined file that is damaged.
func (g *Gateway) Leave() error {
	if _, err := os.Lstat(config.JoinedFile(g.DataDir)); !errors.Is(err, fs.ErrNotExist) {
		return store(g.DataDir, nil)
	}
	if handWritten, _ := g.handWritten(); handWritten["uplink.url"] != "" {
		return fmt.Errorf("%w: its [uplink] is written by hand, at %s. Delete it there, and restart the gateway", ErrNotJoined, handWritten["uplink.url"])
	}
	return ErrNotJoined
}

func (r Rights) over(joined config.Joined) *config.Joined {
	if r.Manage != nil {
		joined.Manage = *r.Manage
	}
	if r.MaxRole != nil {
		joined.MaxRole = *r.MaxRole
	}
	return &joined
}

// checkChange refuses a joined file that could not be stored, or that would not come into force as it was asked for.
func (g *Gateway) checkChange(rights Rights) error {
	handWritten, err := g.handWritten()
	if err != nil {
		return err
	}
	if at := handWritten["uplink.url"]; at != "" {
		return fmt.Errorf("nothing was changed, since this gateway has a hand-written [uplink], at %s: delete that first, and reload", at)
	}
	for _, key := range slices.Sorted(maps.Keys(handWritten)) {
		if (key == "uplink.manage" && rights.Manage != nil) || (key == "uplink.max_role" && rights.MaxRole != nil) {
			return fmt.Errorf("nothing was changed, since %s sets %s, which would overrule the flag: delete that line and reload, or leave the flag out", handWritten[key], key)
		}
	}
	if err := CheckWritable(config.JoinedFile(g.DataDir)); err != nil {
		return fmt.Errorf("nothing was changed, since the data folder %s cannot be written: %w", g.DataDir, err)
	}
	return nil
}

// handWritten gives the keys of [uplink] that are in force or in the files. A running gateway keeps its config if those have a mistake.
func (g *Gateway) handWritten() (map[string]string, error) {
	keys := map[string]string{}
	if g.Running != nil {
		maps.Copy(keys, g.Running.HandWritten)
	}
	cfg, err := config.Load(g.sources.WithJoined(g.DataDir, nil))
	switch {
	case err != nil && g.Running == nil:
		return nil, fmt.Errorf("nothing was changed, since the config has a mistake:\n%w", err)
	case err != nil:
		return keys, nil //nolint:nilerr // The running gateway has given the keys in force.
	case cfg.IsHub() && g.Running == nil:
		return nil, errors.New("nothing was changed, since this is a hub's config: run this at the shop")
	}
	maps.Copy(keys, cfg.HandWrittenUplink())
	return keys, nil
}

// TakeUp has a running gateway put the stored file in force, and gives nil if none runs.
// With awaitHub it also waits a little for the hub to store the gateway's first message.
func (g *Gateway) TakeUp(ctx context.Context, awaitHub bool) (*app.UplinkStatus, error) {
	status, err := g.awaitRestart(ctx)
	if status == nil || !awaitHub {
		return status, err
	}
	ctx, cancel := context.WithTimeout(ctx, hubWait)
	defer cancel()
	for !status.Up && ctx.Err() == nil {
		retry.Sleep(ctx, pollEvery)
		_ = g.socket.Get(ctx, app.UplinkPath, status) // With no answer, the last one stands.
	}
	return status, nil
}

func (g *Gateway) awaitRestart(ctx context.Context) (*app.UplinkStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, restartWait)
	defer cancel()
	hasAnswered := false
	for ctx.Err() == nil {
		var status app.UplinkStatus
		err := g.socket.Post(ctx, app.UplinkPath, nil, &status)
		switch {
		case errors.Is(err, local.ErrNotRunning) && !hasAnswered:
			return nil, nil
		case status.Error != "":
			return nil, fmt.Errorf("the change is saved, but the running gateway has not taken it:\n%s", status.Error)
		case err == nil && !status.Restarting:
			return &status, nil
		}
		hasAnswered = true
		retry.Sleep(ctx, pollEvery)
	}
	return nil, errors.New("the change is saved, but the gateway has not come back: its log says why")
}
