package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"siterelay/cmd/internal/inventory"
	"siterelay/config"
	"siterelay/relay/alerts"
	"siterelay/relay/tokens"
	"siterelay/relay/uplink"
)

// takesFromHub opts in. With no uplink.url nothing is sent, so a test can stand in for the uplink.
const takesFromHub = "uplink.manage = true\n"

type chainShop struct {
	*App
	uplink.ConfigStore
	t       *testing.T
	sources config.Sources
}

func startChainShop(t *testing.T, byHand string) *chainShop {
	s := &chainShop{t: t, sources: sourcesFor(t, takesFromHub+byHand)}
	s.run()
	return s
}

func (s *chainShop) run() {
	s.App = startApp(s.t, Gateway{}, loader(s.sources))
	s.ConfigStore = s.configStore(s.config.Load())
}

func (s *chainShop) editByHand(text string) {
	s.t.Helper()
	must(s.t, os.WriteFile(s.sources.File, []byte(text), 0o600))
	_, err := s.Reload(s.t.Context(), "test")
	must(s.t, err)
}

// send gives each text a file of its own.
func (s *chainShop) send(texts ...string) error {
	var files []uplink.ConfigFile
	for i, text := range texts {
		files = append(files, uplink.ConfigFile{Name: fmt.Sprint(i, ".toml"), Text: text})
	}
	return s.Apply(s.t.Context(), files)
}

func (s *chainShop) notice(code string) string {
	for _, notice := range s.relay.Notices() {
		if notice.Code == code {
			return notice.Message
		}
	}
	return ""
}

// has checks the devices in force, and those that a start would find.
func (s *chainShop) has(ids string) {
	s.t.Helper()
	stored, err := config.Load(s.sources)
	must(s.t, err)
	if inForce := deviceIDs(s.config.Load()); inForce != ids || deviceIDs(stored) != ids {
		s.t.Errorf("it has %q in force and %q stored, want %q", inForce, deviceIDs(stored), ids)
	}
}

// mentions wants an empty text if part is empty.
func (s *chainShop) mentions(got any, part string) {
	s.t.Helper()
	if text := fmt.Sprint(got); !strings.Contains(text, part) || part == "" && text != "" {
		s.t.Errorf("got %q, want %q", text, part)
	}
}

func pushedDevices(ids ...string) (text string) {
	for _, id := range ids {
		text += fmt.Sprintf("[[device]]\nid = '%s'\nurl = 'push:'\n", id)
	}
	return text
}

func TestC1TheHubsFilesAreStoredInOneStep(t *testing.T) {
	t.Parallel()
	s := startChainShop(t, pushedDevices("own"))
	must(t, s.send(pushedDevices("a1"), pushedDevices("a2")))

	// Whatever a reader finds on the disk is what a start would find after a kill at that moment.
	ctx, stop := context.WithCancel(t.Context())
	var reader sync.WaitGroup
	reader.Go(func() {
		for ctx.Err() == nil {
			if cfg, err := config.Load(s.sources); err != nil || deviceIDs(cfg) != "own a1 a2" && deviceIDs(cfg) != "own b1 b2" {
				t.Errorf("a start would find %v, %v", cfg, err)
				return
			}
		}
	})
	for _, set := range strings.Fields("b a b a b") {
		if err := s.send(pushedDevices(set+"1"), pushedDevices(set+"2")); err != nil {
			t.Error(err)
		}
	}
	stop()
	reader.Wait()

	generation := s.Generation()
	s.mentions(s.send(pushedDevices("b1"), pushedDevices("own", "c2")), `hub/1.toml:1: device: "own" is also set by hand on the gateway, in siterelay.toml:2`)
	s.mentions(s.send(pushedDevices("b1"), "uplink.url = ''"), "cannot be set from the hub")
	if s.Generation() != generation {
		t.Error("a refusal counts as a change")
	}
	must(t, s.Close())
	s.run()
	s.has("own b1 b2")
	s.mentions(s.Files()[1].Text, "b2")
}

func TestARefusedFileHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	s := startChainShop(t, pushedDevices("own"))
	d := pushedDevices
	must(t, s.send(d("a"), d("b"), d("c")))
	clash := d("a", "new", "own")
	for _, step := range []struct {
		texts []string
		want  string
	}{
		{[]string{clash, d("b"), d("c"), d("urgent")}, "own a b c urgent"},
		{[]string{clash, d("b"), d("c")}, "own a b c"},                             // A withdrawal.
		{[]string{clash, d("c"), d("b")}, "own a c b"},                             // Two that fit only together.
		{[]string{d("a", "b", "own"), d("c")}, "own a c b"},                        // b would move to the refused file.
		{[]string{clash, d("c", "c2"), d("b"), d("c")}, "own a c c2 b"},            // The last repeats an entry.
		{[]string{clash, d("c", "c2"), d("b"), "uplink.url = ''"}, "own a c c2 b"}, // No key opens.
		{[]string{clash, d("c", "c2"), d("b"), d("x") + "url_env = 'HOME'"}, "own a c c2 b"},
		{[]string{clash, d("c", "c2"), d("b"), d("x") + "'no TOML"}, "own a c c2 b"},
	} {
		if err := s.send(step.texts...); err == nil || errors.Is(err, uplink.ErrTryLater) {
			t.Errorf("%q gives %v", step.texts, err)
		}
		s.has(step.want)
		s.mentions(s.Conflict(), "")
	}
	s.mentions(len(s.Files()), "3")

	// Nor does a file that has lost an entry to a later edit by hand, though it takes no new version.
	s.editByHand(takesFromHub + d("own", "b"))
	s.mentions(s.send(d("a"), d("c", "c2"), d("b", "b2"), d("urgent")), `"b" is also set by hand`)
	s.has("own b a c c2 urgent")
	for _, file := range s.Files() {
		if file.InConflict != (file.Name == "2.toml") {
			t.Errorf("the hub is told %+v", file)
		}
	}
}

func TestTheHubsChangeThatCannotBeStoredIsTriedLater(t *testing.T) {
	t.Parallel()
	s := startChainShop(t, "")
	path := config.HubLayerFile(s.startConfig.DataDir)
	must(t, os.Mkdir(path, 0o700))
	onDisk := s.send(pushedDevices("a"))
	must(t, os.Remove(path))

	// Close holds the lock while it waits for the uplink.
	s.changing.Lock()
	s.stop(nil)
	for _, err := range []error{onDisk, s.send(pushedDevices("a")), s.Restore(t.Context(), pushedDevices("a"))} {
		if !errors.Is(err, uplink.ErrTryLater) {
			t.Errorf("got %v", err)
		}
	}
	s.changing.Unlock()
	s.has("")
}

func TestAHalfMadeEditByHandNeitherBlocksTheHubNorComesIntoForce(t *testing.T) {
	t.Parallel()
	s := startChainShop(t, pushedDevices("own"))
	must(t, os.WriteFile(s.sources.File, []byte("half an edit"), 0o600))
	must(t, s.send(pushedDevices("a")))
	s.mentions(deviceIDs(s.config.Load()), "own a")
}

func TestALaterEditByHandWinsAndTheHubLearnsOfIt(t *testing.T) {
	t.Parallel()
	s := startChainShop(t, "")
	must(t, s.send(pushedDevices("a", "b")))
	generation := s.Generation()
	s.editByHand(takesFromHub + pushedDevices("b"))
	s.has("b a")
	s.mentions(s.Conflict(), `hub/0.toml:4: device: "b" is also set by hand`)
	s.mentions(s.notice(hubLayerNoticeCode), "are not in force")
	if s.Generation() == generation {
		t.Error("the hub is not told")
	}
	s.editByHand(takesFromHub)
	s.has("a b")
	s.mentions(s.Conflict()+s.notice(hubLayerNoticeCode), "")
}

func TestADamagedHubLayerKeepsNoShopDown(t *testing.T) {
	t.Parallel()
	s := startChainShop(t, pushedDevices("own"))
	must(t, s.send(pushedDevices("a")))
	path := config.HubLayerFile(s.startConfig.DataDir)
	for _, damage := range []func() error{func() error { return os.Remove(path) }, func() error { return os.Truncate(path, 20) }} {
		must(t, damage())
		s.editByHand(takesFromHub + pushedDevices("own"))
		s.has("own a")
	}

	must(t, s.Close())
	must(t, os.Truncate(path, 20))
	s.run()
	s.has("own")
	s.mentions(len(s.Files()), "0")
	s.mentions(s.Conflict(), "damaged")
	s.mentions(s.notice(hubLayerNoticeCode), "They return when the hub sends them again")
	must(t, s.send(pushedDevices("a")))
	s.has("own a")
	s.mentions(s.Conflict()+s.notice(hubLayerNoticeCode), "")
}

func TestASiteThatOptsOutKeepsItsDevicesUntilItDecides(t *testing.T) {
	t.Parallel()
	for keep, want := range map[bool]string{true: "own a", false: "own"} {
		s := startChainShop(t, pushedDevices("own"))
		adopt := func() error {
			_, err := AdoptHubLayer(t.Context(), s.sources, keep, func(ctx context.Context) error {
				_, err := s.Reload(ctx, "test")
				return err
			})
			return err
		}
		must(t, s.send("find_by_mac = true\n"+pushedDevices("a")))
		s.mentions(adopt(), "still takes config from its hub")

		shared := s.Own()
		s.editByHand(pushedDevices("own") + "name = 'Private'")
		s.mentions(s.send(), errOptedOut.Error())
		s.mentions(s.Restore(t.Context(), pushedDevices("b")), errOptedOut.Error())
		if s.Own() != shared {
			t.Errorf("it still tells the hub %s", s.Own())
		}
		s.has("own a")
		s.mentions(s.notice(hubLayerNoticeCode), "siterelay config adopt")

		must(t, adopt())
		s.has(want)
		s.mentions(s.notice(hubLayerNoticeCode), "")
		s.mentions(adopt(), "has no config from a hub")
		if keep && !s.config.Load().Devices[1].FindByMAC {
			t.Error("the hub's default is lost")
		}
	}
}

func TestAReplacementSaysWhatDidNotComeBack(t *testing.T) {
	t.Parallel()
	const local = "[[device]]\nid = 'scale'\nurl = 'http://127.0.0.1:1/'\noptions.expect = 'ok'\n"
	dead := startChainShop(t, pushedDevices("till")+"depends_on = 'scale'\n"+local)
	generation := dead.Generation()
	_, err := dead.tokens.Create(tokens.Token{Name: "scanner", Scope: tokens.Scope{Role: tokens.Viewer}})
	must(t, err)
	if dead.Generation() == generation {
		t.Error("the hub's copy would not name the token")
	}

	s := startChainShop(t, "")
	s.mentions(s.Restore(t.Context(), "no TOML"), "damaged")
	must(t, s.Restore(t.Context(), dead.Own()))
	must(t, s.Restore(t.Context(), dead.Own()))
	must(t, s.Close())
	s.run()
	s.has("till")
	s.mentions(s.notice(missingNoticeCode), `: device "scale", token "scanner". `)
	if s.Own() != dead.Own() {
		t.Errorf("a second replacement would get\n%s\nin place of\n%s", s.Own(), dead.Own())
	}

	s.changing.Lock()
	s.mentions(s.missingMessage(s.config.Load(), time.Now().Add(remindFor)), `: device "scale". `)
	s.changing.Unlock()
	s.editByHand(takesFromHub + local)
	s.mentions(s.config.Load().Devices[1].DependsOn, "scale")
	s.editByHand(takesFromHub)
	s.mentions(s.notice(missingNoticeCode), "")
}

func TestDeviceCommandsLeaveTheHubsDevicesAlone(t *testing.T) {
	t.Parallel()
	s := startChainShop(t, "")
	must(t, s.send(pushedDevices("a")))
	inv, err := inventory.Open(s.config.Load(), s.sources.File)
	must(t, err)
	s.mentions(inv.Remove([]string{"a"}), `set by head office, in "0.toml"`)
	outcome := inv.Place([]inventory.Row{{FromCommandLine: true, Cells: map[string]string{"id": "a", "name": "Other"}}})[0]
	s.mentions(outcome.Result+": "+outcome.Note, "not placed: it is set by head office")
}

func TestTheHubCannotReadAReceiverThroughAWebhook(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "private words", http.StatusForbidden)
	}))
	defer receiver.Close()
	s := startChainShop(t, "")
	must(t, s.send(fmt.Sprintf("heartbeat_url = '%s'\n[[webhook]]\nurl = '%[1]s'", receiver.URL)))
	options := AlertOptions(s.config.Load())
	got := fmt.Sprint(alerts.Test(t.Context(), options))
	if !strings.Contains(got, "403") || strings.Contains(got, "private") || !options.HeartbeatNoQuotes {
		t.Errorf("got %s", got)
	}
}
