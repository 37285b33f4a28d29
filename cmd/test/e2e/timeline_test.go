package e2e

import (
	"testing"

	"siterelay/cmd/test/rig"
)

func TestLevelsCrowdNoChangeOfStateOutOfTheTimeline(t *testing.T) {
	s := openShop(t, "")
	reportLevels := func() {
		reports := make([]rig.Report, 120)
		for i := range reports {
			reports[i] = rig.Report{Device: "c", State: "online", Levels: map[string]int{"battery": 50 + i%2*20}}
		}
		s.Report(reports...)
	}
	const lines = `$$('.timeline li div').map((line) => line.innerText).join()`
	s.Set("c", "offline", "unreachable")
	reportLevels()
	page := s.signIn("ana", "/?device=c")
	page.Wait(lines + ` === 'Online,Not reachable,Online'`)
	reportLevels()
	s.Set("c", "degraded", "battery_low")
	page.Wait(lines + ` === 'Battery low,Online,Not reachable,Online' && text('.earlier') === ''`)
}
