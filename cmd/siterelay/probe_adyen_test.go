package main

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
)

// serveAdyen plays a plaintext reply as a terminal would send it, and returns probe's arguments.
func (c replyCase) serveAdyen(t *testing.T) []string {
	const passphrase = "a made-up passphrase"
	keys := mustGet(pbkdf2.Key(sha1.New, passphrase, []byte("AdyenNexoV1Salt"), 4000, 80))
	serviceID := regexp.MustCompile(`"ServiceID": ?"\w+"`)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := serviceID.ReplaceAll([]byte(c.Text), serviceID.Find(mustGet(io.ReadAll(r.Body))))
		if c.HTTPStatus != 0 {
			w.WriteHeader(c.HTTPStatus)
			_, _ = w.Write(reply)
			return
		}
		mac := hmac.New(sha256.New, keys[:32])
		mac.Write(reply)
		padding := aes.BlockSize - len(reply)%aes.BlockSize
		reply = append(reply, bytes.Repeat([]byte{byte(padding)}, padding)...)
		// A nonce of zeros leaves the base IV as it is.
		cipher.NewCBCEncrypter(mustGet(aes.NewCipher(keys[32:64])), keys[64:]).CryptBlocks(reply, reply)
		_ = json.NewEncoder(w).Encode(map[string]any{"SaleToPOIResponse": map[string]any{
			"NexoBlob": reply, "SecurityTrailer": map[string]any{"Hmac": mac.Sum(nil), "Nonce": make([]byte, aes.BlockSize)},
		}})
	}))
	t.Cleanup(server.Close)
	return []string{
		server.Listener.Addr().String(), "--option", "poi_id=P400Plus-000000001", "--option", "key_identifier=k",
		"--option", "passphrase=" + passphrase, "--option", fmt.Sprintf("fingerprint=%x", sha256.Sum256(server.Certificate().Raw)),
	}
}
