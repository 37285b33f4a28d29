//go:build unix

package hub_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"siterelay/cmd/test/ports"
	"siterelay/cmd/test/rig"
)

// namespace is a network of its own, which lasts until the test ends.
type namespace struct {
	t   *testing.T
	pid string
}

func newNamespace(t *testing.T) namespace {
	holder := launch(t, t.TempDir(), rig.Program(t, "unshare"), "-n", "sleep", "3600")
	n := namespace{t, strconv.Itoa(holder.cmd.Process.Pid)}
	ours, err := os.Readlink("/proc/self/ns/net")
	must(t, err)
	rig.Await(t, "the namespace", func() error {
		its, _ := os.Readlink("/proc/" + n.pid + "/ns/net")
		return rig.Unless(its != "" && its != ours, its)
	})
	return n
}

func (n namespace) enter(args ...string) []string {
	return append([]string{rig.Program(n.t, "nsenter"), "-t", n.pid, "-n"}, args...)
}

func (n namespace) run(format string, values ...any) {
	n.t.Helper()
	args := n.enter("sh", "-ec", fmt.Sprintf(format, values...))
	if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
		n.t.Fatalf("%v: %s", err, output)
	}
}

const (
	routerOutside = "10.88.0.2"
	shopInside    = "192.168.77.2"
)

// behindNAT joins a shop to the test's own network through a router that masquerades, and lets nothing in unasked.
func behindNAT(t *testing.T) (router, shop namespace) {
	rig.Program(t, "nft")
	router, shop = newNamespace(t), newNamespace(t)
	here := namespace{t, strconv.Itoa(os.Getpid())}
	// The link has no address at this end, so that the browser has one address, as it would on the internet.
	here.run(`ip link add wan0 type veth peer name outside netns %s
		ip link set wan0 addrgenmode none; ip link set wan0 up; ip route add %s dev wan0 src %s`,
		router.pid, routerOutside, rig.LAN)
	t.Cleanup(func() { here.run("ip link delete wan0") })
	router.run(`ip link add inside type veth peer name eth0 netns %s
		ip address add %s/24 dev outside; ip address add 192.168.77.1/24 dev inside
		ip link set outside up; ip link set inside up; ip route add default via %s dev outside onlink
		echo 1 > /proc/sys/net/ipv4/ip_forward
		nft 'table ip shop {
			chain input { type filter hook input priority 0; policy drop; }
			chain forward { type filter hook forward priority 0; policy drop; ct state established accept; iifname inside jump leave; }
			chain leave { accept; }
			chain masq { type nat hook postrouting priority 100; oifname outside masquerade; }
		}'`, shop.pid, routerOutside, rig.LAN)
	shop.run(`ip link set lo up; ip address add %s/24 dev eth0; ip link set eth0 up; ip route add default via 192.168.77.1`, shopInside)
	return router, shop
}

// spy keeps the page's peer connections, under the given ICE policy. siteRoute describes the path in use to a site.
const spy = `
	const peers = [];
	globalThis.RTCPeerConnection = class extends RTCPeerConnection {
		constructor(config) {
			const toSite = config.iceServers.length > 0;
			super({ ...config, iceTransportPolicy: toSite ? %q : 'all' });
			if (toSite) peers.push(this);
		}
	};
	globalThis.siteRoute = async () => {
		const stats = await peers.at(-1).getStats();
		const pair = stats.get([...stats.values()].find((s) => s.type === 'transport').selectedCandidatePairId);
		const [local, remote] = [stats.get(pair.localCandidateId), stats.get(pair.remoteCandidateId)];
		return 'from ' + local.candidateType + ' to ' + remote.candidateType;
	};`

func TestChromiumReachesAGatewayBehindANAT(t *testing.T) {
	t.Parallel()
	const secret = "coturn-secret"
	server := startNATS(t, t.TempDir())
	turnPort := ports.For(t)
	launch(t, t.TempDir(), rig.Program(t, "turnserver"), "-n", "--listening-ip", rig.LAN, "--listening-port", turnPort, "--relay-ip", rig.LAN,
		"--use-auth-secret", "--static-auth-secret", secret, "--realm", "siterelay", "--no-tls", "--no-dtls",
		"--relay-threads", "1", "--log-file", "stdout", "--pidfile", "turn.pid", "--db", "turn.db")
	turn := rig.LAN + ":" + turnPort
	awaitPort(t, turn)
	router, shop := behindNAT(t)

	site := startSite(t, "harbour", server.url, `max_role = "operator"`)
	site.Set("till", "offline", "paper_out")
	site.Stop(syscall.SIGTERM)
	launch(t, t.TempDir(), shop.enter(site.Command("serve").Args...)...)
	browser := rig.Chromium(t)
	open := func(webRTC, policy string) (*rig.Gateway, *rig.Page) {
		hub := startHub(t, server.url, "[webrtc]\n"+webRTC)
		awaitState(t, hub, "device/harbour:till", "offline")
		page := browser.Open(hub.URL+"/#token="+hub.Token("chief", "admin"), fmt.Sprintf(spy, policy))
		page.Click(`[data-site="harbour"] .open`)
		return hub, page
	}
	expectRoute := func(page *rig.Page, want string) {
		t.Helper()
		page.See(".path", "Direct")
		page.See(`.row[data-device="till"]`, "till")
		if route := rig.Eval[string](page, "siteRoute()"); !regexp.MustCompile(want).MatchString(route) {
			t.Errorf("the route is %s, want %s", route, want)
		}
	}

	hub, page := open(fmt.Sprintf(`stun_servers = ["stun:%s"]`, turn), "all")
	expectRoute(page, "from (host|.rflx) to .rflx") // reflexive: the router's address
	if clients := site.Run("clients"); !strings.Contains(clients, "chief") || !strings.Contains(clients, "webrtc") {
		t.Errorf("the gateway's clients:\n%s", clients)
	}
	hub.Run("token", "revoke", "chief")
	rig.Await(t, "the end of the session", func() error { return rig.Unless(!strings.Contains(site.Run("clients"), "chief"), "") })

	// Now the shop may send UDP to coturn's port alone, and the browser stands in for one that is as restricted.
	router.run(`nft insert rule ip shop leave udp dport != %s drop`, turnPort)
	withTURN := fmt.Sprintf("turn_servers = [\"turn:%s\"]\nturn_secret = ", turn)
	hub, page = open(withTURN+strconv.Quote(secret), "relay")
	expectRoute(page, "from relay to relay")
	watch(t, clientOf(t, hub, hub.Admin), "harbour").await("welcome to harbour")

	// With a secret that coturn does not share, there is no path, and the hub carries what the user does.
	_, page = open(withTURN+`"another"`, "all")
	page.See(".path", "No path")
	page.Click(`.row[data-device="till"] .ack`)
	page.See(`.row[data-device="till"]`, "You are on it")
	page.See(".path", "through the hub")
}
