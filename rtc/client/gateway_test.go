package client

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func mustGateway(t *testing.T, endpoint Endpoint) *Gateway {
	t.Helper()
	gateway, err := NewGateway(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(gateway.Close)
	return gateway
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%q", r.Method+" "+r.URL.String()+" "+r.Header.Get("Authorization")+" "+string(body))
}

func TestAddressesAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"127.0.0.1:7480":                                    "http://127.0.0.1:7480 ",
		" LOCALHOST:7480/\n":                                "http://LOCALHOST:7480 ",
		"[::1]:7480":                                        "http://[::1]:7480 ",
		"gateway.test:7480":                                 "https://gateway.test:7480 ",
		"HTTP://gateway.test/shop/":                         "http://gateway.test/shop ",
		"https://gateway.test/#token=abc":                   "https://gateway.test abc",
		"https://gateway.test/wall#token=abc":               "https://gateway.test abc",
		"shop.test/status":                                  "https://shop.test/status ",
		"https://shop.test/status/wall?group=Bar#token=abc": "https://shop.test/status abc",
		"https://shop.test/wall/":                           "https://shop.test/wall ",
		"https://shop.test/a%2Fb/":                          "https://shop.test/a%2Fb ",
		"https://me:secret@gateway.test/?x=10":              "https://gateway.test ",
	} {
		base, token, err := Endpoint{URL: text}.resolve()
		if got := fmt.Sprint(base, " ", token); err != nil || got != want {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestBadEndpointNamesItsFaultAndNoSecret(t *testing.T) {
	for _, c := range []struct {
		endpoint Endpoint
		want     string
	}{
		{Endpoint{}, "url:"},
		{Endpoint{URL: "ftp://gateway.test/#token=secret"}, "url:"},
		{Endpoint{URL: "https://gateway.test:port/#token=secret"}, "url:"},
		{Endpoint{URL: "gateway.test", Token: "secret\r\nX: y"}, "token:"},
		{Endpoint{URL: "gateway.test", Fingerprint: strings.Repeat("AB:", 20)}, "64 hex digits"},
		{Endpoint{URL: "http://gateway.test", Fingerprint: strings.Repeat("ab", 32)}, "https"},
	} {
		_, err := NewGateway(c.endpoint)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v gives %v, want %q", c.endpoint, err, c.want)
		}
	}
}

func TestOnlyThePinnedCertificateIsTrusted(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(echo))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	sendRequest := func(fingerprint string) error {
		return mustGateway(t, Endpoint{URL: server.URL, Fingerprint: fingerprint}).Do(t.Context(), "GET", "/", nil, nil)
	}
	sum := sha256.Sum256(server.Certificate().Raw)
	spaced := fmt.Sprintf("% X", sum)
	colons := strings.ReplaceAll(spaced, " ", ":")
	for _, form := range []string{
		colons, spaced, fmt.Sprintf("%x", sum), fmt.Sprintf("sha256:%x", sum), "sha-256 " + colons,
		"sha256 Fingerprint=" + colons + "\r\n", "SHA-256 fingerprint: " + colons, `"` + colons + `"`,
	} {
		if err := sendRequest(form); err != nil {
			t.Errorf("%q: %v", form, err)
		}
	}
	if err := sendRequest(strings.Repeat("ab", 32)); !errors.Is(err, ErrWrongCertificate) || !strings.Contains(err.Error(), colons) {
		t.Errorf("another fingerprint gives %v", err)
	}
	if err := sendRequest(""); err == nil || !strings.Contains(err.Error(), "give its fingerprint") {
		t.Errorf("no fingerprint gives %v", err)
	}
	plain := mustGateway(t, Endpoint{URL: strings.Replace(server.URL, "https", "http", 1)})
	if err := plain.Do(t.Context(), "GET", "/", nil, nil); err == nil || !strings.Contains(err.Error(), "starts with https://") {
		t.Errorf("plain HTTP gives %v", err)
	}
}

func TestRequestOverUnixSocket(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(echo)}}
	server.Start()
	defer server.Close()
	var got string
	err = mustGateway(t, Endpoint{Socket: socket, Token: "abc\n"}).Do(t.Context(), "POST", "/v1/x?y=1", []string{"<"}, &got)
	if want := `POST /v1/x?y=1 Bearer abc ["<"]`; err != nil || got != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		body      string
		want      HTTPError
		temporary bool
	}{
		{`{"error":{"code":"forbidden","message":"no"}}`, HTTPError{403, "forbidden", "no", 2 * time.Second}, false},
		{`{"error":{"code":"busy","message":"wait"}}`, HTTPError{429, "busy", "wait", 2 * time.Second}, true},
		{`<html>proxy</html>`, HTTPError{502, "", "Bad Gateway", 2 * time.Second}, true},
		{``, HTTPError{307, "", "Temporary Redirect", 2 * time.Second}, false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "2")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.want.Status)
			fmt.Fprint(w, c.body)
		}))
		err := mustGateway(t, Endpoint{URL: server.URL}).Do(t.Context(), "GET", "/", nil, nil)
		if got, ok := errors.AsType[*HTTPError](err); !ok || *got != c.want || got.Temporary() != c.temporary {
			t.Errorf("got %#v, want %#v", err, c.want)
		}
		server.Close()
	}
}

func FuzzEndpoint(f *testing.F) {
	f.Add("https://gateway.test:7480/wall#token=abc", "sha256:"+strings.Repeat("ab", 32))
	f.Add("[::1]:7480", "")
	f.Fuzz(func(t *testing.T, address, fingerprint string) {
		gateway, err := NewGateway(Endpoint{URL: address, Fingerprint: fingerprint})
		if err == nil && fingerprint != "" && gateway.base.Scheme != "https" {
			t.Fatalf("%q is pinned but not encrypted", address)
		}
	})
}
