package web

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"

	"siterelay/relay/alerts/internal/attempt"
	"siterelay/relay/internal/trust"
	"siterelay/relay/lazy"
	"siterelay/relay/retry"
)

var (
	// aboutTheChannel matches the reasons that come with a 400, and that no other message would escape either.
	aboutTheChannel = lazy.Regexp(`(?i)` + strings.Join([]string{
		`routing.key`,                             // PagerDuty
		`WorkflowTriggerIsNotEnabled`,             // Teams
		`chat not found|upgraded to a supergroup`, // Telegram
		`(no|not enough) rights|TOPIC_(CLOSED|DELETED)|thread not found`, // Telegram
		`API key not valid`,                      // Google Chat
		`invalid.(token|webhook)|user_not_found`, // Slack, and those that imitate it
	}, "|"))
	// wantsTLS matches what Go's server and nginx answer to http:// on their TLS port.
	wantsTLS = lazy.Regexp(`HTTP request (to an|was sent to) HTTPS`)
	// quotesTheReply matches the errors of net/http that repeat what came back, which may be our own request.
	quotesTheReply = lazy.Regexp(`malformed (HTTP|MIME)|Location header`)
)

var (
	errHungUp  = errors.New("it hung up without an answer")
	errNotHTTP = errors.New("its answer is not valid HTTP; check the port, and http:// or https://")
)

// ExplainNoReply words the failure of a request that got no status.
func ExplainNoReply(err error) error {
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errHungUp
	case quotesTheReply.MatchString(err.Error()):
		return errNotHTTP
	}
	return trust.Explain(err)
}

// NoReplyInOwnWords words a failure to connect, or to get a status. It repeats nothing of an error that it does not
// know, since a library's errors quote headers and certificates.
func NoReplyInOwnWords(err error) string {
	network, isNetwork := errors.AsType[*net.OpError](err)
	system, isSystem := errors.AsType[*os.SyscallError](err)
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	switch {
	case errors.Is(err, errHungUp):
		return errHungUp.Error()
	case isNetwork && network.Op == "proxyconnect":
		return "the gateway cannot connect to its proxy"
	case errors.As(err, new(*net.DNSError)):
		return "its name was not found; check the address, and the gateway's internet connection"
	case isSystem:
		return fmt.Sprintf("the connection failed (%v); check the address and its port", system.Err)
	case isInvalid && invalid.Reason == x509.Expired:
		return "its certificate is out of date; check the gateway's clock, and then the certificate"
	case errors.As(err, new(x509.HostnameError)):
		return "its certificate is for another name; check the address"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "its certificate is not trusted; a private authority needs ca_file, in a config file"
	case isNetwork:
		return "the connection failed; check the address and its port"
	}
	return errNotHTTP.Error()
}

// failureOf classifies a reply that is no success, and words it: the status, the service's own reason, and what to do.
func failureOf(reply *http.Response, body []byte, secrets []string) *attempt.Error {
	status := reply.StatusCode
	text := strings.TrimSpace(fmt.Sprintf("it answered %d %s", status, http.StatusText(status)))
	if status == http.StatusBadRequest && wantsTLS.Match(body) && reply.TLS == nil {
		return &attempt.Error{Kind: attempt.Denied, Err: errors.New(text + "; that port needs https://")}
	}
	reason := reasonIn(body)
	own := text
	if shown := withoutSecrets(reason, append(secretsOf(reply.Request), secrets...)); addsTo(text, shown) {
		text += " (" + shown + ")"
	}
	if hint := hintFor(status); hint != "" {
		text += "; " + hint
		own += "; " + hint
	}
	kind := kindOf(status, reply.Request)
	if kind == attempt.Refused && aboutTheChannel.MatchString(reason) {
		kind = attempt.Denied
		own += "; it does not accept the key, or the chat or workflow is closed to it"
	}
	return &attempt.Error{Kind: kind, RetryAfter: retry.After(reply.Header), Err: errors.New(text), OwnWords: own}
}

func addsTo(text, reason string) bool {
	return !strings.Contains(strings.ToLower(text), strings.ToLower(strings.Trim(reason, hiddenMark+" .")))
}

func kindOf(status int, request *http.Request) attempt.Kind {
	_, _, hasPassword := request.BasicAuth()
	switch status {
	case http.StatusUnauthorized:
		if hasPassword || request.URL.User != nil {
			return attempt.BadLogin
		}
		return attempt.Denied
	case http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity,
		http.StatusRequestHeaderFieldsTooLarge:
		return attempt.Refused
	case http.StatusRequestTimeout, http.StatusLocked, http.StatusTooEarly, http.StatusTooManyRequests:
		return attempt.Unreachable
	}
	if status >= http.StatusInternalServerError {
		return attempt.Unreachable
	}
	return attempt.Denied
}

func hintFor(status int) string {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return "redirects are not followed, so give the final address"
	case http.StatusUnauthorized:
		return "check the token or password, or the secret in the address"
	case http.StatusForbidden:
		return "the key or address may be revoked, or not allowed to post there"
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return "the address is wrong, or what it named was deleted"
	case http.StatusGone:
		return "what the address named was archived or deleted"
	case http.StatusProxyAuthRequired:
		return "check the user and password in HTTPS_PROXY or HTTP_PROXY"
	case http.StatusUnsupportedMediaType:
		return "it wants another Content-Type"
	}
	return ""
}
