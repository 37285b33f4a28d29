package uplink

import (
	"maps"
	"slices"
	"sync"
	"time"

	"siterelay/relay/internal/backhaul"
)

// grantTable holds the guests' visits by grant, which stands for a token at the hub. A grant lapses unless the hub
// renews it, so a revocation takes effect even if its order never arrives. The table is safe for concurrent use.
type grantTable struct {
	mu   sync.Mutex
	byID map[string]*grant
}

type grant struct {
	renewedAt time.Time
	visits    []Visit
}

func (t *grantTable) add(id string, visit Visit) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID == nil {
		t.byID = map[string]*grant{}
	}
	if t.byID[id] == nil {
		t.byID[id] = &grant{}
	}
	g := t.byID[id]
	g.renewedAt = time.Now()
	g.visits = append(g.visits, visit)
}

func (t *grantTable) list() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.byID))
}

func (t *grantTable) renew(ids []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range ids {
		if g := t.byID[id]; g != nil {
			g.renewedAt = time.Now()
		}
	}
}

func (t *grantTable) revoke(ids []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range ids {
		if g := t.byID[id]; g != nil {
			g.endVisits(true)
			delete(t.byID, id)
		}
	}
}

// expire drops the grants that have lapsed, and those whose visits are all over.
func (t *grantTable) expire() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, g := range t.byID {
		g.visits = slices.DeleteFunc(g.visits, isOver)
		if len(g.visits) == 0 || time.Since(g.renewedAt) >= backhaul.GrantLease {
			g.endVisits(false)
			delete(t.byID, id)
		}
	}
}

func (g *grant) endVisits(revoked bool) {
	for _, visit := range g.visits {
		visit.End(revoked)
	}
}

func isOver(visit Visit) bool {
	select {
	case <-visit.Over:
		return true
	default:
		return false
	}
}
