package backhaul

// PieceBytes is the most data in a Piece. A line of 64 kbit/s carries one before the hub stops waiting.
const PieceBytes = 24 << 10

// Piece is a part of something that may be too long for one message.
type Piece struct {
	// Digest and Size are those of the whole.
	Digest string `json:"digest"`
	Size   int    `json:"size"`
	Offset int    `json:"offset"`
	Data   []byte `json:"data,omitempty"`
}

// PieceAt gives the piece of whole that begins at an offset. It has no data if the offset is outside.
func PieceAt(whole []byte, digest string, offset int) Piece {
	piece := Piece{Digest: digest, Size: len(whole), Offset: offset}
	if 0 <= offset && offset < len(whole) {
		piece.Data = whole[offset:min(len(whole), offset+PieceBytes)]
	}
	return piece
}

// Assembly puts one whole together at a time. Pieces may be lost, repeated or out of order.
type Assembly struct {
	digest string
	size   int
	data   []byte
}

// Add takes a piece if it is the next one, and gives the offset that it wants after that.
// With the last piece it gives the whole, if that fits its digest and is at most limit bytes, and starts afresh.
func (a *Assembly) Add(piece Piece, limit int) (next int, whole []byte, done bool) {
	if piece.Digest != a.digest || piece.Size != a.size {
		// Only a first piece ends the present whole, so that a straggler costs nothing.
		if piece.Offset != 0 || piece.Size < 0 || piece.Size > limit {
			return 0, nil, false
		}
		*a = Assembly{digest: piece.Digest, size: piece.Size}
	}
	if piece.Offset == len(a.data) && len(piece.Data) <= a.size-len(a.data) {
		a.data = append(a.data, piece.Data...)
	}
	if len(a.data) < a.size {
		return len(a.data), nil, false
	}
	whole = a.data
	*a = Assembly{}
	if Digest(whole) != piece.Digest {
		return 0, nil, false
	}
	return len(whole), whole, true
}
