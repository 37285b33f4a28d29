//go:build unix

package hub_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"siterelay/cmd/test/rig"
)

// machine is a network of its own, with a data folder and no config.
type machine struct {
	namespace
	dataDir string
}

func newMachine(t *testing.T) machine {
	return machine{newNamespace(t), filepath.Join(shortTempDir(t), "data")}
}

// shortTempDir has room in its path for a gateway's socket.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "join")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// shell gives the arguments that run a line as it is typed there.
func (m machine) shell(line string) []string {
	noConfig := writeFile(m.t, filepath.Dir(m.dataDir), "empty.toml", "")
	return m.enter("env", "SITERELAY_DATA_DIR="+m.dataDir, "SITERELAY_CONFIG="+noConfig,
		"sh", "-c", "exec "+strings.Replace(line, "siterelay", rig.Binary(m.t), 1))
}

func (m machine) output(line string) (string, error) {
	args := m.shell(line)
	output, err := exec.Command(args[0], args[1:]...).CombinedOutput()
	return string(output), err
}

func (m machine) await(line, pattern string) {
	m.t.Helper()
	rig.Await(m.t, pattern, func() error {
		output, err := m.output(line)
		return rig.Unless(err == nil && regexp.MustCompile(pattern).MatchString(output), output)
	})
}

// newShopBehindNAT gives every shop the same address inside, as real ones have.
func newShopBehindNAT(hub machine, number int) machine {
	router, shop := newNamespace(hub.t), newMachine(hub.t)
	hub.run(`ip link add wan%[1]d type veth peer name outside netns %[2]s; ip link set wan%[1]d master internet up`, number, router.pid)
	router.run(`ip link add inside type veth peer name eth0 netns %s
		ip address add 10.89.0.%d/24 dev outside; ip address add 192.168.77.1/24 dev inside
		ip link set outside up; ip link set inside up; echo 1 > /proc/sys/net/ipv4/ip_forward
		nft 'table ip shop {
			chain input { type filter hook input priority 0; policy drop; }
			chain forward { type filter hook forward priority 0; policy drop; ct state established accept; iifname inside accept; }
			chain masq { type nat hook postrouting priority 100; oifname outside masquerade; }
		}'`, shop.pid, 10+number)
	shop.run(`ip link set lo up; ip address add %s/24 dev eth0; ip link set eth0 up; ip route add default via 192.168.77.1`, shopInside)
	return shop
}

func TestTheManualsFourCommandsJoinTwoShopsAcrossNATs(t *testing.T) {
	t.Parallel()
	rig.Binary(t)
	rig.Program(t, "nft")
	page, err := os.ReadFile("../../../../packaging/docs/hub.md")
	must(t, err)
	commands := strings.Split(regexp.MustCompile("(?s)```sh\n(.*?)\n```").FindStringSubmatch(string(page))[1], "\n")
	if len(commands) != 4 {
		t.Fatalf("the page opens with %q", commands)
	}
	hub := newMachine(t)
	hub.run(`ip link set lo up; ip link add internet type bridge; ip address add 10.89.0.1/24 dev internet; ip link set internet up`)
	shops := []machine{newShopBehindNAT(hub, 0), newShopBehindNAT(hub, 1)}
	for _, shop := range shops {
		launch(t, t.TempDir(), shop.shell("siterelay serve")...)
	}

	launch(t, t.TempDir(), hub.shell(commands[0])...)
	hub.await("siterelay sites", "SITE")
	codes, err := hub.output(commands[1])
	must(t, err)
	for i, line := range strings.Split(strings.TrimSpace(codes), "\n") {
		name, code, _ := strings.Cut(line, " ")
		shops[i].await("siterelay status", "")
		said, err := shops[i].output(strings.Replace(commands[2+i], "CODE", code, 1))
		if err != nil || !strings.Contains(said, "as the site "+name) || !strings.Contains(said, "the hub has heard from it") {
			t.Fatalf("%v: %s", err, said)
		}
	}
	hub.await("siterelay sites", `harbour +online .* applied .*\nmarket +online .* applied`)
	if said, _ := hub.output("siterelay doctor"); !regexp.MustCompile(`port for sites: .*:4222`).MatchString(said) { // Another check may fail here.
		t.Error(said)
	}
}

func startHubWithNATSInside(t testing.TB, config string) *rig.Gateway {
	return rig.Start(t, rig.Setup{Command: []string{"hub", "--sites-listen", "127.0.0.1:0"}, Config: config})
}

func TestASiteJoinsIsReplacedAndIsRemoved(t *testing.T) {
	t.Parallel()
	hookURL, hooks := startReceiver(t)
	hub := startHubWithNATSInside(t, webhookConfig(hookURL))
	first := rig.Start(t, rig.Setup{Config: `site = "mine"`})
	first.Set("till", "online")
	code := hub.Run("sites", "add", "harbour")
	awaitState(t, hub, "site/harbour", "unknown [not_joined]")
	if said := first.Run("join", code); !strings.Contains(said, "in place of mine") {
		t.Error(said)
	}
	first.Set("till", "offline")
	awaitEqual(t, hub, sites{"harbour": first})
	expectHooks(t, hooks, "device/harbour:till offline")
	first.Run("join", "--max-role", "operator")
	awaitText(t, hub, "/v1/sites", `"max_role":"operator"`)

	second := rig.Start(t, rig.Setup{})
	second.Stop(syscall.SIGTERM)
	join := second.Command("join", "-")
	join.Stdin = strings.NewReader(hub.Run("sites", "add", "harbour", "--replace") + "\r\n")
	must(t, join.Run())
	second.Serve()
	second.Set("scanner", "online")
	awaitEqual(t, hub, sites{"harbour": second})
	awaitText(t, first, "/v1/snapshot", "The hub refuses this gateway")
	if said := first.Run("leave"); !strings.Contains(said, "is called mine") || strings.Contains(first.Request("/v1/snapshot", nil), "The hub refuses") {
		t.Error("after leaving: ", said)
	}
	if history := historyOf(t, first, "till"); history != "online offline" {
		t.Errorf("the gateway's own history is %q", history)
	}

	hub.Run("sites", "remove", "harbour")
	awaitText(t, second, "/v1/doctor", "The hub refuses this gateway")
	awaitEqual(t, hub, nil)
	if logs := hub.Log() + first.Log() + second.Log(); strings.Contains(logs, code) || !strings.Contains(logs, `"left the hub" audit=true`) {
		t.Error(logs)
	}
}

func TestAJoinThatFailsChangesNothingAndLeavesTheCodeGood(t *testing.T) {
	t.Parallel()
	hub := startHubWithNATSInside(t, "")
	ended := hub.Run("sites", "add", "harbour")
	code := hub.Run("sites", "add", "harbour")
	dir := shortTempDir(t)
	plain := writeFile(t, dir, "plain.toml", "")
	run := func(args ...string) (string, error) {
		all := append([]string{"join", "--config", plain, "--data-dir", filepath.Join(dir, "new", "data")}, args...)
		output, err := exec.Command(rig.Binary(t), all...).CombinedOutput()
		return string(output), err
	}
	for want, args := range map[string][]string{
		"mistyped":              {code[:len(code)-1]},
		"only the code":         {"harbour", code},
		"--manage=false":        {code, "--manage", "false"},
		"does not know it":      {ended},
		"expired":               {hub.Run("sites", "add", "late", "--expires", "1ms")},
		"cannot reach the hub":  {hub.Run("sites", "add", "lost", "--address", "127.0.0.1:1")},
		"hand-written [uplink]": {code, "--config", writeFile(t, dir, "hand.toml", `uplink.url = "nats://127.0.0.1:1"`)},
		"would overrule":        {code, "--manage", "--config", writeFile(t, dir, "capped.toml", `uplink.manage = false`)},
		"has a mistake":         {code, "--config", writeFile(t, dir, "wrong.toml", `listn = 1`)},
		"not a directory":       {code, "--data-dir", filepath.Join(plain, "data")},
		"a hub's data folder":   {code, "--data-dir", hub.DataDir},
	} {
		said, err := run(args...)
		_, statErr := os.Stat(filepath.Join(dir, "new"))
		if err == nil || !strings.Contains(said, want) || !errors.Is(statErr, fs.ErrNotExist) {
			t.Errorf("want %q and no new folder, got %v, %v: %s", want, err, statErr, said)
		}
	}
	if list := hub.Run("sites"); !regexp.MustCompile(`late .* not_joined \(code expired\)`).MatchString(list) || strings.Count(list, "expired") != 1 {
		t.Error(list)
	}
	// A shell makes two words of a code that an e-mail has broken.
	if said, err := run(code[:70], code[70:]); err != nil {
		t.Fatal(said)
	}
	if said, _ := run(code); !strings.Contains(said, "already been used") {
		t.Error(said)
	}
	if said, _ := run(hub.Run("sites", "add", "market")); !strings.Contains(said, "sites remove harbour") {
		t.Error("a gateway that takes another site's code says: ", said)
	}
}
