package rollout

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"siterelay/relay/internal/backhaul"
)

// model is what the admin and the shop have asked for, kept apart from the code under test.
type model struct {
	files map[string]string
	// safe holds the site's own entries that the hub has had, and that nobody has deleted. deleted holds those that
	// the hub has known to be deleted, and deleting those that it has yet to hear of.
	safe, deleting, deleted map[string]bool
}

func TestC1LossRepeatsAndKillsLeaveEveryFileAndEveryOwnEntry(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inChain(t, "shop", func(t *testing.T, c *chain, h *testHub) {
				steps := rand.New(rand.NewPCG(seed, 0))
				c.random = rand.New(rand.NewPCG(seed, 1))
				c.loss = 0.15
				m := model{files: map[string]string{}, safe: map[string]bool{}, deleting: map[string]bool{}, deleted: map[string]bool{}}
				for n := range 50 {
					m.step(c, h, steps, n)
					for range steps.IntN(6) {
						c.run(time.Millisecond)
						m.check(t, h)
					}
				}
				c.mu.Lock()
				c.loss = 0
				c.mu.Unlock()
				c.restart("shop")
				c.run(20 * time.Second)
				m.check(t, h)
				if status := h.status("shop"); status.State != "applied" || h.kept("shop") != c.shops["shop"].Own() {
					t.Fatalf("in the end the site is %+v, or its copy differs", status)
				}
			})
		})
	}
}

func (m *model) step(c *chain, h *testHub, random *rand.Rand, n int) {
	s := c.shops["shop"]
	name := fmt.Sprint("file-", random.IntN(3))
	// One text in four needs several pieces.
	padding := strings.Repeat("x", random.IntN(4)/3*2*backhaul.PieceBytes)
	switch random.IntN(10) {
	case 0, 1:
		m.files[name] = fmt.Sprint("text-", n, padding)
		h.apply(name, m.files[name], "sh*", "")
	case 2:
		delete(m.files, name)
		h.apply(name, "other", "elsewhere", "")
	case 3:
		delete(m.files, name)
		_ = h.Withdraw(Change{Name: name}) // It may not be there.
	case 4, 5:
		s.add(fmt.Sprint("entry-", n, padding))
	case 6:
		// An entry is deleted only from a gateway that the hub's copy is of: any other may still get it back.
		if own := strings.Fields(s.Own()); len(own) > 0 && s.managed != nil && h.copies.info("shop").Gateway == s.managed.Report().Gateway {
			entry := own[random.IntN(len(own))]
			s.remove(entry)
			delete(m.safe, entry)
			m.deleting[entry] = true
		}
	case 7:
		h.restart()
	case 8:
		c.restart("shop")
	default:
		// A deletion that never reached the hub dies with the gateway.
		clear(m.deleting)
		c.replace("shop")
	}
}

func (m *model) check(t *testing.T, h *testHub) {
	t.Helper()
	s := h.chain.shops["shop"]
	own, kept := strings.Fields(s.Own()), strings.Fields(h.kept("shop"))
	if h.reports["shop"] == s.managed.Report() && h.status("shop").State == "applied" && !maps.Equal(s.texts(), m.files) {
		t.Fatalf("the site is shown as applied with %.12q, want %.12q", s.texts(), m.files)
	}
	for entry := range m.safe {
		if !slices.Contains(kept, entry) {
			t.Fatalf("the copy has lost %.12s", entry)
		}
	}
	for _, entry := range own {
		if m.deleting[entry] || m.deleted[entry] {
			t.Fatalf("%.12s has come back", entry)
		}
		if slices.Contains(kept, entry) {
			m.safe[entry] = true
		}
	}
	if slices.Equal(own, kept) {
		maps.Copy(m.deleted, m.deleting)
	}
}
