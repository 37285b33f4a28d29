package broker

import (
	"bufio"
	"errors"
	"io"
	"strconv"
	"strings"

	"siterelay/relay/internal/backhaul"
)

const (
	// maxSubscriptions is for one connection. A gateway has three.
	maxSubscriptions = 16
	// maxWord bounds a subject, and the id of a subscription or of a message.
	maxWord = 256
	lineEnd = "\r\n"
)

// violation is something that no gateway sends. Its text holds nothing of the site's.
type violation string

func (v violation) Error() string { return string(v) }

const (
	errProtocol violation = "that is not a part of NATS that a site may use"
	errSubject  violation = "a site may use only its own subjects"
	errReply    violation = "a site may ask for a reply only in its own inbox"
	errHeader   violation = "the only header that a site may send is a Nats-Msg-Id that begins with its name"
	errTooLarge violation = "the message is too large"
	errTooMany  violation = "there are too many subscriptions"
)

// filter reads what one connection of a site sends, and passes on only what a gateway needs.
// It writes each line anew, so that the server cannot understand one differently.
type filter struct {
	subjects backhaul.Subjects
	site     string
	// subscriptions has their ids.
	subscriptions map[string]bool
}

func newFilter(subjects backhaul.Subjects, site string) *filter {
	return &filter{subjects: subjects, site: site, subscriptions: map[string]bool{}}
}

// operation is one line that may pass, with the sizes of what follows it.
type operation struct {
	line string
	// isMessage says that a header and a body follow, and then an end of line. Either may be empty.
	isMessage    bool
	header, body int
}

// copy runs until an error. It calls spend with the size of each operation, before it reads the rest of it.
// The reader's buffer bounds a line. A body is passed on in pieces, and never held whole.
func (f *filter) copy(server io.Writer, site *bufio.Reader, spend func(size int) error) error {
	out := bufio.NewWriterSize(server, maxLine)
	for {
		line, err := site.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return errProtocol
		}
		if err != nil {
			return err
		}
		op, err := f.parse(string(line))
		if err != nil {
			return err
		}
		if err := spend(op.header + op.body); err != nil {
			return err
		}
		_, _ = out.WriteString(op.line) // Flush gives the error.
		if op.isMessage {
			if err := f.copyMessage(out, site, op); err != nil {
				return err
			}
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
}

func (f *filter) copyMessage(out *bufio.Writer, site *bufio.Reader, op operation) error {
	header, err := site.Peek(op.header)
	if err != nil {
		return err
	}
	if op.header > 0 && !f.isOwnHeader(string(header)) {
		return errHeader
	}
	if _, err := io.CopyN(out, site, int64(op.header+op.body)); err != nil {
		return err
	}
	end, err := site.Peek(len(lineEnd))
	if err != nil {
		return err
	}
	if string(end) != lineEnd {
		return errProtocol
	}
	_, err = io.CopyN(out, site, int64(len(lineEnd)))
	return err
}

func (f *filter) parse(line string) (operation, error) {
	words := strings.FieldsFunc(strings.TrimSuffix(line, lineEnd), func(r rune) bool { return r == ' ' || r == '\t' })
	for _, word := range words {
		if !isWord(word) {
			return operation{}, errProtocol
		}
	}
	if len(words) == 0 {
		return operation{}, errProtocol
	}
	words[0] = strings.ToUpper(words[0])
	op := operation{line: strings.Join(words, " ") + lineEnd}
	var err error
	switch verb, arguments := words[0], words[1:]; {
	case (verb == "PING" || verb == "PONG") && len(arguments) == 0:
	case verb == "PUB" && (len(arguments) == 2 || len(arguments) == 3):
		sizes := len(arguments) - 1
		err = f.parseMessage(&op, arguments[:sizes], "0", arguments[sizes])
	case verb == "HPUB" && (len(arguments) == 3 || len(arguments) == 4):
		sizes := len(arguments) - 2
		err = f.parseMessage(&op, arguments[:sizes], arguments[sizes], arguments[sizes+1])
	case verb == "SUB" && len(arguments) == 2:
		err = f.subscribe(arguments[0], arguments[1])
	case verb == "UNSUB" && len(arguments) == 1:
		delete(f.subscriptions, arguments[0])
	default:
		err = errProtocol
	}
	return op, err
}

// parseMessage takes the subject with the reply's if there is one, the header's size, and the whole size.
func (f *filter) parseMessage(op *operation, subjects []string, headerSize, wholeSize string) error {
	header, headerOK := parseSize(headerSize)
	whole, wholeOK := parseSize(wholeSize)
	switch {
	case !headerOK || !wholeOK || header > whole:
		return errProtocol
	case header > maxLine || whole > maxPayload:
		return errTooLarge
	case !f.mayPublish(subjects[0]):
		return errSubject
	case len(subjects) > 1 && !isBelow(subjects[1], f.subjects.Inbox(f.site)+"."):
		// The stream sends its acknowledgement wherever it is told to, with the server's own rights.
		return errReply
	}
	op.isMessage = true
	op.header = header
	op.body = whole - header
	return nil
}

func parseSize(text string) (size int, ok bool) {
	size, err := strconv.Atoi(text)
	return size, err == nil && size >= 0 && text == strconv.Itoa(size)
}

func (f *filter) mayPublish(subject string) bool {
	replies := f.subjects.Reply(f.site)
	isReply := isBelow(subject, replies) && !strings.Contains(subject[len(replies):], ".")
	return isReply || subject == f.subjects.Log(f.site) || subject == f.subjects.Beat(f.site)
}

func (f *filter) subscribe(subject, id string) error {
	inInbox := isBelow(strings.TrimSuffix(subject, ".*"), f.subjects.Inbox(f.site)+".")
	if !inInbox && subject != f.subjects.To(f.site) && subject != f.subjects.All() {
		return errSubject
	}
	f.subscriptions[id] = true
	if len(f.subscriptions) > maxSubscriptions {
		return errTooMany
	}
	return nil
}

// isOwnHeader keeps out the headers that give the stream orders. And since all sites' ids are in one list of repeats,
// a site could otherwise have another's message dropped.
func (f *filter) isOwnHeader(header string) bool {
	id, begins := strings.CutPrefix(header, "NATS/1.0\r\nNats-Msg-Id: "+f.site+":")
	id, ends := strings.CutSuffix(id, lineEnd+lineEnd)
	return begins && ends && isWord(id)
}

// isBelow reports whether a subject is the prefix and then plain words, with no wildcard.
func isBelow(subject, prefix string) bool {
	rest, found := strings.CutPrefix(subject, prefix)
	return found && !strings.ContainsAny(rest, "*>@") && !strings.Contains("."+rest+".", "..")
}

// isWord admits only printable ASCII, with no space.
func isWord(text string) bool {
	return len(text) <= maxWord && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
