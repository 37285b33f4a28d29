package rtc_test

import (
	"fmt"
	"testing"
	"time"

	"siterelay/relay/tokens"
	"siterelay/rtc"
)

func TestUptimeTakesTheSitesOwnDays(t *testing.T) {
	t.Parallel()
	tokyo, err := time.LoadLocation("Asia/Tokyo")
	must(t, err)
	s := newTestServer(t, rtc.Options{Zone: func() *time.Location { return tokyo }})
	viewer := s.secret[tokens.Viewer]
	const route = "GET /v1/uptime?first_day=2020-03-04"
	from := time.Date(2020, 3, 4, 0, 0, 0, 0, tokyo)
	s.expect(200, fmt.Sprintf(`"from":%d,"to":%d`, from.UnixMilli(), from.AddDate(0, 0, 2).UnixMilli()), route+"&last_day=2020-03-05", viewer, "")
	s.expect(200, `"timezone":"Asia/Tokyo"`, "GET /v1/uptime", viewer, "")
	s.expect(400, "a first and a last day", route, viewer, "")
	s.expect(400, "before the first", route+"&last_day=2020-03-03", viewer, "")
	s.expect(400, "not both", route+"&last_day=2020-03-05&from=0", viewer, "")
}
