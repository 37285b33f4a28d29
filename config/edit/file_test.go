package edit

import (
	"maps"
	"strings"
	"testing"
)

const handWritten = `# top
note = """
[[device]]
"""

[[device]] # first
ID = 'a'
url = "push:" # why
[device.options] # a's
port = 1

# between
[[device]]
id = "b"
options.port = "2"

[typing]
enabled = true

[[device]]
id = "c"
options = { port = "3" } # last`

func TestEditsTouchOnlyTheirValues(t *testing.T) {
	for _, newline := range []string{"\n", "\r\n"} {
		f, err := Parse("f", strings.ReplaceAll(handWritten, "\n", newline))
		if err != nil {
			t.Fatal(err)
		}
		for _, old := range f.Devices() {
			d := maps.Clone(old)
			d["url"], d["options.serial"] = "usb://1:2", `S"1`
			f.Update(old, d)
		}
		f.Add(Device{"id": "d", "failures": "2"})
		want := strings.NewReplacer(
			`"push:"`, `"usb://1:2"`,
			"port = 1\n", "port = 1\nserial = \"S\\\"1\"\n",
			"port = \"2\"\n", "port = \"2\"\nurl = \"usb://1:2\"\noptions.serial = \"S\\\"1\"\n",
			`"3" } # last`, "\"3\", serial = \"S\\\"1\" } # last\nurl = \"usb://1:2\"\n\n[[device]]\nid = \"d\"\nfailures = 2\n",
		).Replace(handWritten)
		if got := f.Text(); got != strings.ReplaceAll(want, "\n", newline) {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

func FuzzRemoveLeavesTheOthers(f *testing.F) {
	f.Add(handWritten)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("f", text)
		if err != nil || file.Editable() != nil {
			return
		}
		if file.Text() != text {
			t.Fatalf("reading changes it to %q", file.Text())
		}
		before := file.Devices()
		if len(before) != 3 || before[0]["id"] != "a" || before[1]["id"] != "b" || before[2]["id"] != "c" {
			return
		}
		file.Remove("a")
		after, err := Parse("f", file.Text())
		if err != nil || len(after.Devices()) != 2 || !maps.Equal(after.Devices()[0], before[1]) {
			t.Fatalf("%v in %q", err, file.Text())
		}
	})
}
