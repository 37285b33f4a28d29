package devices

import (
	"regexp"
	"strings"
	"testing"
)

func FuzzIDsAndReasonsFollowTheirPatterns(f *testing.F) {
	id := regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	reason := regexp.MustCompile(`^[a-z0-9_]{1,48}$`)
	for _, length := range []int{0, 48, 49, 64, 65} {
		f.Add(strings.Repeat("a", length))
	}
	f.Add(SiteRoom)
	for c := range byte(0x81) {
		f.Add(string([]byte{c}))
		f.Add(string([]byte{'a', c}))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := ValidID(text), id.MatchString(text) && text != SiteRoom; got != want {
			t.Errorf("ValidID(%q) is %v", text, got)
		}
		if got := ValidReason(text); got != reason.MatchString(text) {
			t.Errorf("ValidReason(%q) is %v", text, got)
		}
	})
}
