package hub

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/hub/internal/tracker"
	"siterelay/relay/hub/rollout"
	"siterelay/relay/internal/backhaul"
)

const (
	// reconsiderWait is how long a change of config waits for the follower to publish the sites' new states.
	reconsiderWait = 2 * time.Second
	pieceTimeout   = 6 * time.Second
)

// configs joins the hub to its rollout, for which it is the rollout.Chain.
type configs struct {
	*rollout.Rollout
	hub *Hub
	// requests asks the follower to look at every site, and then to close the channel.
	requests chan chan struct{}

	mu sync.Mutex
	// decoded spares the routes from decoding a site's stored report more than once.
	decoded map[string]decodedReport
}

type decodedReport struct {
	checkpoint []byte
	report     *backhaul.ConfigReport
}

// OpenConfigs reads the config that the hub keeps for its sites. Call it before Run. Without it, the hub manages none.
func (h *Hub) OpenConfigs() error {
	c := &configs{hub: h, requests: make(chan chan struct{}), decoded: map[string]decodedReport{}}
	opened, err := rollout.Open(h.relay.Dir(), c, h.options.Log)
	if err != nil {
		return err
	}
	c.Rollout = opened
	h.configs = c
	return nil
}

// Configs gives what OpenConfigs opened.
func (h *Hub) Configs() *rollout.Rollout { return h.configs.Rollout }

// Ask is as in rollout.Chain.
func (c *configs) Ask(ctx context.Context, site string, order backhaul.ConfigOrder) (backhaul.Piece, error) {
	return ask[backhaul.Piece](ctx, c.hub, site, backhaul.Order{Type: backhaul.OrderConfig, Config: &order}, pieceTimeout)
}

// Sites reads what was last committed, so it works while NATS is away.
func (c *configs) Sites() (sites []rollout.Site) {
	for _, record := range c.hub.relay.Snapshot().Events {
		if name, isSite := strings.CutPrefix(record.Entity(), event.SitePrefix); isSite {
			status := statusIn(record)
			sites = append(sites, rollout.Site{
				Name:      name,
				Online:    status.State == devices.Online,
				NotJoined: status.NotJoined(),
				Duplicate: slices.Contains(status.Reasons, event.SiteDuplicate),
				Report:    c.storedReport(name),
			})
		}
	}
	slices.SortFunc(sites, func(a, b rollout.Site) int { return strings.Compare(a.Name, b.Name) })
	return sites
}

func (c *configs) storedReport(site string) *backhaul.ConfigReport {
	checkpoint := c.hub.relay.Checkpoint(tracker.ConfigCheckpoint(site))
	c.mu.Lock()
	defer c.mu.Unlock()
	if !bytes.Equal(checkpoint, c.decoded[site].checkpoint) {
		c.decoded[site] = decodedReport{checkpoint, tracker.DecodeConfigReport(checkpoint)}
	}
	return c.decoded[site].report
}

// Reconsider need not succeed: a follower looks at every site at each check too.
func (c *configs) Reconsider() {
	if !c.hub.following.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), reconsiderWait)
	defer cancel()
	done := make(chan struct{})
	send(ctx, c.requests, done)
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// The rest does nothing on a hub that has opened no configs.

// reconsiderRequests is for the follower.
func (c *configs) reconsiderRequests() <-chan chan struct{} {
	if c == nil {
		return nil
	}
	return c.requests
}

func (f *follower) handleReconsider(done chan struct{}) error {
	defer close(done)
	batch := f.tracker.NewBatch()
	batch.AddAllSites()
	return f.commit(batch)
}

// status is a tracker's ConfigStatus.
func (c *configs) status(site string, report *backhaul.ConfigReport, duplicate bool) event.SiteConfig {
	if c == nil {
		return event.SiteConfig{}
	}
	return c.Status(rollout.Site{Name: site, Duplicate: duplicate, Report: report})
}

// withPresentStatus is for a hub that cannot follow NATS, whose stored states do not show a later change of config.
func (c *configs) withPresentStatus(site event.Site) event.Site {
	if c != nil {
		site.Config = c.status(site.ID, c.storedReport(site.ID), slices.Contains(site.Reasons, event.SiteDuplicate))
	}
	return site
}

func (c *configs) advance(site *tracker.Site) {
	if c != nil {
		epoch, report := site.ConfigReport()
		c.Advance(site.Name(), epoch, report)
	}
}

func (c *configs) forget(site string) error {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	delete(c.decoded, site)
	c.mu.Unlock()
	return c.Forget(site)
}

func (c *configs) close() {
	if c != nil {
		c.Close()
	}
}
