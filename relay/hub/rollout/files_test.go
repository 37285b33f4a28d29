package rollout

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"siterelay/relay/datafile"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/uplink"
)

const settle = 3 * time.Second

func TestFilesFollowTheirPatternsAndReachAShopThatWasOff(t *testing.T) {
	t.Parallel()
	inChain(t, "n1 n2 s1", func(t *testing.T, c *chain, h *testHub) {
		c.switchOff("n2")
		h.apply("a", "1", "n*", "")
		h.expect("n1 pending", "n2 pending", "s1 applied")
		c.run(settle)
		h.restart()
		h.expect("n1 applied a=1", "n2 pending", "s1 applied")
		c.restart("n2")
		c.run(settle)
		h.expect("n1 applied a=1", "n2 applied a=1", "s1 applied")

		h.apply("a", "1", "*1", "")
		h.apply("b", "2", "*", "")
		c.run(settle)
		h.expect("n1 applied a=1 b=2", "n2 applied b=2", "s1 applied a=1 b=2")

		c.switchOff("s1")
		must(t, h.Withdraw(Change{Name: "a"}))
		h.restart()
		c.restart("s1")
		c.run(settle)
		h.expect("n1 applied b=2", "n2 applied b=2", "s1 applied b=2")
		c.expectQuiet()
	})
}

func TestARefusedFileIsSentAgainOnlyWhenTheSiteChanges(t *testing.T) {
	t.Parallel()
	inChain(t, "shop", func(t *testing.T, c *chain, h *testHub) {
		h.apply("a", "1", "*", "")
		c.shops["shop"].add("till")
		c.run(settle)
		h.apply("b", "till", "*", "")
		c.run(settle)
		h.expect("shop refused a=1")
		h.expectError("shop", "b clashes")
		if list := h.List(); list[0].Counts["applied"] != 1 || list[1].Counts["refused"] != 1 {
			t.Errorf("the files are listed as %+v", list)
		}
		h.restart()
		c.expectQuiet()
		c.shops["shop"].remove("till")
		c.run(settle)
		h.expect("shop applied a=1 b=till")
	})
}

func TestAConflictCountsOnlyAgainstItsOwnFile(t *testing.T) {
	t.Parallel()
	inChain(t, "shop", func(t *testing.T, c *chain, h *testHub) {
		h.apply("a", "1", "*", "")
		h.apply("b", "till", "*", "")
		c.run(settle)
		s := c.shops["shop"]
		s.add("till")
		s.edit(func() { s.files = []uplink.ConfigFile{s.files[0], {Name: "b", Text: "till", InConflict: true}} })
		c.run(settle)
		h.expect("shop refused a=1 b=till")
		if list := h.List(); list[0].Counts["applied"] != 1 || list[1].Counts["refused"] != 1 {
			t.Errorf("the files are listed as %+v", list)
		}
	})
}

func TestAPassingFailureIsPendingAndIsTriedAgain(t *testing.T) {
	t.Parallel()
	inChain(t, "shop", func(t *testing.T, c *chain, h *testHub) {
		s := c.shops["shop"]
		s.edit(func() { s.failure = fmt.Errorf("%w: the disk is full", uplink.ErrTryLater) })
		h.apply("a", "1", "*", "")
		c.run(2 * time.Minute)
		h.expect("shop pending")
		h.expectError("shop", "the disk is full")
		if s.applies < 3 || s.applies > 8 {
			t.Errorf("it was tried %d times in two minutes", s.applies)
		}
		must(t, locked(s.memoryConfig, func() error { s.failure = nil; return nil }))
		c.run(maxRetry + settle)
		h.expect("shop applied a=1")
	})
}

func TestATrialHoldsTheOthersAtWhatTheyHad(t *testing.T) {
	t.Parallel()
	inChain(t, "a b c", func(t *testing.T, c *chain, h *testHub) {
		file := Change{Name: "f"}
		h.apply("f", "1", "*", "c")
		c.run(settle)
		h.expect("a applied", "b applied", "c applied f=1")
		must(t, h.Cancel(file))
		c.run(settle)
		h.expect("a applied", "b applied", "c applied")

		h.apply("f", "1", "*", "")
		c.run(settle)
		c.switchOff("a")
		h.apply("f", "2", "a b", "1") // b, which is online
		c.restart("a")
		c.run(settle)
		h.apply("f", "3", "a b", "1") // b again, which has the version to mend
		h.restart()
		c.replace("c")
		c.run(settle)
		h.expect("a applied f=1", "b applied f=3", "c applied f=1")
		want := map[string]int{"applied": 1, "pending": 0, "refused": 0, "unmanaged": 0, "waiting": 2}
		if counts := h.List()[0].Counts; !maps.Equal(counts, want) {
			t.Errorf("the counts are %v", counts)
		}
		must(t, h.Cancel(file))
		c.run(settle)
		h.expect("a applied f=1", "b applied f=1", "c applied f=1")

		h.apply("f", "4", "a b", "a,c")
		must(t, h.Promote(file))
		c.run(settle)
		h.expect("a applied f=4", "b applied f=4", "c applied")
		if err := h.Promote(file); !errors.Is(err, ErrNoTrial) {
			t.Errorf("a second promotion gives %v", err)
		}
	})
}

func TestAHubWithADamagedCatalogTakesNothingFromASite(t *testing.T) {
	t.Parallel()
	inChain(t, "shop", func(t *testing.T, c *chain, h *testHub) {
		h.apply("a", "first", "*", "")
		h.apply("b", "2", "*", "")
		c.run(settle)
		path := filepath.Join(h.dir, CatalogName)
		stored, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path, []byte(strings.Replace(string(stored), `"text":"first"`, `"text":"fir5t"`, 1)), 0o600))
		h.restart()
		c.expectQuiet()
		if datafile.Aside(path) == "" {
			t.Error("the damaged file was not kept")
		}
		h.apply("a", "3", "*", "")
		c.run(settle)
		h.expect("shop pending a=3 b=2")
		h.expectError("shop", "also has b,")
		must(t, h.Withdraw(Change{Name: "b"}))
		c.run(settle)
		h.expect("shop applied a=3")
	})
}

func TestOfTwoHubsTheOneChangedLastWinsAndNeitherFights(t *testing.T) {
	t.Parallel()
	inChain(t, "shop", func(t *testing.T, c *chain, h *testHub) {
		other := c.addHub()
		h.apply("a", "1", "*", "")
		c.run(settle)
		other.apply("a", "2", "*", "")
		c.run(settle)
		c.restart("shop")
		c.expectQuiet()
		other.expect("shop applied a=2")
		h.expectError("shop", "later config")

		must(t, other.Withdraw(Change{Name: "a"}))
		c.run(settle)
		c.expectQuiet()
		h.expect("shop pending")
		h.apply("a", "1", "*", "")
		c.run(settle)
		c.expectQuiet()
		h.expect("shop applied a=1")
	})
}

func TestALateOrderUndoesNothing(t *testing.T) {
	t.Parallel()
	inChain(t, "shop", func(_ *testing.T, c *chain, h *testHub) {
		h.apply("a", "1", "*", "")
		late := backhaul.Encode(backhaul.ConfigChange{Stamp: h.present().Stamp, Put: map[string][]byte{"a": []byte("1")}})
		h.apply("a", "2", "*", "")
		c.run(settle)
		c.hubs = nil
		s := c.shops["shop"]
		s.managed.Handle(&backhaul.ConfigOrder{Epoch: s.epoch, Piece: backhaul.PieceAt(late, backhaul.Digest(late), 0)})
		c.run(settle)
		h.expect("shop applied a=2")
	})
}

func TestFilesWorkUpToTheirLimits(t *testing.T) {
	t.Parallel()
	inChain(t, "shop", func(t *testing.T, c *chain, h *testHub) {
		largest := strings.Repeat("\n", MaxFileBytes)
		for _, name := range []string{"a", "b", "c", "d"} {
			h.apply(name, largest, "*", "")
		}
		c.run(30 * time.Second)
		if h.status("shop").State != "applied" || c.shops["shop"].texts()["d"] != largest {
			t.Fatalf("with the most that a site takes, it is %+v", h.status("shop"))
		}
		h.apply("e", "1", "*", "")
		h.expectError("shop", "at most 64 files from the hub, and 4 MiB")
		c.expectQuiet()
	})
}

func TestAWrongRequestChangesNothing(t *testing.T) {
	t.Parallel()
	inChain(t, "shop", func(t *testing.T, _ *chain, h *testHub) {
		text, all := new("1"), []string{"*"}
		for want, request := range map[string]Request{
			"sites: name the sites":    {Text: text},
			`sites: "[" is not a glob`: {Text: text, Sites: []string{"["}},
			"text: a new file needs":   {Sites: all},
			"text: the file is over":   {Text: new(strings.Repeat("#", MaxFileBytes+1)), Sites: all},
			"first: a trial needs":     {Text: text, Sites: all, First: "0"},
			"first: name the sites":    {Text: text, Sites: all, First: " "},
			"first: there is no site":  {Text: text, Sites: all, First: "other"},
		} {
			if err := h.Apply(Change{Name: "a"}, request); err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
		for _, name := range []string{"", "..", "a/b", "a\nb", "\xff", strings.Repeat("a", 101)} {
			if h.Apply(Change{Name: name}, Request{Text: text, Sites: all}) == nil {
				t.Errorf("the name %q was taken", name)
			}
		}
		h.dir = filepath.Join(h.dir, "gone")
		h.restart()
		if err := h.Apply(Change{Name: "a"}, Request{Text: text, Sites: all}); err == nil || len(h.List()) > 0 {
			t.Errorf("a file that could not be stored gives %v, and the list is %v", err, h.List())
		}
	})
}
