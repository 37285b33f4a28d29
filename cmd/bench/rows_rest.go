//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"siterelay/rtc/client"
	"siterelay/rtc/wire"
)

// maxGrowth is how many more MB may be resident than with the binary of -against.
const maxGrowth = 8

// moment is a gateway's memory at a named point of its life.
type moment struct {
	name string
	footprint
}

func (b *bench) rest(ctx context.Context) ([]figure, error) {
	held, figures, err := b.restWithClients(ctx)
	if err != nil || b.against == "" {
		return figures, err
	}
	older := *b
	older.binary = b.against
	older.profiles = ""
	heldBefore, _, err := older.restWithClients(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.against, err)
	}
	figures = append(figures, compare(moment{"2,000 devices", held}, heldBefore)...)
	shops, err := b.restingShops(ctx)
	if err != nil {
		return nil, err
	}
	shopsBefore, err := older.restingShops(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.against, err)
	}
	for i, now := range shops {
		figures = append(figures, compare(now, shopsBefore[i].footprint)...)
	}
	return figures, nil
}

func compare(now moment, before footprint) []figure {
	return []figure{
		sized(now.name+": resident", now.resident),
		sized("  more than the older binary", now.resident-before.resident).atMost(maxGrowth),
		sized("  anonymous", now.anonymous),
		sized("  anonymous, more than the older binary", now.anonymous-before.anonymous),
	}
}

// awaitStart lets a gateway hand back the pages of its start. Work that came sooner would have its pages handed back too.
func (b *bench) awaitStart(ctx context.Context) error { return sleep(ctx, 3*b.duration/10) }

func (b *bench) restWithClients(ctx context.Context) (footprint, []figure, error) {
	deviceCount := b.scaled(usualDevices)
	g, err := b.newGateway(ctx, deviceCount, "")
	if err != nil {
		return footprint{}, nil, err
	}
	defer g.close()
	if err := errors.Join(b.awaitStart(ctx), fill(ctx, g, 0, deviceCount, 100, 100, nil)); err != nil {
		return footprint{}, nil, err
	}
	var before int64
	var cpu time.Duration
	var began time.Time
	err = b.hold(ctx, g, b.scaled(10), deviceCount, 6*b.duration, func() {
		before, _ = g.written() // the second reading reports the error
		cpu = g.cpu()
		began = time.Now()
	})
	after, writtenErr := g.written()
	held, heldErr := g.footprint()
	return held, []figure{
		sized("resident", held.resident).atMost(45),
		sized("of which anonymous", held.anonymous),
		measured(fmt.Sprintf("written to disk in %s", 6*b.duration), float64(after-before), "bytes"),
		busyShare("siterelay", g.cpu()-cpu, began),
	}, errors.Join(err, writtenErr, heldErr)
}

type restingShop struct {
	name        string
	deviceCount int
	uplink      bool
}

// restingShops runs its gateways side by side, since each takes minutes and next to no CPU.
func (b *bench) restingShops(ctx context.Context) ([]moment, error) {
	shops := []restingShop{{"empty", 0, false}, {"40 polled", b.scaled(40), false}}
	if b.natsBinary != "" {
		shops = append(shops, restingShop{"empty, uplink", 0, true}, restingShop{"40 polled, uplink", b.scaled(40), true})
	}
	moments := make([][]moment, len(shops))
	group, ctx := errgroup.WithContext(ctx)
	for i, shop := range shops {
		group.Go(func() (err error) {
			moments[i], err = b.restShop(ctx, shop)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(moments...), err
}

func (b *bench) restShop(ctx context.Context, shop restingShop) ([]moment, error) {
	config, closeDevices, err := simulateAll(shop.deviceCount)
	defer closeDevices()
	if err != nil {
		return nil, err
	}
	if !shop.uplink {
		return b.followShop(ctx, shop, config)
	}
	server, err := b.startNATS(ctx, 0)
	if err != nil {
		return nil, err
	}
	defer server.close()
	url := server.(*broker).url
	dir, err := os.MkdirTemp(b.dir, "hub")
	if err != nil {
		return nil, err
	}
	hub, err := b.newServerIn(ctx, dir, shop.deviceCount, "", "hub", "--nats", url)
	if err != nil {
		return nil, err
	}
	defer hub.close()
	moments, err := b.followShop(ctx, shop, fmt.Sprintf("%s[uplink]\nurl = %q\n", config, url))
	if err != nil {
		return nil, err
	}
	return moments, hub.awaitReady(ctx, func() error { return hub.sitesOnline(ctx, 1) })
}

// followShop measures soon after the start, after the runtime's own collection at two minutes, and after a dashboard.
func (b *bench) followShop(ctx context.Context, shop restingShop, config string) (moments []moment, err error) {
	g, err := b.newGateway(ctx, shop.deviceCount, config)
	if err != nil {
		return nil, err
	}
	defer g.close()
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"started", func() error { return b.awaitStart(ctx) }},
		{"later", func() error { return sleep(ctx, 13*b.duration) }},
		{"after a dashboard", func() error { return errors.Join(g.visit(ctx), sleep(ctx, b.duration)) }},
	} {
		if err := step.run(); err != nil {
			return nil, err
		}
		held, err := g.footprint()
		if err != nil {
			return nil, err
		}
		moments = append(moments, moment{shop.name + ", " + step.name, held})
	}
	return moments, g.awaitReady(ctx, func() error { return g.allOnline(ctx) })
}

// visit is a dashboard that fetches the page and some history, takes a snapshot over WebRTC, and leaves.
func (g *gateway) visit(ctx context.Context) error {
	for _, path := range []string{"/", "/v1/history"} {
		body, err := g.viewers[0].Open(ctx, http.MethodGet, path, nil)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, body)
		if err := errors.Join(err, body.Close()); err != nil {
			return err
		}
	}
	defer g.dropClients()
	d, err := g.dial(ctx, 0)
	if err != nil {
		return err
	}
	if err := d.conn.Send([]byte(`{"type":"snapshot","req":1,"compress":true}`)); err != nil {
		return err
	}
	return awaitSnapshot(ctx, d.conn)
}

// awaitSnapshot checks no event, since those of polled devices are not the benchmark's readings.
func awaitSnapshot(ctx context.Context, conn *client.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	var m struct{ Type string }
	for m.Type != wire.TypeSnapshot {
		frame, err := conn.Receive(ctx)
		if err != nil {
			return err
		}
		text, err := frame.JSON()
		if err := errors.Join(err, json.Unmarshal(text, &m)); err != nil {
			return err
		}
	}
	return nil
}
