package process

import (
	"context"
	"time"

	"siterelay/relay/platform"
	"siterelay/relay/retry"
)

// startTail is the time after being ready that still belongs to the start: the first polls, and the uplink's connection.
const startTail = 500 * time.Millisecond

// ReleaseStartPages is for a process that has just become ready. Its start ran a little of every package that is linked,
// and Linux maps much around each page that is touched, so most of the binary would count as resident for good.
func ReleaseStartPages(ctx context.Context) {
	retry.Sleep(ctx, startTail)
	if ctx.Err() == nil {
		platform.ReleaseProgramPages()
	}
}
