package demo

import (
	"context"
	"hash/crc32"
	"math/rand/v2"
	"path/filepath"
	"time"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/membership"
	"siterelay/config"
	"siterelay/devices"
	"siterelay/devices/shop"
	"siterelay/relay/join"
	"siterelay/relay/retry"
)

const (
	// branchHistoryDays is shorter than the market's, since a dozen are written before the demo opens.
	branchHistoryDays = 30
	// A shop that loses its power does so soon, for long enough that the hub calls it offline, and then now and again.
	firstPowerCutAfter = 20 * time.Second
	powerCutLasts      = time.Minute
	betweenPowerCuts   = 4 * time.Minute
)

// branch is one shop of the chain, and its part in the story.
type branch struct {
	name string
	shop.Branch
	losesPower, neverJoins, keepsOwnConfig bool
	// handWritten is its gateway's own config.
	handWritten string
}

// branches is the chain. When it opens, one shop cannot take cards and one is on its last terminal.
func branches() []branch {
	const unplugged = devices.ReasonUnreachable
	with := func(tills int, faults map[string]string) shop.Branch {
		return shop.Branch{Tills: tills, FirstFaults: faults}
	}
	return []branch{
		{name: "airport", Branch: with(4, map[string]string{"till-3-printer": "paper_out", "till-1-terminal": "end_of_day_required"})},
		{name: "castle-street", Branch: with(2, nil)},
		{name: "harbour", Branch: with(3, map[string]string{"till-2-printer": "paper_low"})},
		{name: "high-street", Branch: with(3, nil)},
		{name: "lakeside", Branch: with(2, nil), losesPower: true},
		{name: "market-hall", Branch: with(2, map[string]string{"till-2-terminal": unplugged})},
		{name: "north-gate", Branch: with(2, map[string]string{"parcel-labels": "ribbon_out"})},
		// It clashes with the chain's config, which the shop therefore refuses.
		{name: "old-town", Branch: with(2, nil), handWritten: "[[group]]\nname = \"Checkout\"\nneeds = { terminal = 1 }\n"},
		{name: "retail-park", Branch: with(5, map[string]string{"till-4-scanner": unplugged, "office-printer": "supply_low"})},
		{name: "riverside", neverJoins: true},
		{name: "station", Branch: with(1, map[string]string{"till-1-terminal": unplugged})},
		{name: "university", Branch: with(2, nil), keepsOwnConfig: true},
	}
}

// runBranch gives a shop a past and its devices, has it join with a code, and runs its gateway until ctx ends.
func (c *chain) runBranch(ctx context.Context, b branch, code string, opened func()) error {
	dir := filepath.Join(c.dir, b.name)
	seed := uint64(crc32.ChecksumIEEE([]byte(b.name)))
	story := historyOf{plan: b.Plan(), days: branchHistoryDays, seed: seed, earlier: int(seed % 20)}
	if err := story.write(dir, time.Now()); err != nil {
		return err
	}
	simulated, err := shop.OpenBranch(b.Branch, rand.Uint64())
	if err != nil {
		return err
	}
	defer simulated.Close()
	if err := storeDevices(dir, b.name, simulated); err != nil {
		return err
	}
	sources, err := writeConfig(dir, map[string]string{"listen": anyLoopbackPort}, b.handWritten)
	if err != nil {
		return err
	}
	if err := joinHub(ctx, sources, code, !b.keepsOwnConfig); err != nil {
		return err
	}
	stop := simulate(ctx, simulated)
	defer stop()

	for powerLasts := firstPowerCutAfter; ; powerLasts = betweenPowerCuts {
		gateway, err := c.newApp(app.Gateway{}, sources)
		if err != nil {
			return err
		}
		opened()
		if !b.losesPower {
			return gateway.Run(ctx)
		}
		powered, release := context.WithTimeout(ctx, powerLasts)
		err = gateway.Run(powered)
		release()
		if err != nil || !retry.Sleep(ctx, powerCutLasts) {
			return err
		}
	}
}

// joinHub does what "siterelay join CODE [--manage] --max-role operator" does.
func joinHub(ctx context.Context, sources config.Sources, text string, manage bool) error {
	code, err := join.ParseCode(text)
	if err != nil {
		return err
	}
	gateway, err := membership.Find(ctx, sources)
	if err != nil {
		return err
	}
	_, err = gateway.Join(ctx, code, membership.Rights{Manage: &manage, MaxRole: new("operator")})
	return err
}
