package session

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/relay"
	"siterelay/rtc/wire"
)

func TestFanOutIsImmediateWhenQuietAndBatchedInARush(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
		var peers []*peer
		for i := range 100 {
			peers = append(peers, g.live(fmt.Sprint("operator", i)))
		}
		sentTo := func(p *peer) int64 {
			synctest.Wait()
			p.mu.Lock()
			defer p.mu.Unlock()
			return p.sent
		}
		base := g.relay.Head().Seq
		g.emit(1, 1)
		for _, p := range peers {
			equal(t, "sent with no time passing", sentTo(p), base+1)
		}
		const rush = 300
		for range rush {
			advance(time.Millisecond)
			g.emit(1, 1)
			for _, p := range peers[:cohorts] {
				if behind := g.relay.Head().Seq - sentTo(p); behind > maxGap.Milliseconds()+1 {
					t.Fatalf("a client is %d ms behind", behind)
				}
			}
		}
		advance(maxGap)
		for _, p := range peers {
			frames := p.out.take(wire.TypeEvents)
			equal(t, "last event", contiguous(t, base, frames), base+1+rush)
			if most := rush/int(maxGap.Milliseconds()) + 3; len(frames) > most {
				t.Fatalf("got %d frames, want at most %d", len(frames), most)
			}
		}
	})
}
