package retry

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestBackoffDoublesToItsLimit(t *testing.T) {
	backoff := Backoff{First: time.Second, Max: 10 * time.Second}
	for failures, seconds := range map[int]time.Duration{1: 1, 2: 2, 4: 8, 5: 10, 1 << 30: 10} {
		if got := backoff.Wait(failures); got != seconds*time.Second {
			t.Errorf("after %d failures it waits %s", failures, got)
		}
	}
}

func TestJitterOnlyShortensAWait(t *testing.T) {
	backoff := Backoff{First: time.Second, Max: time.Minute, Jitter: 0.25}
	distinct := map[time.Duration]bool{}
	for range 100 {
		wait := backoff.Wait(3)
		distinct[wait] = true
		if wait < 3*time.Second || wait > 4*time.Second {
			t.Fatalf("it waits %s", wait)
		}
	}
	if len(distinct) < 50 {
		t.Errorf("only %d distinct waits", len(distinct))
	}
}

func TestSleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		start := time.Now()
		if alive := Sleep(ctx, time.Second); !alive || time.Since(start) != time.Second {
			t.Errorf("a whole sleep gives %v after %s", alive, time.Since(start))
		}
		if alive := Sleep(ctx, time.Hour); alive || time.Since(start) != time.Minute {
			t.Errorf("a sleep that was cut short gives %v after %s", alive, time.Since(start))
		}
	})
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"120":                           2 * time.Minute,
		"":                              0,
		"-5":                            0,
		"Wed, 21 Oct 2015 07:28:00 GMT": 20 * time.Minute,
		"Wed, 21 Oct 2015 07:00:00 GMT": 0,
	} {
		reply := http.Header{"Retry-After": {value}, "Date": {"Wed, 21 Oct 2015 07:08:00 GMT"}}
		if got := After(reply); got != want {
			t.Errorf("%q gives %s", value, got)
		}
	}
}

func FuzzAfter(f *testing.F) {
	f.Add("99999999999999999999", "")
	f.Add("Wed, 21 Oct 2015 07:28:00 GMT", "Wed, 21 Oct 2015 07:08:00 GMT")
	f.Fuzz(func(t *testing.T, value, date string) {
		if wait := After(http.Header{"Retry-After": {value}, "Date": {date}}); wait < 0 {
			t.Errorf("it waits %s", wait)
		}
	})
}
