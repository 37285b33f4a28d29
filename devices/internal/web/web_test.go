package web_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
	"siterelay/devices/internal/web"
	"siterelay/devices/internal/webtest"
)

func get(scheme, address string) web.Request {
	return web.Request{URL: url.URL{Scheme: scheme, Host: address, Path: "/"}, TLS: &tls.Config{InsecureSkipVerify: true}}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	elsewhere := webtest.Always(t, http.StatusOK, "")
	for _, status := range []int{301, 302, 303, 307, 308} {
		peer := webtest.Serve(t, nil, func(*http.Request, []byte) web.Reply {
			return web.Reply{Status: status, Header: http.Header{"Location": {"http://" + elsewhere.Addr}}}
		})
		reply, failure := web.Fetch(t.Context(), get("http", peer.Addr))
		if failure != nil || reply.Status != status {
			t.Fatalf("got %d, %v, want %d", reply.Status, failure, status)
		}
		drivertest.Want(t, reply.Unexpected(), devices.Unknown, "bad_reply")
	}
	elsewhere.WantLines(t)
}

func TestBodyLimitCountsAfterDecompression(t *testing.T) {
	for size, fits := range map[int]bool{web.MaxBody: true, web.MaxBody + 1: false} {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, _ = packer.Write(make([]byte, size))
		packer.Close()
		peer := webtest.Serve(t, nil, func(*http.Request, []byte) web.Reply {
			return web.Reply{Status: http.StatusOK, Header: http.Header{"Content-Encoding": {"gzip"}}, Body: packed.Bytes()}
		})
		reply, failure := web.Fetch(t.Context(), get("http", peer.Addr))
		if (failure == nil) != fits || (fits && len(reply.Body) != size) {
			t.Errorf("%d bytes: got %d, %v", size, len(reply.Body), failure)
		}
	}
}

func TestAnotherProtocolIsBadReplyAndStaysOutOfTheTranscript(t *testing.T) {
	address := drivertest.Serve(t, func(c net.Conn) {
		_, _ = io.WriteString(c, "4111111111111111\r\n")
		_, _ = io.Copy(io.Discard, c)
	})
	for _, scheme := range []string{"http", "https"} {
		var transcript strings.Builder
		ctx := devices.WithTrace(context.Background(), func(line string) { transcript.WriteString(line) })
		_, failure := web.Fetch(ctx, get(scheme, address))
		drivertest.Want(t, failure.Reading(ctx), devices.Unknown, "bad_reply")
		if strings.Contains(transcript.String(), "4111") {
			t.Errorf("transcript %q", transcript.String())
		}
	}
}

func TestFingerprintAsPeopleCopyIt(t *testing.T) {
	want := strings.Repeat("ab", 32)
	colons := strings.Repeat("AB:", 31) + "AB"
	for _, typed := range []string{want, colons, "sha256:" + want, "sha256 Fingerprint=" + colons + "\n", strings.Repeat("AB ", 32)} {
		if got, err := web.ParsePin(map[string]string{"fingerprint": typed}); err != nil || got.Hex() != want {
			t.Errorf("%q: got %v, %v", typed, got, err)
		}
	}
	for _, typed := range []string{want[2:], want + "ab", "sha256:", " ", strings.Repeat("zz", 32)} {
		if _, err := web.ParsePin(map[string]string{"fingerprint": typed}); err == nil {
			t.Errorf("%q was accepted", typed)
		}
	}
}
