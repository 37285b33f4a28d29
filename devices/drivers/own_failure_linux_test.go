package drivers

import (
	"context"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/pion/mdns/v2"
	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
)

// eachDriver probes host with every driver that has one, side by side.
func eachDriver(t *testing.T, host string, limit time.Duration, verify func(url string, got devices.Reading)) {
	var probes sync.WaitGroup
	for _, protocol := range All() {
		if !strings.Contains(protocol.Usage, "://HOST") {
			continue
		}
		url := protocol.Scheme + "://" + host + map[string]string{
			"ssi": ":9100", "honeywell": ":9100", "tcp": ":9100", "zvt": "?status_enquiry=true",
			"adyen": "?poi_id=V400m-1&key_identifier=k&passphrase=sesame&fingerprint=" + strings.Repeat("0", 64),
		}[protocol.Scheme]
		driver, _, err := Open(url, nil)
		must(driver, err)
		probes.Go(func() { verify(url, drivertest.Probe(t, driver, limit)) })
	}
	probes.Wait()
}

func wantOfEachDriver(t *testing.T, host string, state devices.State, reason, detail string) {
	t.Helper()
	eachDriver(t, host, 3*time.Second, func(url string, got devices.Reading) {
		if got.State != state || strings.Join(got.Reasons, " ") != reason || !strings.Contains(got.Detail, detail) {
			t.Errorf("%.30s: got %s %v (%s), want %s %s (%s)", url, got.State, got.Reasons, got.Detail, state, reason, detail)
		}
	})
}

// serveDNS becomes this process's DNS server. The first label of a name says how it answers.
func serveDNS(t *testing.T) {
	server := must(net.ListenPacket("udp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = server.Close() })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", server.LocalAddr().String())
	}}
	codes := map[string]dnsmessage.RCode{
		"refused": dnsmessage.RCodeRefused, "servfail": dnsmessage.RCodeServerFailure, "absent": dnsmessage.RCodeNameError, "known": dnsmessage.RCodeSuccess,
	}
	go func() {
		buffer := make([]byte, 1500)
		for n, from, err := server.ReadFrom(buffer); err == nil; n, from, err = server.ReadFrom(buffer) {
			var m dnsmessage.Message
			must(0, m.Unpack(buffer[:n]))
			question := m.Questions[0]
			label, _, _ := strings.Cut(question.Name.String(), ".")
			code, answers := codes[label]
			m.Response = true
			m.RecursionAvailable = true
			m.RCode = code
			if label == "known" && question.Type == dnsmessage.TypeA {
				header := dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}
				m.Answers = []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AResource{A: [4]byte{10, 99, 0, 7}}}}
			}
			if answers {
				_, _ = server.WriteTo(must(m.Pack()), from)
			}
		}
	}()
}

func TestAFailedLookUpIsNotTheDevicesFault(t *testing.T) {
	t.Parallel()
	if !inOwnNetwork(t) {
		return
	}
	serveDNS(t)
	for _, name := range []string{"silent.test", "refused.test", "servfail.test"} {
		wantOfEachDriver(t, name, devices.Unknown, "gateway_error", "DNS")
		drivertest.Want(t, probeURL(t, "stripe://tmr_1?api_key=k&api_url=https://"+name, time.Second), devices.Unknown, "gateway_error")
	}
	wantOfEachDriver(t, "absent.test", devices.Unknown, "name_not_found", "")
}

func TestThisMachinesFailureIsNotTheDevicesFault(t *testing.T) {
	t.Parallel()
	if !inOwnNetwork(t) {
		return
	}
	serveDNS(t)
	startLAN()
	plugIn(t, "host", "02:00:00:00:00:0a", "10.99.0.7", 0)
	awaitOnline(t, "ping://10.99.0.7")
	ip("route add prohibit 10.3.0.0/24", "link add unplugged type veth", "addr add 10.4.0.1/24 dev unplugged", "link set unplugged up",
		"link add disabled type veth", "addr add 10.5.0.1/24 dev disabled")
	for host, cause := range map[string]string{
		"10.3.0.7": "permission", "10.4.0.7": "link is down", "10.5.0.7": "link is down", "[2001:db8::7]": "no route", "[fe80::7%absent]": "",
	} {
		wantOfEachDriver(t, host, devices.Unknown, "gateway_error", cause)
	}

	var limit syscall.Rlimit
	must(0, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	must(0, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: limit.Max}))
	for _, host := range []string{"10.99.0.7", "known.test", "printer.local"} {
		wantOfEachDriver(t, host, devices.Unknown, "gateway_error", "too many open files")
	}
	for _, url := range []string{"usb://05e0:1200?sysfs=" + os.TempDir(), "ssi:///dev/null"} {
		drivertest.Want(t, probeURL(t, url, time.Minute), devices.Unknown, "gateway_error")
	}
	must(0, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit))

	must(0, os.WriteFile("/proc/sys/net/ipv4/ip_local_port_range", []byte("50000 50000"), 0))
	must(0, os.WriteFile("/proc/sys/net/ipv4/ip_local_reserved_ports", []byte("50000"), 0))
	for _, url := range []string{"tspl://10.99.0.7", "ipp://10.99.0.7", "snmp://10.99.0.7", "tcp://known.test:9100"} {
		drivertest.Want(t, probeURL(t, url, time.Minute), devices.Unknown, "gateway_error")
	}
}

func TestADeviceOnALostSubnetIsOffline(t *testing.T) {
	t.Parallel()
	if !inOwnNetwork(t) {
		return
	}
	startLAN()
	plugIn(t, "host", "02:00:00:00:00:0a", "10.99.0.7", 0)
	awaitOnline(t, "ping://10.99.0.7")
	ip("route add unreachable 10.1.0.0/24", "route add blackhole 10.2.0.0/24")
	for _, host := range []string{"10.0.0.7", "10.1.0.7", "10.2.0.7"} {
		wantOfEachDriver(t, host, devices.Offline, "unreachable", "")
	}
}

// announce runs Pion's mDNS responder on the printer's host, until stop.
func (p *labelPrinter) announce(name, address string) (stop func()) {
	var responder *mdns.Conn
	p.do(func() {
		var four *ipv4.PacketConn
		var six *ipv6.PacketConn
		if netip.MustParseAddr(address).Is4() {
			four = ipv4.NewPacketConn(must(net.ListenPacket("udp4", mdns.DefaultAddressIPv4)))
		} else {
			six = ipv6.NewPacketConn(must(net.ListenPacket("udp6", mdns.DefaultAddressIPv6)))
		}
		responder = must(mdns.NewServer(four, six, mdns.WithLocalNames(name), mdns.WithLocalAddress(net.ParseIP(address))))
	})
	return func() { _ = responder.Close() }
}

func TestLocalNamesAreFoundByMulticast(t *testing.T) {
	t.Parallel()
	if !inOwnNetwork(t) {
		return
	}
	serveDNS(t)
	wantOfEachDriver(t, "absent.local", devices.Unknown, "gateway_error", "mDNS")
	startLAN()
	printer := plugIn(t, "host", "02:00:00:00:00:0a", "10.99.0.7", 0x04)
	awaitOnline(t, "ping://10.99.0.7")
	switchOff := printer.announce("labels.local", "10.99.0.7")
	drivertest.Want(t, probeURL(t, "tspl://Labels.LOCAL.", time.Minute), devices.Offline, "paper_out")
	var byName, byAddress sync.Map
	for host, readings := range map[string]*sync.Map{"labels.local": &byName, "10.99.0.7": &byAddress} {
		eachDriver(t, host, 6*time.Second, func(url string, got devices.Reading) { readings.Store(url[:strings.Index(url, ":")], got.Detail) })
	}
	for scheme, want := range byAddress.Range {
		if got, _ := byName.Load(scheme); got != want {
			t.Errorf("%s: %q by name, %q by address", scheme, got, want)
		}
	}
	// Some offices keep such names in DNS.
	drivertest.Want(t, probeURL(t, "tspl://known.local", time.Minute), devices.Offline, "paper_out")
	drivertest.Want(t, probeURL(t, "tspl://silent.local", time.Second), devices.Unknown, "gateway_error")

	switchOff()
	drivertest.Want(t, probeURL(t, "tspl://labels.local", time.Second), devices.Offline, "unreachable")
	drivertest.Want(t, probeURL(t, "tspl://absent.local", time.Second), devices.Offline, "unreachable")
}

func TestLinkLocalAddressWithItsZone(t *testing.T) {
	t.Parallel()
	if !inOwnNetwork(t) {
		return
	}
	startLAN()
	printer := plugIn(t, "host", "02:00:00:00:00:0a", "10.99.0.7", 0)
	ip("addr add fe80::1/64 dev lan nodad")
	var listener net.Listener
	printer.do(func() {
		ip("addr add fe80::7/64 dev eth0 nodad")
		listener = must(net.Listen("tcp6", "[::]:80"))
	})
	defer listener.Close()
	var connections atomic.Int64
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			_, _ = conn.Read(make([]byte, 4096))
			_, _ = conn.Write([]byte("HTTP/1.0 200 OK\r\n\r\n<ScannerStatus><State>Idle</State></ScannerStatus>"))
			_ = conn.Close()
		}
	}()
	awaitOnline(t, "ping://fe80::7%lan")
	defer printer.announce("six.local", "fe80::7")()
	for _, host := range []string{"[fe80::7%lan]", "[fe80::7%25lan]:80", "six.local"} {
		drivertest.Want(t, probeURL(t, "escl://"+host, time.Minute), devices.Online)
	}
	before := connections.Load()
	polled, _, err := NewTable().Polled(Device{URL: "escl://[fe80::7%lan]", MAC: "02:00:00:00:00:0b"})
	drivertest.Want(t, drivertest.Probe(t, must(polled, err).Driver, time.Minute), devices.Unknown, "wrong_device")
	if connections.Load() != before {
		t.Error("another device was asked")
	}
}
