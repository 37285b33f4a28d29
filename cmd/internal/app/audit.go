package app

import (
	"context"
	"time"

	"siterelay/relay/tokens"
)

const tokenAuditInterval = 2 * time.Second

// auditTokens logs each token that comes or goes. It compares lists, since other processes change the tokens too.
func (a *App) auditTokens(ctx context.Context, before []tokens.Token) {
	ticks := time.Tick(tokenAuditInterval)
	for {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		now, err := a.tokens.List()
		if err != nil {
			continue // watchFiles makes this a notice.
		}
		for _, token := range tokensNotIn(before, now) {
			a.log.Info("token added", "audit", true, "name", token.Name, "role", token.Role)
		}
		for _, token := range tokensNotIn(now, before) {
			a.log.Info("token ended", "audit", true, "name", token.Name, "role", token.Role)
		}
		before = now
	}
}

// tokensNotIn gives those of the candidates that list lacks.
func tokensNotIn(list, candidates []tokens.Token) []tokens.Token {
	listed := map[string]bool{}
	for _, token := range list {
		listed[token.Hash] = true
	}
	var missing []tokens.Token
	for _, token := range candidates {
		if !listed[token.Hash] {
			missing = append(missing, token)
		}
	}
	return missing
}
