package backhaul

import (
	"bytes"
	"testing"
)

// Each byte of order picks a piece of one of two wholes, so any loss, repeat and mixture is among the inputs.
func FuzzAnAssemblyGivesOnlyAWholeThatWasSent(f *testing.F) {
	f.Add([]byte{0, 2, 4})
	f.Add([]byte{4, 0, 0, 3, 4, 2, 2, 4})
	f.Add([]byte{0, 2, 1, 4, 3, 5, 0})
	wholes := [][]byte{bytes.Repeat([]byte("ab"), PieceBytes+1), bytes.Repeat([]byte("cd"), PieceBytes+1)}
	digests := []string{Digest(wholes[0]), Digest(wholes[1])}
	f.Fuzz(func(t *testing.T, order []byte) {
		var assembly Assembly
		finished := false
		// Whatever came before, the pieces in their order finish it.
		for _, pick := range append(bytes.Clone(order), 0, 2, 4) {
			_, whole, done := assembly.Add(PieceAt(wholes[pick%2], digests[pick%2], int(pick%8/2)*PieceBytes), len(wholes[0]))
			if done && !bytes.Equal(whole, wholes[pick%2]) {
				t.Fatal("it gave what nobody sent")
			}
			finished = finished || done
		}
		if !finished {
			t.Error("it never finished")
		}
	})
}

func TestAnAssemblyRefusesWhatIsTooLongOrNotItsDigest(t *testing.T) {
	text := []byte("text")
	for name, piece := range map[string]Piece{
		"over the limit":  PieceAt([]byte("longer"), Digest("longer"), 0),
		"over its size":   {Digest: Digest(text), Size: 2, Data: text},
		"another digest":  PieceAt(text, Digest("next"), 0),
		"a negative size": {Digest: Digest(""), Size: -1},
	} {
		if next, _, done := new(Assembly).Add(piece, len(text)); done || next != 0 {
			t.Errorf("a piece with %s was taken", name)
		}
	}
}
