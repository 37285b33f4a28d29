//go:build unix

package hub_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"siterelay/cmd/test/rig"
	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/join"
	"siterelay/relay/uplink"
)

// joinedChain is a hub with NATS inside, which is the real binary, and sites that have joined it with codes.
// They are real relays and uplinks in this process.
type joinedChain struct {
	b     *testing.B
	hub   *rig.Gateway
	shops []*relay.Relay
}

func startJoinedChain(b *testing.B, count int) *joinedChain {
	c := &joinedChain{b: b, hub: startHubWithNATSInside(b, ""), shops: make([]*relay.Relay, count)}
	// Real sites have a disk each. These would queue for the hub's.
	memory, err := os.MkdirTemp("/dev/shm", "sites")
	must(b, err)
	b.Cleanup(func() { os.RemoveAll(memory) })
	add := []string{"sites", "add"}
	for i := range count {
		add = append(add, fmt.Sprint("shop-", i))
	}
	var joining errgroup.Group
	joining.SetLimit(8)
	for i, line := range strings.Split(c.hub.Run(add...), "\n") {
		joining.Go(func() (err error) {
			c.shops[i], err = c.startShop(memory, strings.Fields(line)[1])
			return err
		})
	}
	must(b, joining.Wait())
	c.awaitCurrent()
	return c
}

func (c *joinedChain) startShop(dir, codeText string) (*relay.Relay, error) {
	ctx := c.b.Context()
	code, err := join.ParseCode(codeText)
	if err != nil {
		return nil, err
	}
	credential, err := join.Redeem(ctx, code)
	if err != nil {
		return nil, err
	}
	shop, err := relay.Open(relay.Options{Dir: filepath.Join(dir, credential.Site)})
	if err != nil {
		return nil, err
	}
	c.b.Cleanup(shop.Close)
	_, err = shop.Report(ctx, allPrinters(""))
	link := uplink.New(uplink.Options{Relay: shop, Site: credential.Site, Access: credential.Access(), Config: &configInMemory{}})
	var running sync.WaitGroup
	running.Go(func() { link.Run(ctx) })
	c.b.Cleanup(running.Wait)
	return shop, err
}

// awaitCurrent waits until the hub has every site online, and no banner.
func (c *joinedChain) awaitCurrent() {
	// A list of so many sites is costly to make.
	seldom := time.Tick(500 * time.Millisecond)
	rig.Await(c.b, "every site", func() error {
		<-seldom
		var list struct {
			Sites   []event.Site
			Notices []relay.Notice
		}
		must(c.b, json.Unmarshal([]byte(c.hub.Request("/v1/sites", nil)), &list))
		online := 0
		for _, site := range list.Sites {
			if site.State == devices.Online {
				online++
			}
		}
		return rig.Unless(online == len(c.shops) && len(list.Notices) == 0, fmt.Sprint(online, " are online, with the notices ", list.Notices))
	})
}

// configInMemory leaves out the checking and loading of a config, which each real gateway does on its own machine.
type configInMemory struct {
	mu         sync.Mutex
	files      []uplink.ConfigFile
	generation int64
}

func (c *configInMemory) Files() []uplink.ConfigFile {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.files
}

func (c *configInMemory) Apply(_ context.Context, files []uplink.ConfigFile) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.files = files
	c.generation++
	return nil
}

func (c *configInMemory) Generation() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.generation
}

func (*configInMemory) Conflict() string { return "" }

func (*configInMemory) Own() string {
	return strings.Repeat("[[device]]\nid = \"till\"\nurl = \"escpos://192.0.2.1\"\n", devicesPerSite)
}

func (*configInMemory) Restore(context.Context, string) error { return errors.ErrUnsupported }
