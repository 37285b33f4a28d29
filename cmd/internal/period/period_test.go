package period

import (
	"testing"
	"time"
)

func TestReportPeriods(t *testing.T) {
	london, err := time.LoadLocation("Europe/London")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2030, 5, 31, 12, 0, 0, 0, london)
	for flags, want := range map[Flags]string{
		{}:                                     "05-01 11:00 to 05-31 11:00",
		{Last: "1d"}:                           "05-30 11:00 to 05-31 11:00",
		{Month: "last"}:                        "03-31 23:00 to 04-30 23:00",
		{Month: "2030-03"}:                     "03-01 00:00 to 03-31 23:00",
		{From: "2030-03-31", To: "2030-03-31"}: "03-31 00:00 to 03-31 23:00",
		{From: "2030-05-31 09:00"}:             "05-31 08:00 to 05-31 11:00",
		{From: "01/02/2030"}:                   "refused",
		{From: "2030-03-02", To: "2030-03-01"}: "refused",
		{Month: "2030-06"}:                     "refused",
		{Last: "7"}:                            "refused",
	} {
		got := "refused"
		if from, to, err := flags.Resolve(now); err == nil {
			got = from.UTC().Format("01-02 15:04 to ") + to.UTC().Format("01-02 15:04")
		}
		if got != want {
			t.Errorf("%+v: got %s, want %s (UTC)", flags, got, want)
		}
	}
}

func TestAReportsDayIsThatDayWhateverTheClocksDo(t *testing.T) {
	for _, c := range []struct{ zone, day, want string }{
		{"America/Santiago", "2026-09-06", "09-06 01:00 -03 to 09-07 00:00 -03"},
		{"America/Santiago", "2026-09-05", "09-05 00:00 -04 to 09-06 01:00 -03"},
		{"America/Santiago", "2026-04-04", "04-04 00:00 -03 to 04-05 00:00 -04"},
		{"Asia/Beirut", "2026-03-29", "03-29 01:00 +03 to 03-30 00:00 +03"},
		{"Atlantic/Azores", "2026-10-25", "10-25 00:00 +00 to 10-26 00:00 -01"},
		{"America/Havana", "2026-11-01", "11-01 00:00 -04 to 11-02 00:00 -05"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		from, to, err := Flags{From: c.day, To: c.day}.Resolve(time.Date(2027, 1, 1, 12, 0, 0, 0, zone))
		if got := from.Format("01-02 15:04 -07 to ") + to.Format("01-02 15:04 -07"); got != c.want {
			t.Errorf("%s in %s: got %s (%v), want %s", c.day, c.zone, got, err, c.want)
		}
	}
}
