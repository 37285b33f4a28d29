package web

import (
	"bufio"
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"time"

	"siterelay/devices/internal/simulate"
)

// Handler answers one request to a simulated device.
type Handler func(request *http.Request, body []byte) Reply

// Simulate serves one request per connection on loopback, inside TLS if there is a certificate.
func Simulate(certificate *tls.Certificate, handle Handler) (*simulate.Server, error) {
	return simulate.Listen(func(conn net.Conn) {
		if certificate != nil {
			conn = tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{*certificate}})
			defer conn.Close()
		}
		request, err := http.ReadRequest(bufio.NewReader(io.LimitReader(conn, MaxBody)))
		if err != nil {
			return
		}
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return
		}
		reply := handle(request, body)
		response := http.Response{
			StatusCode:    reply.Status,
			ProtoMajor:    1,
			ProtoMinor:    1,
			Header:        reply.Header,
			Close:         true,
			ContentLength: int64(len(reply.Body)),
			Body:          io.NopCloser(bytes.NewReader(reply.Body)),
		}
		_ = response.Write(conn)
	})
}

// OK is a successful reply.
func OK(contentType string, body []byte) Reply {
	return Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {contentType}}, Body: body}
}

// JSON is a successful reply that holds value.
func JSON(value any) Reply {
	body, err := json.Marshal(value)
	if err != nil {
		return Reply{Status: http.StatusInternalServerError}
	}
	return OK("application/json", body)
}

// SelfSigned makes the kind of certificate that devices come with.
func SelfSigned(commonName string) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: commonName}, NotAfter: time.Now().AddDate(10, 0, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
