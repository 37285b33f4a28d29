package rollout

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"siterelay/relay/datafile"
	"siterelay/relay/internal/backhaul"
)

func expectOwn(t *testing.T, h *testHub, site, atSite, atHub string) {
	t.Helper()
	if own, kept := h.chain.shops[site].Own(), h.kept(site); own != atSite || kept != atHub {
		t.Fatalf("the site has %.40q and the hub %.40q, want %.40q and %.40q", own, kept, atSite, atHub)
	}
}

func TestOnlyANewGatewayGetsTheKeptConfigBack(t *testing.T) {
	t.Parallel()
	inChain(t, "Shop", func(t *testing.T, c *chain, h *testHub) {
		h.apply("a", "1", "*", "")
		c.shops["Shop"].add("printer", "till")
		c.run(settle)

		c.switchOff("Shop")
		c.shops["Shop"].remove("printer")
		c.restart("Shop")
		c.run(settle)
		expectOwn(t, h, "Shop", "till", "till")

		h.restart()
		c.replace("Shop").add("scanner")
		c.run(settle)
		expectOwn(t, h, "Shop", "scanner till", "scanner till")
		h.expect("Shop applied a=1")

		c.shops["Shop"].remove("till")
		c.restart("Shop")
		c.run(settle)
		expectOwn(t, h, "Shop", "scanner", "scanner")
		c.expectQuiet()

		c.switchOff("Shop")
		must(t, h.Forget("Shop"))
		h.restart()
		c.replace("Shop")
		c.run(settle)
		expectOwn(t, h, "Shop", "", "")
	})
}

func TestASpareThatStandsInTwiceGetsTheLatestConfig(t *testing.T) {
	t.Parallel()
	inChain(t, "shop", func(t *testing.T, c *chain, h *testHub) {
		swapIn := func(s *shop) {
			c.switchOff("shop")
			c.shops["shop"] = s
			c.restart("shop")
			c.run(settle)
		}
		usual := c.shops["shop"]
		usual.add("till")
		c.run(settle)
		spare := c.replace("shop")
		c.run(settle)
		swapIn(usual)
		usual.add("printer")
		c.run(settle)
		swapIn(spare)
		expectOwn(t, h, "shop", "printer till", "printer till")
		c.expectQuiet()
	})
}

func TestAGatewayThatRefusesTheKeptConfigLeavesTheCopy(t *testing.T) {
	t.Parallel()
	inChain(t, "shop", func(t *testing.T, c *chain, h *testHub) {
		c.shops["shop"].add("till")
		c.run(settle)
		s := c.replace("shop")
		s.edit(func() { s.failure = errors.New("too many devices") })
		c.run(settle)
		h.expect("shop refused")
		h.expectError("shop", "could not be put back: too many devices")
		c.expectQuiet()
		expectOwn(t, h, "shop", "", "till")
		s.edit(func() { s.failure = nil })
		c.run(settle)
		expectOwn(t, h, "shop", "till", "till")
	})
}

func TestDamageAtEitherEndLosesNoConfig(t *testing.T) {
	t.Parallel()
	inChain(t, "shop", func(t *testing.T, c *chain, h *testHub) {
		s := c.shops["shop"]
		s.add("till")
		c.run(settle)
		path := h.copies.path("shop")
		stored, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path, stored[:len(stored)-1], 0o600))
		h.restart()
		c.run(settle)
		expectOwn(t, h, "shop", "till", "till")

		state := filepath.Join(s.dir, "hub-sync.json")
		must(t, os.WriteFile(state, []byte("{"), 0o600))
		s.remove("till")
		c.restart("shop")
		c.run(settle)
		expectOwn(t, h, "shop", "till", "till")
		if datafile.Aside(path) == "" || datafile.Aside(state) == "" {
			t.Error("a damaged file was not kept")
		}
	})
}

func TestCopiesAreBounded(t *testing.T) {
	t.Parallel()
	inChain(t, "shop", func(t *testing.T, c *chain, h *testHub) {
		s := c.shops["shop"]
		large := strings.Repeat("x", 10*backhaul.PieceBytes)
		s.add(large)
		c.run(settle)
		s = c.replace("shop")
		c.run(2 * settle)
		expectOwn(t, h, "shop", large, large)

		tooLarge := strings.Repeat("y", backhaul.MaxSiteConfigBytes)
		s.add(tooLarge)
		c.expectQuiet()
		h.expectError("shop", "it is over 4 MiB")

		s.remove(tooLarge)
		s.add("z")
		h.copies.infos["other"] = copyInfo{Bytes: maxLargeBytes}
		c.expectQuiet()
		h.expectError("shop", "may take 64 MiB together")
		expectOwn(t, h, "shop", large+" z", large)

		s.remove(large)
		c.run(settle)
		expectOwn(t, h, "shop", "z", "z")
	})
}

func TestASiteThatKeepsChangingIsHeldToARate(t *testing.T) {
	t.Parallel()
	inChain(t, "shop", func(t *testing.T, c *chain, _ *testHub) {
		for i := range 120 {
			c.shops["shop"].add(strings.Repeat("x", i))
			c.run(500 * time.Millisecond)
		}
		if most := stepBurst + int(time.Minute/stepGap) + 1; c.asks > most {
			t.Errorf("its config was fetched %d times in a minute, want %d at most", c.asks, most)
		}
	})
}

func FuzzStoredFilesOpenOrAreSetAside(f *testing.F) {
	whole := (&catalog{}).with("a", version{Text: "1", Digest: backhaul.Digest("1"), Sites: []string{"*"}}, []string{"shop"}, time.Now())
	f.Add(backhaul.Encode(whole))
	f.Add([]byte(`{"format":1,"files":{"a":{}}}`))
	f.Add([]byte(`{"format":2}`))
	f.Add(append(backhaul.Encode(infoOf("g", []byte("till"))), "\ntill"...))
	f.Fuzz(func(t *testing.T, data []byte) {
		h := &testHub{dir: t.TempDir()}
		paths := []string{filepath.Join(h.dir, CatalogName), filepath.Join(h.dir, copiesFolder, copyName("shop"))}
		must(t, os.Mkdir(filepath.Dir(paths[1]), 0o700))
		for _, path := range paths {
			must(t, os.WriteFile(path, data, 0o600))
		}
		if r, err := Open(h.dir, h, slog.New(slog.DiscardHandler)); err == nil {
			r.List()
			r.Status(Site{Name: "shop", Report: &backhaul.ConfigReport{Gateway: "g", Own: "o"}})
		} else if !strings.Contains(err.Error(), "later release") {
			t.Error(err)
		}
		for _, path := range paths {
			if _, err := os.Stat(path); err != nil && datafile.Aside(path) == "" {
				t.Errorf("%s is gone", path)
			}
		}
	})
}
