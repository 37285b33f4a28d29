package senders

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"slices"
	"strings"

	"siterelay/relay/alerts/internal/attempt"
	"siterelay/relay/alerts/internal/web"
	"siterelay/relay/escape"
	"siterelay/relay/internal/sanitize"
	"siterelay/relay/internal/trust"
	"siterelay/relay/lazy"
)

// maxQuotedBytes is how much of a server's own words goes in an error.
const maxQuotedBytes = 200

// mailStep is a part of an SMTP session. Its text ends a sentence such as "it hung up".
type mailStep string

const (
	stepGreeting  mailStep = "at the greeting"
	stepHello     mailStep = "at EHLO"
	stepStartTLS  mailStep = "at STARTTLS"
	stepSignIn    mailStep = "at the sign-in"
	stepSender    mailStep = "at the sender's address"
	stepRecipient mailStep = "at the recipient's address"
	stepData      mailStep = "before the letter was sent"
	stepSent      mailStep = "after the letter was sent"
)

func mailError(kind attempt.Kind, format string, args ...any) error {
	return &attempt.Error{Kind: kind, Err: fmt.Errorf(format, args...)}
}

// explain gives the error that ended a session its kind, and words for an operator.
func (s *mailSession) explain(ctx context.Context, err error) error {
	if _, isExplained := errors.AsType[*attempt.Error](err); isExplained {
		return err
	}
	if reply, isReply := errors.AsType[*textproto.Error](err); isReply {
		return s.explainReply(reply)
	}
	kind := attempt.Unreachable
	if s.step == stepSent {
		kind = attempt.Unanswered
	}
	_, isNotTLS := errors.AsType[tls.RecordHeaderError](err)
	_, isNotSMTP := errors.AsType[textproto.ProtocolError](err)
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case ctx.Err() != nil && s.step == stepGreeting && s.server.scheme != schemeTLS && s.server.port == "465":
		return mailError(kind, "%s, %w; port 465 needs smtps://", s.step, context.Cause(ctx))
	case ctx.Err() != nil:
		return mailError(kind, "%s, %w", s.step, context.Cause(ctx))
	case isNotTLS && s.step == stepGreeting:
		return mailError(attempt.Denied, "it does not begin with TLS, as smtps:// requires; try smtp://")
	case isNotSMTP && s.step == stepGreeting:
		return quoting(attempt.Denied, "it does not greet as a mail server does; check the port", " ", "("+quoteServer(err.Error())+")")
	case isUntrusted:
		return &attempt.Error{Kind: kind, Err: trust.Explain(&quotedError{err}), OwnWords: web.NoReplyInOwnWords(err)}
	case isHangUp(err):
		return mailError(kind, "%s, it hung up", s.step)
	}
	return &attempt.Error{
		Kind:     kind,
		Err:      fmt.Errorf("%s: %s", s.step, quoteServer(err.Error(), s.secrets...)),
		OwnWords: fmt.Sprintf("%s, its answer could not be used", s.step),
	}
}

func (s *mailSession) explainReply(reply *textproto.Error) error {
	kind := replyKind(s.step, reply)
	hint := s.hint(reply)
	return &attempt.Error{
		Kind:     kind,
		Err:      fmt.Errorf("%s, it answered %s%s", s.step, s.quoteReply(reply), hint),
		OwnWords: fmt.Sprintf("%s, it answered %d%s", s.step, reply.Code, cmp.Or(hint, s.meaningOf(kind))),
	}
}

// meaningOf stands in for the server's words.
func (s *mailSession) meaningOf(kind attempt.Kind) string {
	switch {
	case kind == attempt.Unreachable:
		return "; it is busy, or wants another try later"
	case kind == attempt.BadLogin:
		return "; check the user name and password"
	case kind == attempt.Refused:
		return "; it will not take this letter"
	case s.step == stepRecipient:
		return "; check that address, and that this account may send to it"
	case s.step == stepSender || s.step == stepData || s.step == stepSent:
		return "; check that this account may send from that address"
	}
	return ""
}

// quotedError bounds an error that holds a server's text, such as the names in its certificate.
type quotedError struct{ error }

func (e *quotedError) Error() string { return quoteServer(e.error.Error()) }
func (e *quotedError) Unwrap() error { return e.error }

func isHangUp(err error) bool {
	// A TLS alert is an OpError too, and says more than a hang-up does.
	failed, isNetwork := errors.AsType[*net.OpError](err)
	isBroken := isNetwork && (failed.Op == "read" || failed.Op == "write")
	return isBroken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// The numbers in these patterns are enhanced status codes (RFC 3463). 5.2.252, 5.7.57 and 5.7.60 are Microsoft's.
var (
	mailAddress  = lazy.Regexp(`\S+@\S+`)
	greylisting  = lazy.Regexp(`(?i)gr[ae]y.?list`)
	aboutSize    = lazy.Regexp(`(?i)^5\.(2\.3|3\.4)\b|too (large|big)|message size`)
	aboutContent = lazy.Regexp(`^5\.6\.\d`)
	aboutAccount = lazy.Regexp(`(?i)^5\.(1\.\d+|2\.(1|2|252)|4\.5|7\.(8|13|2[0-7]|57|60))\b|` +
		`\b(sender|send ?as|from address|mailbox|recipient|user unknown|no such user|not verified|quota|relay(ing)? (access )?denied|spf|dkim|dmarc)`)
)

// replyKind says what an answer other than the expected one means.
func replyKind(step mailStep, reply *textproto.Error) attempt.Kind {
	words := mailAddress.ReplaceAllString(reply.Msg, "") // An address may spell anything.
	switch {
	case reply.Code/100 != 5 || greylisting.MatchString(words):
		return attempt.Unreachable
	case step == stepSignIn:
		// These say that the command or its method cannot be used, so no password was judged.
		if slices.Contains([]int{500, 502, 503, 504, 530, 538}, reply.Code) {
			return attempt.Denied
		}
		return attempt.BadLogin
	case step != stepData && step != stepSent:
		return attempt.Denied
	case aboutSize.MatchString(words) || aboutContent.MatchString(words):
		return attempt.Refused
	case aboutAccount.MatchString(words) || slices.Contains([]int{530, 551, 553}, reply.Code):
		return attempt.Denied
	case step == stepData && reply.Code != 552: // It has not seen the letter yet.
		return attempt.Denied
	}
	return attempt.Refused
}

// hint names the key to change, where the server's words cannot.
func (s *mailSession) hint(reply *textproto.Error) string {
	target := s.client.target
	words := strings.ToLower(reply.Msg)
	switch {
	case reply.Code/100 != 5:
		return ""
	case s.server.scheme == schemePlain && strings.Contains(words, "starttls"):
		return "; use smtp://"
	case reply.Code == 530 && target.User == "" && !target.OAuth.isSet():
		return "; set user and password"
	case strings.Contains(words, "basic authentication"):
		return "; sign in with OAuth: set tenant, client_id and client_secret"
	}
	return ""
}

func (s *mailSession) quoteReply(reply *textproto.Error) string {
	return quoteServer(fmt.Sprintf("%d %s", reply.Code, reply.Msg), s.secrets...)
}

// longWord matches what may be a part of a token, or of a secret in base64.
var longWord = lazy.Regexp(`[\w+/-]{12,}`)

// quoteServer makes a server's text one short line, without the secrets or any long part of one.
func quoteServer(text string, secrets ...string) string {
	const hidden = "(hidden)"
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, hidden)
		}
	}
	text = longWord.ReplaceAllStringFunc(text, func(word string) string {
		if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(secret, word) }) {
			return hidden
		}
		return word
	})
	text = strings.Join(strings.Fields(escape.Line(text)), " ")
	if len(text) > maxQuotedBytes {
		return sanitize.Truncate(text, maxQuotedBytes) + "…"
	}
	return text
}
