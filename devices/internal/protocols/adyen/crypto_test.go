package adyen

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The vector was encrypted by Adyen's own library.
func TestAgreesWithAdyensVector(t *testing.T) {
	replies := os.Getenv("SITERELAY_TEST_REPLIES")
	if replies == "" && os.Getenv("CI") != "true" {
		t.Skip("SITERELAY_TEST_REPLIES is not set")
	}
	file, err := os.ReadFile(filepath.Join(replies, "adyen-crypto-vector.json"))
	if err != nil {
		t.Fatal(err)
	}
	var vector struct {
		Passphrase, Plaintext string
		Derived               string `json:"derived_hex"`
		Message               json.RawMessage
	}
	var theirs message
	if err := errors.Join(json.Unmarshal(file, &vector), json.Unmarshal(vector.Message, &theirs)); err != nil {
		t.Fatal(err)
	}
	k, err := deriveKey(theirs.Trailer.KeyIdentifier, theirs.Trailer.KeyVersion, vector.Passphrase)
	if err != nil || !strings.HasPrefix(vector.Derived, hex.EncodeToString(k.mac)) || !strings.HasSuffix(vector.Derived, hex.EncodeToString(k.baseIV)) {
		t.Fatalf("derived another key: %v", err)
	}
	if plaintext, ok := k.open(&theirs); !ok || string(plaintext) != vector.Plaintext {
		t.Errorf("opened %q, %v", plaintext, ok)
	}
	plaintext, _ := json.Marshal(envelope{Request: &message{Header: theirs.Header, Query: &query{}}})
	ours, _ := json.Marshal(k.seal(theirs.Header, plaintext, theirs.Trailer.Nonce))
	if !bytes.Equal(ours, vector.Message) {
		t.Errorf("sealed\n%s, want\n%s", ours, vector.Message)
	}
}

func TestWhatIsSealedOpensAndNothingAltered(t *testing.T) {
	k, err := deriveKey("k", 1, "passphrase")
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		plaintext := rapid.SliceOfN(rapid.Byte(), 0, 70).Draw(t, "plaintext")
		sealed := k.seal(header{}, plaintext, newNonce())
		if opened, ok := k.open(sealed); !ok || !bytes.Equal(opened, plaintext) {
			t.Fatalf("opened %x, %v", opened, ok)
		}
		part := rapid.SampledFrom([]*[]byte{&sealed.Blob, &sealed.Trailer.Hmac, &sealed.Trailer.Nonce}).Draw(t, "part")
		if at := rapid.IntRange(0, len(*part)-1).Draw(t, "at"); rapid.Bool().Draw(t, "cut") {
			*part = (*part)[:at]
		} else {
			(*part)[at] ^= rapid.ByteMin(1).Draw(t, "flip")
		}
		if _, ok := k.open(sealed); ok {
			t.Fatal("an altered message opened")
		}
	})
}
