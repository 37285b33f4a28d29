package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"

	"siterelay/cmd/internal/rig"
)

func TestAFilteredWallDoesNotSayThatThereAreNoDevices(t *testing.T) {
	s := openShop(t, "")
	s.open("/wall?state=offline", s.Admin).See("#headline", "No device matches")
}

func TestTheWallCutsNoNameOrProblemShort(t *testing.T) {
	s := openShop(t, "")
	s.Report(fleet(11, "degraded", "paper_low")...)
	s.Report(rig.Report{Device: "a", Name: "Fishmonger’s card terminal 2", State: "offline", Reasons: []string{"host_unreachable"}})
	wall := s.open("/wall", s.Admin)
	wall.See(".card", "Fishmonger")
	for _, size := range [][2]int64{{1920, 1080}, {800, 480}, {1080, 1920}} {
		wall.Do(chromedp.EmulateViewport(size[0], size[1]))
		// A glyph may stand a little outside its line; a hidden line is far more.
		wall.Expect(`$$('.card h2, .card .what').every((e) => e.scrollWidth <= e.clientWidth && e.scrollHeight < e.clientHeight * 1.2)`)
		wall.Expect(`$$('.card').every((e) => e.scrollHeight <= e.clientHeight + 1)`)
	}
}
