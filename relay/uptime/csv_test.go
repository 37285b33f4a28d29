package uptime

import "testing"

func TestCellsHoldNothingThatATerminalObeys(t *testing.T) {
	if got, want := cell("\u202e=a\u2028b\u009b👩\u200d🍳"), "' =a b 👩\u200d🍳"; got != want {
		t.Errorf("got %+q, want %+q", got, want)
	}
}
