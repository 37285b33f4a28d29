package duration

import (
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{"500ms": 500 * time.Millisecond, "90d": 90 * Day, "1d 12h": 36 * time.Hour, "5 m": 5 * time.Minute} {
		if got, err := Parse(text); err != nil || got != want {
			t.Errorf("%q gives %s, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "5", "1 30m", "12h1d", "999999d", "soon"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestTexts(t *testing.T) {
	for d, want := range map[time.Duration]string{
		30 * time.Second:              "30s | 30s | 30s | 0 min",
		59600 * time.Millisecond:      "59.6s | 59s | 1m | 0 min",
		5 * time.Minute:               "5m | 5m | 5m | 5 min",
		time.Hour:                     "1h0m | 60m | 1h00m | 1 h",
		47*time.Hour + 5*time.Minute:  "47h5m | 47h | 47h05m | 47 h 5 min",
		71*time.Hour + 30*time.Minute: "71h30m | 2d | 71h30m | 2 days 23 h",
	} {
		if got := strings.Join([]string{Exact(d), Short(d), Total(d), Words(d)}, " | "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := Short(-time.Hour); got != "0s" {
		t.Errorf("less than zero is %q", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("1d 12h30m")
	f.Fuzz(func(t *testing.T, text string) {
		d, _ := Parse(text)
		if again, err := Parse(Exact(d)); err != nil || again != d {
			t.Errorf("%s reads back as %s, %v", Exact(d), again, err)
		}
	})
}
