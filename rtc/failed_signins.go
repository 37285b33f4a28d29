package rtc

import (
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"siterelay/relay/tokens"
	"siterelay/rtc/api"
)

// An address may send failureBurst different wrong secrets, and then failuresPerSecond, before its refusals are delayed.
const (
	failureBurst      = 20
	failuresPerSecond = 1
	failureDelay      = 100 * time.Millisecond
	// maxFailingAddresses is how many are remembered. One more, and all are forgotten.
	maxFailingAddresses = 4096
)

// failedSignIns slows down the guessing of secrets. Only wrong ones are ever slowed, so nobody can lock another out.
type failedSignIns struct {
	log     *slog.Logger
	logRate rate.Sometimes

	mu        sync.Mutex
	byAddress map[string]*addressFailures
}

type addressFailures struct {
	limiter *rate.Limiter
	// lastHash is that of the last wrong secret. A revoked dashboard that repeats its own is not guessing.
	lastHash string
}

func newFailedSignIns(log *slog.Logger) *failedSignIns {
	return &failedSignIns{
		log:       log,
		logRate:   rate.Sometimes{First: failureBurst, Interval: 10 * time.Second},
		byAddress: map[string]*addressFailures{},
	}
}

// refuse counts and logs a wrong secret, and gives its refusal. It does so late if the address has sent too many.
func (f *failedSignIns) refuse(address, secret, message string) error {
	repeated, overLimit := f.record(address, tokens.Hash(secret))
	if overLimit {
		time.Sleep(failureDelay)
		message += "; there have been too many failed sign-ins from this address, so they are slowed down"
	}
	if !repeated {
		f.logRate.Do(func() { f.log.Warn("sign-in failed", "audit", true, "address", address) })
	}
	return api.Unauthorized("%s", message)
}

func (f *failedSignIns) record(address, hash string) (repeated, overLimit bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	failures := f.byAddress[address]
	if failures == nil {
		if len(f.byAddress) >= maxFailingAddresses {
			clear(f.byAddress)
		}
		failures = &addressFailures{limiter: rate.NewLimiter(failuresPerSecond, failureBurst)}
		f.byAddress[address] = failures
	}
	if failures.lastHash == hash {
		return true, false
	}
	failures.lastHash = hash
	return false, !failures.limiter.Allow()
}
