package main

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
	for flags, want := range map[periodFlags]string{
		{}:                                     "05-01 11:00 to 05-31 11:00",
		{last: "1d"}:                           "05-30 11:00 to 05-31 11:00",
		{month: "last"}:                        "03-31 23:00 to 04-30 23:00",
		{month: "2030-03"}:                     "03-01 00:00 to 03-31 23:00",
		{from: "2030-03-31", to: "2030-03-31"}: "03-31 00:00 to 03-31 23:00",
		{from: "2030-05-31 09:00"}:             "05-31 08:00 to 05-31 11:00",
		{from: "01/02/2030"}:                   "refused",
		{from: "2030-03-02", to: "2030-03-01"}: "refused",
		{month: "2030-06"}:                     "refused",
		{last: "7"}:                            "refused",
	} {
		got := "refused"
		if from, to, err := flags.resolve(now); err == nil {
			got = from.UTC().Format("01-02 15:04 to ") + to.UTC().Format("01-02 15:04")
		}
		if got != want {
			t.Errorf("%+v: got %s, want %s (UTC)", flags, got, want)
		}
	}
}
