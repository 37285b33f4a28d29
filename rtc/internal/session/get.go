package session

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"unicode/utf8"

	"siterelay/rtc/wire"
)

// MaxReply is the most bytes in the body of an answer to a get.
const MaxReply = 8 << 20

const (
	maxGets    = 4
	maxGetPath = 2048
	// maxReplyBytes bounds the answers that wait for all clients together.
	maxReplyBytes = 64 << 20
	// getTimeout is in milliseconds, from a request until its last page.
	getTimeout = 60_000
	// replyPageBytes would fit a message even if every byte were escaped.
	replyPageBytes = 8 << 10
	// replyWindow is how many bytes of pages a client may leave unacknowledged, and so how much a heartbeat may wait behind.
	// Buffered would not do: it leaves out what a WebSocket's kernel holds.
	replyWindow = 16 << 10
)

// Reply is the answer to a get. Its body is UTF-8.
type Reply struct {
	Status  int
	Headers map[string]string
	Body    []byte
}

// Refused gives the Reply that an HTTP route gives for an error.
func Refused(status int, code, format string, args ...any) Reply {
	return Reply{
		Status:  status,
		Headers: map[string]string{"Content-Type": "application/json"},
		Body:    encode(map[string]wire.Error{"error": {Code: code, Message: fmt.Sprintf(format, args...)}}),
	}
}

// get is a request that is being worked out or sent.
type get struct {
	wire.Get
	deadline int64
	// cancel is nil until the work has started.
	cancel context.CancelFunc
	// reply is nil until the work is done. Its body is what is left to send, and size what it was at first.
	reply *Reply
	size  int
	pages int
	// unacked has the size of each of the last pages, oldest first.
	unacked []int
}

func (s *Session) queueGet(request wire.Get) {
	switch {
	case s.client.Get == nil, s.findGet(request.ID) != nil:
		// Ignored: the welcome offered no get, or this id is already being answered.
	case len(request.Path) > maxGetPath:
		s.refuseGet(request.ID, Refused(http.StatusRequestURITooLong, "too_large", "the path is over %d bytes", maxGetPath))
	case len(s.gets) >= maxGets:
		s.refuseGet(request.ID, Refused(http.StatusTooManyRequests, wire.RateLimited, "%d requests are already open on this connection", maxGets))
	default:
		s.gets = append(s.gets, &get{Get: request, deadline: s.group.clock() + getTimeout})
		s.Wake()
	}
}

func (s *Session) findGet(id int64) *get {
	if i := slices.IndexFunc(s.gets, func(g *get) bool { return g.ID == id }); i >= 0 {
		return s.gets[i]
	}
	return nil
}

func (s *Session) refuseGet(id int64, reply Reply) {
	s.send(encode(wire.GetResponse{
		Type:    wire.TypeGetResponse,
		ID:      id,
		Done:    true,
		Status:  reply.Status,
		Headers: reply.Headers,
		Body:    string(reply.Body),
	}), false)
}

// startGets gives the work of each new request. Run does it on other goroutines, since it may read the whole log.
func (s *Session) startGets(ctx context.Context) (work []func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.gets {
		if g.cancel != nil {
			continue
		}
		ctx, cancel := context.WithCancel(ctx)
		g.cancel = cancel
		work = append(work, func() {
			defer s.recoverPanic()
			s.holdReply(g, s.client.Get(ctx, g.Path))
		})
	}
	return work
}

// holdReply keeps a finished answer until its pages are sent, unless the request has ended meanwhile.
func (s *Session) holdReply(g *get, reply Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.gets, g) {
		return
	}
	g.reply = &reply
	g.size = len(reply.Body)
	held := s.group.replyBytes.Add(int64(g.size))
	// An answer of one page is always taken, so that large ones cannot crowd out a device's details.
	if held > maxReplyBytes && g.size > replyPageBytes {
		s.endGet(g)
		s.refuseGet(g.ID, Refused(http.StatusServiceUnavailable, "busy", "other large answers are being sent; try again"))
	}
	s.Wake()
}

func (s *Session) endGet(g *get) {
	if g.cancel != nil {
		g.cancel()
	}
	s.group.replyBytes.Add(-int64(g.size))
	s.gets = slices.DeleteFunc(s.gets, func(other *get) bool { return other == g })
}

func (s *Session) dropGets() {
	for len(s.gets) > 0 {
		s.endGet(s.gets[0])
	}
}

func (s *Session) ackReply(ack wire.GetAck) {
	g := s.findGet(ack.ID)
	if g == nil || ack.Page < 0 || ack.Page >= g.pages {
		return
	}
	// An ack covers its page and all before it.
	later := min(g.pages-1-ack.Page, len(g.unacked))
	g.unacked = g.unacked[len(g.unacked)-later:]
	s.Wake()
}

// sendReplies sends pages while status has nothing waiting, and gives when the next request times out.
func (s *Session) sendReplies(now int64) int64 {
	for len(s.gets) > 0 && now >= s.gets[0].deadline {
		late := s.gets[0]
		s.endGet(late)
		s.refuseGet(late.ID, Refused(http.StatusGatewayTimeout, "timeout", "the answer took over %d s", getTimeout/1000))
	}
	for g := s.nextReply(); g != nil; g = s.nextReply() {
		s.sendReplyPage(g)
	}
	if len(s.gets) == 0 {
		return never
	}
	return s.gets[0].deadline
}

// nextReply gives the request whose page may be sent now, if any. The shortest goes first.
func (s *Session) nextReply() (next *get) {
	unacked := 0
	for _, g := range s.gets {
		for _, size := range g.unacked {
			unacked += size
		}
		if g.reply != nil && (next == nil || len(g.reply.Body) < len(next.reply.Body)) {
			next = g
		}
	}
	if next == nil || unacked >= replyWindow || s.statusIsWaiting() || s.status.Buffered() > LowWater {
		return nil
	}
	return next
}

func (s *Session) sendReplyPage(g *get) {
	body := g.reply.Body
	end := min(len(body), replyPageBytes)
	// A page is JSON text, so it must not end inside a character.
	for end < len(body) && end > replyPageBytes-utf8.UTFMax && !utf8.RuneStart(body[end]) {
		end--
	}
	page := wire.GetResponse{Type: wire.TypeGetResponse, ID: g.ID, Page: g.pages, Done: end == len(body), Body: string(body[:end])}
	if g.pages == 0 {
		page.Status = g.reply.Status
		page.Headers = g.reply.Headers
	}
	data, binary := pack(encode(page), s.compress)
	g.reply.Body = body[end:]
	g.pages++
	g.unacked = append(g.unacked, len(data))
	if page.Done {
		s.endGet(g)
	}
	s.pagesToAck++
	s.send(data, binary)
}
