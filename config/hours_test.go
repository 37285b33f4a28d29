package config

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func utc(t testing.TB, text string) time.Time {
	t.Helper()
	at, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

const marketHall = `
[hours]
timezone = "UTC"
grace = "10m"
weekdays = "9am - 5:30pm"
Friday = "09:00-13:00, 18:00-02:00"
closed = ["24 Dec to 2 Jan", 2030-06-04]
2030-12-27 = "10:00-14:00"
[[group]]
name = "Bar"
hours = { sat-sun = "20:00–24:00", timezone = "Asia/Tokyo" }
[[group]]
name = "Network"
hours = { daily = "24h", closed = [] }
[[group]]
name = "Baker"
hours = { grace = "0s" }
`

func TestClosed(t *testing.T) {
	hours := loadText(t, marketHall).Hours
	for _, c := range []struct {
		group, at string
		closed    bool
		why       string
	}{
		{"", "2030-06-03 09:09", true, "grace after opening"},
		{"", "2030-06-03 09:10", false, "Monday"},
		{"Elsewhere", "2030-06-03 17:19", false, "a group with no hours has the site's"},
		{"", "2030-06-03 17:20", true, "grace before closing"},
		{"", "2030-06-04 12:00", true, "a closed date"},
		{"", "2030-06-07 15:00", true, "Friday beats weekdays"},
		{"", "2030-06-08 01:00", false, "Friday's night"},
		{"", "2030-06-08 12:00", true, "a day not named"},
		{"", "2035-01-02 12:00", true, "closed every new year"},
		{"", "2035-01-03 12:00", false, "after the new year"},
		{"", "2030-12-27 12:00", false, "a date's own hours beat closed"},
		{"bar", "2030-06-08 12:00", false, "the group's zone and days"},
		{"Bar", "2030-06-03 12:00", true, "the group's days replace the site's"},
		{"Bar", "2030-12-28 12:00", true, "the site's closed dates"},
		{"Network", "2030-12-25 00:00", false, "no grace at midnight"},
		{"Baker", "2030-06-03 09:00", false, "the group's grace"},
		{"Baker", "2030-06-03 08:59", true, "the site's days"},
	} {
		if got := hours.Closed(c.group, utc(t, c.at)); got != c.closed {
			t.Errorf("%s: Closed(%q, %s) = %v", c.why, c.group, c.at, got)
		}
	}
}

func TestDaylightSavingChanges(t *testing.T) {
	for _, c := range []struct{ zone, open, day, want string }{
		{"Europe/London", "09:00-17:00", "2030-03-30", "09:00-17:00"},
		{"Europe/London", "09:00-17:00", "2030-03-31", "08:00-16:00"},
		{"Europe/London", "09:00-17:00", "2030-10-27", "09:00-17:00"},
		{"Europe/London", "22:00-04:00", "2030-03-30", "22:00-03:00"},    // a night of five hours
		{"Europe/London", "22:00-04:00", "2030-10-26", "21:00-04:00"},    // and one of seven
		{"Europe/Berlin", "02:30-06:00", "2030-03-31", "01:00-04:00"},    // 02:30 is skipped
		{"America/New_York", "02:30-06:00", "2030-03-10", "07:00-10:00"}, // also west of Greenwich
	} {
		hours := loadText(t, fmt.Sprintf("[hours]\ntimezone=%q\ngrace='0s'\ndaily='closed'\n%s=%q", c.zone, c.day, c.open)).Hours
		from := utc(t, c.day+" 00:00")
		closed := hours.ClosedSpans("", from, from.Add(48*time.Hour))
		if len(closed) != 2 || closed[0][1].UTC().Format("15:04-")+closed[1][0].UTC().Format("15:04") != c.want {
			t.Errorf("%v: closed %v", c, closed)
		}
	}
}

func TestClosedSpansAgreeWithClosed(t *testing.T) {
	hours := loadText(t, marketHall+"[[group]]\nname='Night'\nhours={timezone='America/Santiago',daily='00:00-03:00, 22:00-01:00'}").Hours
	year := utc(t, "2030-01-01 00:00")
	rapid.Check(t, func(t *rapid.T) {
		group := rapid.SampledFrom([]string{"", "Bar", "Network", "Night"}).Draw(t, "group")
		from := year.Add(time.Duration(rapid.IntRange(0, 365*144).Draw(t, "from")) * 10 * time.Minute)
		to := from.Add(72 * time.Hour)
		spans := hours.ClosedSpans(group, from, to)
		for at := from; at.Before(to); at = at.Add(10 * time.Minute) {
			for len(spans) > 0 && !spans[0][1].After(at) {
				spans = spans[1:]
			}
			if listed := len(spans) > 0 && !spans[0][0].After(at); listed != hours.Closed(group, at) {
				t.Fatalf("at %v, the spans say closed is %v", at, listed)
			}
		}
	})
}

func TestADayThatEndsAt2359HasNoGap(t *testing.T) {
	for _, day := range []string{`daily = "00:00-23:59"`, `daily = "12am-11:59pm"`, `daily = "00:00-02:00, 02:00-23:59"`} {
		hours := loadText(t, "[hours]\n"+day).Hours
		if closed := hours.ClosedSpans("", utc(t, "2030-06-03 00:00"), utc(t, "2030-06-06 00:00")); closed != nil {
			t.Errorf("%s is closed %v", day, closed)
		}
	}
}
