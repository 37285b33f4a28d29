package broker

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"siterelay/relay/join"
)

func (h *testHub) expectRedeem(code join.Code, want error) {
	h.t.Helper()
	if _, err := join.Redeem(h.t.Context(), code); !errors.Is(err, want) {
		h.t.Errorf("the code gives %v, want %v", err, want)
	}
}

func (h *testHub) expectRefused(credential join.Credential) {
	h.t.Helper()
	if _, err := h.dial(credential); !errors.Is(err, nats.ErrAuthorization) {
		h.t.Errorf("%q gets %v", credential.Site, err)
	}
}

func TestWithNoSiteNobodyGetsIn(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	tryStrangers := func(password string) {
		t.Helper()
		for _, user := range []string{"", "harbour", "hub", hubUser} {
			h.expectRefused(join.Credential{URL: h.Listen(), Site: user})
			h.expectRefused(join.Credential{URL: h.Listen(), Site: user, Password: password})
		}
		plain := h.greet()
		fmt.Fprint(plain, "CONNECT {}\r\nPING\r\n")
		if n, _ := plain.Read(make([]byte, 64)); n > 0 {
			t.Error("it answers without TLS")
		}
	}
	tryStrangers("guess")

	// A code is no password, and a site that has not joined has none.
	code := h.code("harbour", AddOptions{})
	tryStrangers(hex.EncodeToString(code.Secret[:]))

	harbour := h.join("harbour")
	live, _ := h.connect(harbour)
	must(t, h.Remove("harbour"))
	if live.FlushTimeout(patience) == nil {
		t.Error("a removed site is still answered")
	}
	tryStrangers(harbour.Password)
	h.restart()
	tryStrangers(harbour.Password)
	if err := h.Remove("harbour"); !errors.Is(err, ErrUnknown) {
		t.Errorf("a second removal gives %v", err)
	}
}

func TestARacedCodeWorksOnce(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	code := h.code("harbour", AddOptions{})
	credentials := make([]join.Credential, maxOffers+4)
	results := make([]error, len(credentials))
	var racers sync.WaitGroup
	for i := range credentials {
		racers.Go(func() { credentials[i], results[i] = join.Redeem(t.Context(), code) })
	}
	racers.Wait()
	winner := slices.Index(results, nil)
	if winner < 0 {
		t.Fatalf("nobody got in: %v", results)
	}
	for i, err := range results {
		if i != winner && !errors.Is(err, join.ErrUsed) {
			t.Errorf("another racer got %v", err)
		}
	}
	h.connect(credentials[winner])
}

func TestCodesAndCredentialsOutlastARestart(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	used := h.code("harbour", AddOptions{})
	harbour, err := join.Redeem(t.Context(), used)
	must(t, err)
	superseded := h.code("market", AddOptions{})
	fresh := h.code("market", AddOptions{})
	short := h.code("airport", AddOptions{TTL: time.Hour})
	removed := h.code("closed", AddOptions{})
	must(t, h.Remove("closed"))
	h.advance(time.Hour)
	h.restart()

	h.connect(harbour)
	h.expectRedeem(used, join.ErrUsed)
	h.expectRedeem(superseded, join.ErrWrong)
	h.expectRedeem(removed, join.ErrWrong)
	h.expectRedeem(short, join.ErrExpired)
	changed := h.Changed()
	h.expectRedeem(fresh, nil)
	select {
	case <-changed:
	default:
		t.Error("a join is no change")
	}
	var got []string
	for _, m := range h.Members() {
		got = append(got, fmt.Sprint(m.Site, " ", m.Joined, m.JoinedAt.IsZero(), m.CodeExpires.IsZero()))
	}
	if want := []string{"airport false true false", "harbour true false true", "market true false true"}; !slices.Equal(got, want) {
		t.Errorf("the members are %q", got)
	}

	h.expectRefused(join.Credential{URL: harbour.URL, Site: harbour.Password, Password: harbour.Password})
	stored, err := os.ReadFile(filepath.Join(h.dir, RosterName))
	must(t, err)
	for _, secret := range []string{harbour.Password, hex.EncodeToString(short.Secret[:]), hex.EncodeToString(used.Secret[:])} {
		if strings.Contains(h.logText()+string(stored), secret) {
			t.Errorf("a secret is in the log or the roster:\n%s\n%s", h.logText(), stored)
		}
	}
}

func (h *testHub) takeOffer(code join.Code) join.Credential {
	h.t.Helper()
	var offer join.Offer
	line := h.raw(join.User, hex.EncodeToString(code.Secret[:])).answer("")
	must(h.t, json.Unmarshal([]byte(strings.TrimPrefix(line, join.OfferVerb)), &offer))
	return join.Credential{URL: h.Listen(), Site: offer.Site, Password: offer.Password}
}

func TestAnOfferSpendsTheCodeOnlyWhenItIsUsed(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	code := h.code("harbour", AddOptions{})
	lost := h.takeOffer(code)
	h.expectRedeem(code, nil)
	h.expectRefused(lost)

	// A gateway whose last step was cut off has kept its offer.
	code = h.code("market", AddOptions{})
	kept := h.takeOffer(code)
	h.restart()
	h.connect(kept)
	h.expectRedeem(code, join.ErrUsed)

	// An offer ends with its code.
	superseded := h.takeOffer(h.code("airport", AddOptions{}))
	late := h.takeOffer(h.code("airport", AddOptions{}))
	h.expectRefused(superseded)
	h.advance(DefaultTTL)
	h.expectRefused(late)
}

func TestAReplacedGatewayWorksUntilTheNewOneJoins(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	old := h.join("harbour")
	live, _ := h.connect(old)
	code := h.code("harbour", AddOptions{Replace: true})
	h.takeOffer(code)
	must(t, live.FlushTimeout(patience))

	next, err := join.Redeem(t.Context(), code)
	must(t, err)
	await(t, "the old gateway's end", live.IsClosed)
	h.expectRefused(old)
	h.connect(next)
}

func TestAddTakesAllNamesOrNone(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	h.join("harbour")
	tooMany := make([]string, MaxSites)
	for i := range tooMany {
		tooMany[i] = fmt.Sprint("shop-", i)
	}
	for _, c := range []struct {
		names   []string
		options AddOptions
		want    error
	}{
		{[]string{"market", "harbour"}, AddOptions{}, ErrJoined},
		{[]string{"market", "Harbour"}, AddOptions{Replace: true}, ErrInvalid},
		{[]string{"market", "market"}, AddOptions{}, ErrInvalid},
		{[]string{"market", hubUser}, AddOptions{}, ErrInvalid},
		{[]string{"market", "*"}, AddOptions{}, ErrInvalid},
		{[]string{join.User}, AddOptions{}, ErrInvalid},
		{nil, AddOptions{}, ErrInvalid},
		{tooMany, AddOptions{}, ErrInvalid},
		{[]string{"market"}, AddOptions{TTL: -time.Hour}, ErrInvalid},
		{[]string{"market"}, AddOptions{Address: "https://hub"}, ErrInvalid},
	} {
		if codes, err := h.Add(c.names, c.options); !errors.Is(err, c.want) || codes != nil || len(h.Members()) != 1 {
			t.Errorf("%.40v with %+v gives %v, and leaves %d sites", c.names[:min(len(c.names), 2)], c.options, err, len(h.Members()))
		}
	}
}

func TestACodeIsShownOnlyToItsOwnHub(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	other := startHub(t)
	closed := startHub(t)
	closed.code("keeps-its-port", AddOptions{})
	closed.stop()

	code := h.code("harbour", AddOptions{})
	at := func(addresses ...string) join.Code {
		return join.Code{Addresses: addresses, Pin: code.Pin, Secret: code.Secret}
	}
	h.expectRedeem(at(closed.Listen()), join.ErrUnreachable)
	h.expectRedeem(at(other.Listen()), join.ErrOtherHub)

	// The authority's certificate is public, so showing it proves nothing.
	borrowed := *other.certificate.Load()
	borrowed.Certificate = [][]byte{borrowed.Certificate[0], h.authority.pair.Leaf.Raw}
	other.certificate.Store(&borrowed)
	h.expectRedeem(at(other.Listen()), join.ErrOtherHub)
	if strings.Contains(other.logText(), "join code") {
		t.Error("the other hub saw the code")
	}

	credential, err := join.Redeem(t.Context(), at(other.Listen(), h.Listen()))
	if err != nil || credential.URL != "tls://"+h.Listen() {
		t.Errorf("with a second address it gives %q, %v", credential.URL, err)
	}
}

func TestADamagedRosterLetsNobodyInAndIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	harbour := h.join("harbour")
	path := filepath.Join(h.dir, RosterName)
	good, err := os.ReadFile(path)
	must(t, err)
	for _, damage := range []string{
		"", "{}", "null", string(good[:len(good)/2]),
		strings.Replace(string(good), "PRIVATE KEY", "X", 1),
		strings.Replace(string(good), `"format": 1`, `"format": 2`, 1),
		strings.Replace(string(good), `"harbour"`, `"`+hubUser+`"`, 1),
	} {
		must(t, os.WriteFile(path, []byte(damage), 0o600))
		h.restart()
		_, addErr := h.Add([]string{"market"}, AddOptions{})
		_, manualErr := h.AddManual("market", AddOptions{})
		for _, err := range []error{h.Damage(), addErr, manualErr, h.Remove("harbour")} {
			if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), path) {
				t.Errorf("%.30q gives %v", damage, err)
			}
		}
		if after, _ := os.ReadFile(path); string(after) != damage || h.Listen() != "" {
			t.Errorf("%.30q was changed, or the hub listens on %q", damage, h.Listen())
		}
	}
	must(t, os.WriteFile(path, good, 0o600))
	h.restart()
	h.connect(harbour)
}

func TestARosterThatCannotBeWrittenChangesNothing(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	harbour := h.join("harbour")
	code := h.code("market", AddOptions{})
	path := filepath.Join(h.dir, RosterName)
	must(t, os.Remove(path))
	must(t, os.MkdirAll(filepath.Join(path, "in-the-way"), 0o700))

	if _, err := join.Redeem(t.Context(), code); err == nil || !strings.Contains(err.Error(), "still good") {
		t.Errorf("the join gives %v", err)
	}
	if h.Remove("harbour") == nil {
		t.Error("a removal that a restart would undo is no error")
	}
	h.connect(harbour)
	must(t, os.RemoveAll(path))
	h.expectRedeem(code, nil)
}

func TestThePortMovesOnlyWhileNoSiteKnowsIt(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	takePort := func() {
		h.stop()
		squatter, err := net.Listen("tcp", h.Listen())
		must(t, err)
		t.Cleanup(func() { squatter.Close() })
	}
	expectFailure := func(listen string) {
		t.Helper()
		if _, err := Open(Options{Dir: h.dir, Listen: listen}); err == nil || !strings.Contains(err.Error(), "hub.sites_listen") {
			t.Fatalf("%s gives %v", listen, err)
		}
	}
	takePort()
	expectFailure(h.Listen())
	h.start()
	h.code("harbour", AddOptions{})
	takePort()
	expectFailure("127.0.0.1:0")
}

func TestACAFileFitsEveryAddressThatWasHandedOut(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	manual, err := h.AddManual("harbour", AddOptions{Address: "localhost"})
	must(t, err)
	h.restart()
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(caFile, []byte(manual.CA), 0o600))
	for _, url := range []string{manual.URL, "tls://" + h.Listen()} {
		conn, err := nats.Connect(url, nats.UserInfo("harbour", manual.Password), nats.RootCAs(caFile), nats.Timeout(patience))
		must(t, err)
		conn.Close()
	}
}
