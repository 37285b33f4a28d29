package broker

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"siterelay/relay/join"
)

// expectStoring makes the stream if it is gone, as the hub does, and has a site store a message in it.
func (h *testHub) expectStoring(site join.Credential) (seq uint64) {
	h.t.Helper()
	_, stream := h.stream()
	_, js := h.connect(site)
	ack, err := js.Publish(h.t.Context(), h.subjects.Log(site.Site), []byte("entry"))
	must(h.t, err)
	stored, err := stream.GetMsg(h.t.Context(), ack.Sequence)
	if err != nil || string(stored.Data) != "entry" {
		h.t.Fatalf("the stream gives %v, %v", stored, err)
	}
	return ack.Sequence
}

func TestDamagedStreamFilesStopNothing(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	harbour := h.join("harbour")
	h.expectStoring(harbour)
	h.restart()
	if seq := h.expectStoring(harbour); seq != 2 {
		t.Errorf("a plain restart lost the stream: the next message is %d", seq)
	}
	store := filepath.Join(h.dir, StoreName)
	for _, pattern := range []string{"*.blk", "index.db", "meta.inf", "meta.sum", "*"} {
		for _, content := range [][]byte{nil, bytes.Repeat([]byte{0xa5, 1, 0}, 100)} {
			h.stop()
			damaged := 0
			must(t, filepath.WalkDir(store, func(path string, entry fs.DirEntry, err error) error {
				if matches, _ := filepath.Match(pattern, filepath.Base(path)); err != nil || !matches || entry.IsDir() {
					return err
				}
				damaged++
				return os.WriteFile(path, content, 0o600)
			}))
			if damaged == 0 {
				t.Errorf("there is no %s", pattern)
			}
			h.start()
			h.expectStoring(harbour)
		}
	}
	h.stop()
	must(t, os.RemoveAll(store))
	must(t, os.WriteFile(store, nil, 0o600))
	h.start()
	h.expectStoring(harbour)
}

func TestJetStreamIsStartedAgainAfterItGivesUp(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	harbour := h.join("harbour")
	h.expectStoring(harbour)
	failed := h.server.running.Load()
	// The server does this itself when its disk is full.
	must(t, failed.ShutdownJetStream())
	await(t, "a new server", func() bool { return h.server.running.Load() != failed })
	if seq := h.expectStoring(harbour); seq != 2 {
		t.Errorf("the stream was lost: the next message is %d", seq)
	}
}

// Without it, nats.go waits out its whole timeout at each connection, and then goes on.
func TestTheSecondInfoFollowsTheFirstPong(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	harbour := h.join("harbour")
	conn := h.raw(harbour.Site, harbour.Password)
	if first, second := conn.answer(""), conn.answer(""); first != "PONG" || !strings.HasPrefix(second, "INFO ") {
		t.Errorf("it answers %q and %q", first, second)
	}
}
