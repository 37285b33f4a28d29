package platform

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestOnlyUnchangedPartsOfTheProgramAreReleased(t *testing.T) {
	entry := func(header string, anonymous, swap int) string {
		return fmt.Sprintf("%s\nRss:  64 kB\nAnonymous:  %d kB\nSwap:  %d kB\nSwapPss:  0 kB\nVmFlags: rd mr\n", header, anonymous, swap)
	}
	smaps := entry("1000-2000 r-xp 00000000 fe:00 7   /opt/my shop/siterelay (deleted)", 0, 0) +
		entry("2000-3000 r--p 00001000 fe:00 7   /constants", 0, 0) +
		entry("3000-4000 r--p 00002000 fe:00 7   /relocated", 4, 0) +
		entry("4000-5000 r--p 00003000 fe:00 7   /relocated-and-swapped", 0, 4) +
		entry("5000-6000 rw-p 00004000 fe:00 7   /variables", 0, 0) +
		entry("6000-7000 r--p 00000000 fe:00 8   /another-file", 0, 0) +
		entry("7000-8000 r--p 00000000 fe:01 7   /another-disk", 0, 0) +
		entry("8000-9000 r-xp 00000000 00:00 0", 0, 0) +
		"9000-a000 r--p 00005000 fe:00 7   /no-counts\n"
	for code, want := range map[uintptr][]uintptr{0x1800: {0x1000, 0x2000}, 0x8800: nil, 0xf000: nil} {
		var got []uintptr
		for _, m := range unchangedParts(parseMappings(smaps), code) {
			got = append(got, m.start)
		}
		if !slices.Equal(got, want) {
			t.Errorf("with code at %x: %x, want %x", code, got, want)
		}
	}
}

func TestThisKernelsMappingsAreUnderstood(t *testing.T) {
	smaps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	code := reflect.ValueOf(parseMappings).Pointer()
	parts := unchangedParts(parseMappings(string(smaps)), code)
	if !slices.ContainsFunc(parts, func(m mapping) bool { return m.start <= code && code < m.end }) {
		t.Errorf("the code at %x is not in %+v", code, parts)
	}
	ReleaseProgramPages() // The test would crash if this took a page that cannot come back.
}

func FuzzParseMappings(f *testing.F) {
	f.Add("1000-2000 r-xp 00000000 fe:00 7 /a\nAnonymous: 0 kB\nSwap: 0 kB\n")
	f.Fuzz(func(t *testing.T, smaps string) {
		for _, m := range unchangedParts(parseMappings(smaps), 0x1800) {
			if m.inode == 0 || strings.ContainsAny(m.permissions, "ws") {
				t.Errorf("%+v would be released", m)
			}
		}
	})
}
