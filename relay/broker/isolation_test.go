package broker

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay/internal/backhaul"
)

func withHeader(subject, header string) string {
	header = "NATS/1.0\r\n" + header + "\r\n\r\n"
	return fmt.Sprintf("HPUB %s %d %d\r\n%s{}\r\n", subject, len(header), len(header)+2, header)
}

// forbidden gives what the site "market" must not send.
func forbidden() []string {
	const own = "siterelay.log.market"
	texts := []string{
		withHeader(own, "Nats-Rollup: all"),
		withHeader(own, "Nats-Msg-Id: harbour:e:1"),
		withHeader(own, "Nats-Msg-Id: market-2:e:1"),
		withHeader(own, "Nats-Msg-Id: market:1\r\nNats-Msg-Id: harbour:e:1"),
		withHeader(own, "Nats-Msg-Id: market:1\r\nNats-Trace-Dest: siterelay.to.harbour"),
		withHeader(own, "Nats-Msg-Id: market:"+strings.Repeat("x", maxWord+1)),
		`CONNECT {"user":"` + hubUser + `"}` + "\r\n",
		"PUB " + own + " 0\r\nPUB siterelay.log.harbour 0\r\n\r\n",
		"PUB " + own + "\rsiterelay.to.harbour 0\r\n\r\n",
		"PUB " + own + " -1\r\n",
		"PUB " + own + " 999999999\r\n",
		"HPUB " + own + " 9 1\r\n",
		"SUB siterelay.all queue 1\r\n",
		strings.Repeat("x", maxLine),
	}
	for _, subject := range []string{
		"siterelay.log.harbour", "siterelay.beat.harbour", "siterelay.to.harbour", "siterelay.reply.harbour.x", "siterelay.inbox.harbour.x",
		"siterelay.inbox.market-2.x", "siterelay.inbox.*.x", "siterelay.log.market.x", "siterelay.>", ">", "_INBOX.x",
		"$JS.API.STREAM.DELETE.SITERELAY", "$JS.API.DIRECT.GET.SITERELAY", "$SYS.REQ.SERVER.PING",
	} {
		texts = append(texts, "PUB "+subject+" 0\r\n\r\n", "PUB "+own+" "+subject+" 0\r\n\r\n", "sub "+subject+" 1\r\n")
	}
	subscriptions := ""
	for id := range maxSubscriptions + 1 {
		subscriptions += fmt.Sprintf("SUB siterelay.all %d\r\n", id)
	}
	return append(texts, subscriptions, "PUB siterelay.all 0\r\n\r\n", "PUB siterelay.to.market 0\r\n\r\n")
}

func TestS14NoSiteReadsOrSpeaksForAnother(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	hub, stream := h.stream()
	heard, err := hub.SubscribeSync("siterelay.>")
	must(t, err)
	must(t, hub.Flush())
	market := h.join("market")
	for _, text := range forbidden() {
		if answer := h.raw(market.Site, market.Password).answer(text); !strings.HasPrefix(answer, "-ERR 'Permissions Violation") {
			t.Errorf("%.80q gets %q", text, answer)
		}
	}

	// Nothing got through before harbour's own message, whose id is still free.
	harbour, js := h.connect(h.join("harbour"))
	for _, wantRepeat := range []bool{false, true} {
		ack, err := js.Publish(t.Context(), "siterelay.log.harbour", []byte("{}"), jetstream.WithMsgID("harbour:e:1"))
		if err != nil || ack.Sequence != 1 || ack.Duplicate != wantRepeat {
			t.Fatalf("harbour gets %+v, %v", ack, err)
		}
	}
	first, err := heard.NextMsg(patience)
	must(t, err)
	stored, err := stream.GetMsg(t.Context(), 1)
	if err != nil || first.Subject != "siterelay.log.harbour" || stored.Subject != first.Subject {
		t.Errorf("the hub heard %q first, and stored %v, %v", first.Subject, stored, err)
	}

	// An order and its answer, both of the largest size.
	_, err = harbour.Subscribe("siterelay.to.harbour", func(order *nats.Msg) { _ = order.Respond(order.Data) })
	must(t, err)
	must(t, harbour.Flush())
	answers, err := hub.SubscribeSync("siterelay.reply.harbour.x")
	must(t, err)
	order := bytes.Repeat([]byte("PING\r\n.\n"), backhaul.MaxMessage/8)
	must(t, hub.PublishRequest("siterelay.to.harbour", answers.Subject, order))
	if answer, err := answers.NextMsg(patience); err != nil || !bytes.Equal(answer.Data, order) {
		t.Errorf("the answer differs: %v", err)
	}
}

// FuzzFilter reads what passes as the server does, with a parser of its own.
func FuzzFilter(f *testing.F) {
	for _, text := range forbidden() {
		f.Add(text)
	}
	f.Add("ping\r\nSUB siterelay.inbox.market.a.* 1\r\nUNSUB 1\r\nPUB\tsiterelay.reply.market.x  2\r\nhi\r\n" +
		withHeader("siterelay.log.market siterelay.inbox.market.a.b", "Nats-Msg-Id: market:1"))
	f.Fuzz(func(t *testing.T, text string) {
		var passed bytes.Buffer
		_ = newFilter("siterelay", "market").copy(&passed, bufio.NewReaderSize(strings.NewReader(text), maxLine), func(int) error { return nil })
		for {
			line, err := passed.ReadString('\n')
			if err != nil {
				return
			}
			words := strings.Fields(line)
			var subjects []string
			switch words[0] {
			case "PING", "PONG", "UNSUB":
			case "SUB":
				subjects = slices.DeleteFunc(words[1:2], func(s string) bool { return s == "siterelay.all" })
			case "PUB":
				subjects = words[1 : len(words)-1]
			case "HPUB":
				subjects = words[1 : len(words)-2]
				size, _ := strconv.Atoi(words[len(words)-2])
				header, err := nats.DecodeHeadersMsg(passed.Bytes()[:min(size, passed.Len())])
				if ids := header["Nats-Msg-Id"]; size > 0 && err == nil && (len(header) != 1 || len(ids) != 1 || !strings.HasPrefix(ids[0], "market:")) {
					t.Fatalf("the header %v passed", header)
				}
			default:
				t.Fatalf("%q passed", line)
			}
			for _, subject := range subjects {
				if parts := strings.Split(subject, "."); len(parts) < 3 || parts[0] != "siterelay" || parts[2] != "market" {
					t.Fatalf("%q passed", line)
				}
			}
			if strings.HasSuffix(words[0], "PUB") {
				size, _ := strconv.Atoi(words[len(words)-1])
				passed.Next(size + len(lineEnd))
			}
		}
	})
}

func TestAFloodSlowsOnlyItsOwnSite(t *testing.T) {
	t.Parallel()
	for name, message := range map[string]string{
		"large entries": fmt.Sprintf("PUB siterelay.log.market %d\r\n%[2]*[1]d\r\n", 100_000, 100_000),
		"tiny beats":    "PUB siterelay.beat.market 0\r\n\r\n",
		"pings":         "PING\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := startHub(t)
			h.stream()
			market := h.join("market")
			var flooding sync.WaitGroup
			defer flooding.Wait()
			defer h.stop()
			for range maxLinks {
				conn := h.raw(market.Site, market.Password)
				flooding.Go(func() {
					for err := error(nil); err == nil; {
						_, err = io.WriteString(conn, strings.Repeat(message, 1+8192/len(message)))
					}
				})
			}
			await(t, "the flood to be slowed", func() bool { return h.Slowed("market") && strings.Contains(h.logText(), "being slowed") })

			_, js := h.connect(h.join("harbour"))
			for range 20 {
				_, err := js.Publish(t.Context(), "siterelay.log.harbour", make([]byte, backhaul.PageBytes))
				must(t, err)
			}
			if h.Slowed("harbour") || strings.Count(h.logText(), "being slowed") != 1 {
				t.Errorf("harbour is slowed too, or the log repeats itself:\n%s", h.logText())
			}
			// A removal does not wait for what is queued.
			must(t, h.Remove("market"))
		})
	}
}

// The clock here is simulated.
func TestAShareIsForAllOfASitesConnectionsAndDropsNothing(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		page := fmt.Sprintf("PUB siterelay.log.market %d\r\n%[1]*[1]d\r\n", backhaul.PageBytes)
		quarter := strings.Repeat(page, 4<<20/backhaul.PageBytes)
		pace := newPacer(bytesPerSecond, burstBytes)
		spend := func(size int) error {
			_, err := pace.take(t.Context(), lineCost+size)
			return err
		}
		began := time.Now()
		var links sync.WaitGroup
		for range 4 {
			links.Go(func() {
				var passed strings.Builder
				_ = newFilter("siterelay", "market").copy(&passed, bufio.NewReaderSize(strings.NewReader(quarter), maxLine), spend)
				if passed.String() != quarter {
					t.Errorf("%d of %d bytes passed", passed.Len(), len(quarter))
				}
			})
		}
		links.Wait()
		if took := time.Since(began); took < 55*time.Second || took > time.Minute {
			t.Errorf("16 MiB took %s", took)
		}
	})
}

func TestASitesOldestConnectionMakesRoom(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	harbour, _ := h.connect(h.join("harbour"))
	market := h.join("market")
	var conns []*nats.Conn
	for range 3 * maxLinks {
		conn, _ := h.connect(market)
		conns = append(conns, conn)
	}
	for i, conn := range conns {
		if alive := conn.FlushTimeout(patience) == nil; alive != (i >= 2*maxLinks) {
			t.Errorf("connection %d is alive: %t", i, alive)
		}
	}
	must(t, harbour.FlushTimeout(patience))
}

func TestIdleConnectionsKeepNoShopOut(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	harbour := h.join("harbour")
	live, _ := h.connect(harbour)
	oldest := h.greet()
	for range maxWaiting {
		h.greet()
	}
	h.connect(harbour)
	h.join("market")
	must(t, live.FlushTimeout(patience))
	if _, err := oldest.Read(make([]byte, 1)); err == nil {
		t.Error("the oldest is still there")
	}
}

func TestTheWaitingRoomCutsTheBusiestAddressesSilentConnectionsFirst(t *testing.T) {
	t.Parallel()
	room := newWaitingRoom(4)
	var cut []string
	enter := func(name, address string) *place {
		return room.enter(netip.MustParseAddr(address), func() { cut = append(cut, name) })
	}
	enter("slow shop", "192.0.2.1")
	room.noteHello(enter("shop behind the same router", "2001:db8::1"))
	for i := range 4 {
		enter(fmt.Sprint("idle ", i), fmt.Sprint("2001:db8::a:", i))
	}
	room.leave(enter("other shop", "192.0.2.2"))
	enter("fits", "192.0.2.3")
	if want := []string{"idle 0", "idle 1", "idle 2"}; !slices.Equal(cut, want) {
		t.Errorf("it cut %q", cut)
	}
}
