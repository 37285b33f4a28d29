package doctor

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"time"

	"siterelay/cmd/internal/backup"
	"siterelay/rtc/client"
)

const (
	answerTimeout = 20 * time.Second
	restartFix    = "Run: sudo systemctl restart siterelay"
)

// gatewayInfo is the part of GET /v1/gateway that the checks need.
type gatewayInfo struct {
	Version   string
	Hub       bool
	URL       string
	Listen    string
	ICEListen string `json:"ice_listen"`
	// SitesListen is empty unless it is a hub with NATS inside.
	SitesListen string `json:"sites_listen"`
	// Fingerprint is empty for plain HTTP.
	Fingerprint string
}

// checkRunning asks a running gateway, and connects to it as a dashboard would.
func (c *checker) checkRunning(ctx context.Context) {
	var info gatewayInfo
	var minted struct{ Token string }
	err := c.ask(ctx, http.MethodGet, "/v1/gateway", nil, &info)
	if err == nil {
		err = c.ask(ctx, http.MethodPost, "/v1/tokens", map[string]any{"name": "doctor", "expires_in": 60}, &minted)
	}
	if err != nil {
		c.add("gateway", Failure, restartFix, "it runs, but does not answer: %v", err)
		return
	}
	if info.Version != c.Version {
		c.add("gateway", Warning, restartFix, "version %s is running, and %s is installed", info.Version, c.Version)
	}
	state := c.waitForReadings(ctx)
	receivers := c.examineReceivers(ctx)
	backupsTroubled := c.checkRunningBackups(ctx)
	for _, notice := range state.notices {
		if receivers.tells(notice.Code) || (backupsTroubled && notice.Code == backup.NoticeCode) {
			continue
		}
		level := Warning
		if notice.Stale {
			level = Failure
		}
		c.add("gateway", level, "Its log says more: journalctl -u siterelay", "%s", notice.Message)
	}
	c.pass("gateway", "version %s is running at %s", info.Version, info.URL)
	c.checkListener(info.listenAddress())
	c.pass("ports", "HTTP is on %s, and WebRTC on %s (UDP and TCP); a firewall must admit all three", info.Listen, info.ICEListen)
	if info.SitesListen != "" {
		c.pass("port for sites", "gateways connect to %s (TCP); a firewall must admit it", info.SitesListen)
	}
	c.checkDataChannel(ctx, client.Endpoint{URL: info.localURL(), Token: minted.Token, Fingerprint: info.Fingerprint}, "the running gateway")
	c.findings = append(c.findings, receivers.findings...)
	if info.Hub && state.err == nil && len(state.devices) == 0 {
		c.add("devices", Warning, "Run: sudo siterelay sites add NAME. With an outside NATS server, give a site's gateway an [uplink] to it.", "no site has reported any yet")
		return
	}
	c.checkGatewaysDevices(state)
}

func (info gatewayInfo) listenAddress() netip.AddrPort {
	address, _ := netip.ParseAddrPort(info.Listen) // The gateway gives the address that it has bound, which always parses.
	return address
}

// localURL reaches the gateway's listener from this machine.
func (info gatewayInfo) localURL() string {
	address := info.listenAddress()
	if address.Addr().Unmap().IsUnspecified() {
		address = netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), address.Port())
	}
	if info.Fingerprint == "" {
		return "http://" + address.String()
	}
	return "https://" + address.String()
}

func (c *checker) ask(ctx context.Context, method, path string, body, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return c.Gateway.Do(ctx, method, path, body, reply)
}

// checkStopped tries what a gateway would do at its start.
func (c *checker) checkStopped(ctx context.Context) {
	c.add("gateway", Warning, "Run: sudo systemctl enable --now siterelay. If it stops again, see: journalctl -u siterelay", "it is not running")
	if listener, err := net.Listen("tcp", c.Config.Listen); err != nil {
		c.addPortFailure("listen", err)
	} else {
		c.checkListener(listener.Addr().(*net.TCPAddr).AddrPort())
		listener.Close()
	}
	if err := c.checkTrialGateway(ctx); err != nil {
		c.add("data channel", Failure, "Check that the temporary folder can be written.", "could not start a trial gateway: %v", err)
	}
	c.checkStoppedBackups()
	c.checkStoppedReceivers()
	c.probeDevices(ctx)
}

func (c *checker) addPortFailure(setting string, err error) {
	c.add("ports", Failure, "\"sudo ss -tulpn\" shows what holds a port. Stop that program, or change "+setting+" in the config.", "%v", err)
}
