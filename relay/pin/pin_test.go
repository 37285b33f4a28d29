package pin

import (
	"strings"
	"testing"
)

// The SHA-256 of no bytes.
const empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

func TestAFingerprintReadsAsPeopleCopyIt(t *testing.T) {
	want := Of(nil)
	if want.Hex() != empty || !strings.HasPrefix(want.String(), "E3:B0:C4:") {
		t.Fatalf("it is written as %s and %s", want.Hex(), want)
	}
	for _, text := range []string{empty, want.String(), "sha256:" + empty, "SHA-256 Fingerprint=" + want.String() + "\n", `"` + empty + `"`} {
		if got, ok := Parse(text); !ok || got != want {
			t.Errorf("%q reads as %s, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "sha256:", empty[2:], empty + "00", "md5:" + empty} {
		if _, ok := Parse(text); ok {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("sha256 Fingerprint=" + empty)
	f.Fuzz(func(t *testing.T, text string) {
		fingerprint, _ := Parse(text)
		if again, ok := Parse(fingerprint.String()); !ok || again != fingerprint {
			t.Errorf("%s reads back as %s", fingerprint, again)
		}
	})
}
