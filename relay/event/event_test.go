package event

import (
	"testing"

	"pgregory.net/rapid"
)

func TestEncodeAgreesWithMarshal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := rapid.Make[Event]().Draw(t, "event")
		e.Actor += string(rapid.SliceOfN(rapid.Byte(), 0, 3).Draw(t, "any bytes"))
		e.Data = []byte(`{"text":"<b>"}`)
		if want, err := Marshal(e); err != nil || string(Encode(e).JSON) != string(want) {
			t.Fatalf("got %s, want %s (%v)", Encode(e).JSON, want, err)
		}
		decoded, err := Encode(e).Decode()
		if record := Encode(e); err != nil || record.Entity() != decoded.Entity || record.MadeByHub() != decoded.Hub {
			t.Fatalf("%s gave entity %q and hub %v (%v)", record.JSON, record.Entity(), record.MadeByHub(), err)
		}
	})
}
