package adyen

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/subtle"
	"slices"
)

type trailer struct {
	AdyenCryptoVersion int
	Hmac               []byte
	KeyIdentifier      string
	KeyVersion         int
	Nonce              []byte
}

// key protects messages as version 1 of Adyen's scheme lays down.
type key struct {
	identifier  string
	version     int
	mac, baseIV []byte
	block       cipher.Block
}

func deriveKey(identifier string, version int, passphrase string) (key, error) {
	material, err := pbkdf2.Key(sha1.New, passphrase, []byte("AdyenNexoV1Salt"), 4000, 80)
	if err != nil {
		return key{}, err
	}
	block, err := aes.NewCipher(material[32:64])
	return key{identifier: identifier, version: version, mac: material[:32], block: block, baseIV: material[64:]}, err
}

func newNonce() []byte {
	nonce := make([]byte, aes.BlockSize)
	_, _ = rand.Read(nonce) // never fails
	return nonce
}

func (k key) seal(head header, plaintext, nonce []byte) *message {
	padding := aes.BlockSize - len(plaintext)%aes.BlockSize
	blob := slices.Concat(plaintext, bytes.Repeat([]byte{byte(padding)}, padding))
	cipher.NewCBCEncrypter(k.block, k.iv(nonce)).CryptBlocks(blob, blob)
	return &message{Header: head, Blob: blob, Trailer: &trailer{
		AdyenCryptoVersion: 1,
		Hmac:               k.sign(plaintext),
		KeyIdentifier:      k.identifier,
		KeyVersion:         k.version,
		Nonce:              nonce,
	}}
}

// open fails in one way for bad padding and a bad MAC, and checks the MAC in both cases.
func (k key) open(m *message) (plaintext []byte, ok bool) {
	if m.Trailer == nil || len(m.Trailer.Nonce) != aes.BlockSize || len(m.Blob) == 0 || len(m.Blob)%aes.BlockSize != 0 {
		return nil, false
	}
	padded := make([]byte, len(m.Blob))
	cipher.NewCBCDecrypter(k.block, k.iv(m.Trailer.Nonce)).CryptBlocks(padded, m.Blob)
	padding := min(max(int(padded[len(padded)-1]), 1), aes.BlockSize)
	plaintext = padded[:len(padded)-padding]
	wellPadded := subtle.ConstantTimeCompare(padded[len(plaintext):], bytes.Repeat([]byte{byte(padding)}, padding))
	if wellPadded&subtle.ConstantTimeCompare(k.sign(plaintext), m.Trailer.Hmac) != 1 {
		return nil, false
	}
	return plaintext, true
}

func (k key) iv(nonce []byte) []byte {
	iv := make([]byte, aes.BlockSize)
	subtle.XORBytes(iv, k.baseIV, nonce)
	return iv
}

func (k key) sign(plaintext []byte) []byte {
	mac := hmac.New(sha256.New, k.mac)
	mac.Write(plaintext)
	return mac.Sum(nil)
}
