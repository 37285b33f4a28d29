package main

import (
	"context"
	"time"

	"siterelay/relay/tokens"
)

// auditTokens puts in the gateway's log what other processes do to its tokens.
func (g *gateway) auditTokens(ctx context.Context, known []tokens.Token) {
	for tick := time.Tick(2 * time.Second); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		if now, err := g.tokens.List(); err == nil {
			g.auditMissing("token added", now, known)
			g.auditMissing("token ended", known, now)
			known = now
		}
	}
}

func (g *gateway) auditMissing(message string, list, from []tokens.Token) {
	held := map[string]bool{}
	for _, token := range from {
		held[token.Hash] = true
	}
	for _, token := range list {
		if !held[token.Hash] {
			g.log.Info(message, "audit", true, "name", token.Name, "role", token.Role)
		}
	}
}
