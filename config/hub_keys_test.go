package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestAHubsFileHasALimitOnDifferentKeysButNotOnEntries(t *testing.T) {
	t.Parallel()
	repeated := func(format string) string {
		var text strings.Builder
		for i := range maxDistinctKeys + 1 {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	for _, text := range []string{repeated("k%d = 1\n"), repeated("[t%d]\n"), repeated("[[t%d]]\n"), "a = [{" + repeated("k%d = 1,") + "z = 1}]"} {
		if err := CheckHubFile("a.toml", text); err == nil || err.Error() != "a.toml: a file from the hub has at most 2000 different keys" {
			t.Errorf("%.20q gives %.100v", text, err)
		}
	}
	for _, text := range []string{repeated("[[device]]\nid = 'd%d'\nurl = 'push:'\n"), "device = [" + repeated("{id = 'd%d', url = 'push:'},") + "]"} {
		if err := CheckHubFile("a.toml", text); err != nil {
			t.Errorf("%.20q gives %.100v", text, err)
		}
	}
}
