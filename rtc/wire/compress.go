package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
)

// deflateLevel fits some forty events in one packet, where the fastest level fits thirty-five. A packet costs far more.
const deflateLevel = 5

// A writer's tables are far larger than any message, so they are reused.
var (
	deflaters = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, deflateLevel) // fails only on an invalid level
		return w
	}}
	inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}
)

// Deflate gives the binary form of a status message: its raw DEFLATE.
func Deflate(message []byte) []byte {
	var packed bytes.Buffer
	w := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(w)
	w.Reset(&packed)
	_, _ = w.Write(message) // a bytes.Buffer takes every write
	_ = w.Close()
	return packed.Bytes()
}

// Inflate undoes Deflate, and refuses a result over MaxMessage.
func Inflate(packed []byte) ([]byte, error) {
	r := inflaters.Get().(io.Reader)
	defer inflaters.Put(r)
	if err := r.(flate.Resetter).Reset(bytes.NewReader(packed), nil); err != nil {
		return nil, fmt.Errorf("inflate message: %w", err)
	}
	message, err := io.ReadAll(io.LimitReader(r, MaxMessage+1))
	if err != nil {
		return nil, fmt.Errorf("inflate message: %w", err)
	}
	if len(message) > MaxMessage {
		return nil, errors.New("inflate message: over 64 KiB")
	}
	return message, nil
}
