package period

import (
	"strings"
	"testing"
	"time"
)

func TestMaintenanceEndsByTheSitesClock(t *testing.T) {
	now := time.Date(2030, 5, 31, 12, 0, 0, 0, time.FixedZone("EDT", -4*3600))
	for _, c := range []struct{ length, until, want string }{
		{"30m", "", "2030-05-31 16:30:00"},
		{"1h", "2030-05-31 18:00", "2030-05-31 22:00:00"},
		{"1h", "2030-06-02", "2030-06-02 04:00:00"},
		{"1h", "2030-05-31 11:00", "must end in the future"},
		{"0s", "", "must end in the future"},
		{"1h", "6pm", `--until: "6pm" is not like`},
		{"soon", "", `--for: "soon" is not a duration`},
	} {
		end, err := MaintenanceEnd(c.length, c.until, now)
		got := end.UTC().Format(time.DateTime)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
