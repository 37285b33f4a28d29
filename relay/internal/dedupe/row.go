package dedupe

import (
	"encoding/binary"
	"iter"

	"siterelay/relay/internal/clock"
)

// Row is one commit's additions to one window, as they are stored.
type Row struct {
	// N numbers the rows of both windows together.
	N       int64
	Running clock.Running
	Kind    Kind
	// IDs holds, for each id, the 8 bytes of its key and then its seq as a uvarint.
	IDs []byte
}

const keySize = 8

func (r *Row) add(key Key, seq int64) {
	r.IDs = binary.BigEndian.AppendUint64(r.IDs, uint64(key))
	r.IDs = binary.AppendUvarint(r.IDs, uint64(seq))
}

// all yields each key with its seq. It stops at bytes that are no id.
func (r *Row) all() iter.Seq2[Key, int64] {
	return func(yield func(Key, int64) bool) {
		for rest := r.IDs; len(rest) > keySize; {
			key := Key(binary.BigEndian.Uint64(rest))
			seq, seqSize := binary.Uvarint(rest[keySize:])
			if seqSize <= 0 || !yield(key, int64(seq)) {
				return
			}
			rest = rest[keySize+seqSize:]
		}
	}
}
