package drivers

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/icmp"
	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
)

// inOwnNetwork runs the calling test again in a new network namespace, and reports whether this is that run.
func inOwnNetwork(t *testing.T) bool {
	const marker = "SITERELAY_TEST_NAMESPACE"
	if os.Getenv(marker) == t.Name() {
		ip("link set lo up")
		return true
	}
	isolated := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(name, args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
		return cmd
	}
	if err := isolated("ip", "link", "add", "type", "veth").Run(); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("needs root and the ip program: %v", err)
	}
	again := isolated(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
	again.Env = append(os.Environ(), marker+"="+t.Name())
	if out, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

func ip(commands ...string) {
	cmd := exec.Command("ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		panic(fmt.Sprint(commands, err, string(out)))
	}
}

// labelPrinter is a TSPL printer on a host of its own: a thread in another namespace.
type labelPrinter struct {
	tasks       chan func()
	connections atomic.Int64
}

func startLAN() { ip("link add lan type bridge", "addr add 10.99.0.1/24 dev lan", "link set lan up") }

func plugIn(t *testing.T, name, mac, address string, status ...byte) *labelPrinter {
	p := &labelPrinter{tasks: make(chan func())}
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		must(0, unix.Unshare(unix.CLONE_NEWNET))
		for task := range p.tasks {
			task()
		}
	}()
	var thread int
	var listener net.Listener
	p.do(func() {
		thread = unix.Gettid()
		listener = must(net.Listen("tcp4", "0.0.0.0:9100"))
	})
	t.Cleanup(func() {
		_ = listener.Close()
		close(p.tasks)
	})
	ip(fmt.Sprintf("link add %s up master lan type veth peer name eth0 address %s netns %d", name, mac, thread))
	p.moveTo(address)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			p.connections.Add(1)
			_, _ = conn.Read(make([]byte, 16))
			_, _ = conn.Write(status)
			_ = conn.Close()
		}
	}()
	return p
}

func (p *labelPrinter) do(task func()) {
	done := make(chan struct{})
	p.tasks <- func() {
		task()
		close(done)
	}
	<-done
}

func (p *labelPrinter) moveTo(address string) {
	p.do(func() { ip("addr flush dev eth0", "addr add "+address+"/24 dev eth0", "link set eth0 up") })
}

// awaitOnline waits out the moment that a new link needs to come up. It also teaches the kernel the host's MAC.
func awaitOnline(t *testing.T, url string) {
	for range time.Tick(10 * time.Millisecond) {
		if probeURL(t, url, 300*time.Millisecond).State == devices.Online {
			return
		}
	}
}

func TestSwappedPrintersAreNotConfused(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	startLAN()
	ours := plugIn(t, "ours", "02:00:00:00:00:0a", "10.99.0.7", 0x04)
	other := plugIn(t, "other", "02:00:00:00:00:0b", "10.99.0.8", 0x00)
	awaitOnline(t, "ping://10.99.0.7")
	awaitOnline(t, "ping://10.99.0.8")
	polled, _, err := NewTable().Polled(Device{URL: "tspl://10.99.0.7", MAC: "02-00-00-00-00-0A"})
	probe := func() devices.Reading { return drivertest.Probe(t, must(polled, err).Driver, 10*time.Second) }
	drivertest.Want(t, probe(), devices.Offline, "paper_out")

	ours.moveTo("10.99.0.8")
	other.moveTo("10.99.0.7")
	ip("neigh flush dev lan")
	drivertest.Want(t, probe(), devices.Unknown, "wrong_device")

	awaitOnline(t, "ping://10.99.0.8")
	moved := probe()
	drivertest.Want(t, moved, devices.Offline, "paper_out")
	if moved.Detail != "Moved to 10.99.0.8." || other.connections.Load() > 0 {
		t.Errorf("detail %q; the other printer got %d connections", moved.Detail, other.connections.Load())
	}

	ours.moveTo("10.99.0.7")
	other.moveTo("10.99.0.8")
	ip("neigh flush dev lan")
	if home := probe(); home.Detail != "" || home.State != devices.Offline {
		t.Errorf("back home, it reads %+v", home)
	}
}

func TestPing(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	drivertest.Want(t, probeURL(t, "ping://10.99.0.7", time.Second), devices.Unknown, "gateway_error")
	startLAN()
	plugIn(t, "host", "02:00:00:00:00:0a", "10.99.0.7", 0)
	awaitOnline(t, "ping://10.99.0.7")
	drivertest.Want(t, probeURL(t, "ping://10.99.0.9", 300*time.Millisecond), devices.Offline, "unreachable")

	const nobody = 65534
	must(0, syscall.Seteuid(nobody))
	drivertest.Want(t, probeURL(t, "ping://10.99.0.7", time.Minute), devices.Unknown, "gateway_error")
	must(0, syscall.Seteuid(0))
	must(0, os.WriteFile("/proc/sys/net/ipv4/ping_group_range", []byte("0 2147483647"), 0))
	must(0, syscall.Seteuid(nobody))
	for _, host := range []string{"10.99.0.7", "localhost"} {
		if got := probeURL(t, "ping://"+host, time.Minute); got.State != devices.Online || !got.ReachableOnly {
			t.Errorf("%s without root: %+v", host, got)
		}
	}
	must(0, syscall.Seteuid(0))

	ip("link set lan down", "link set host down")
	drivertest.Want(t, probeURL(t, "ping://10.99.0.7", time.Minute), devices.Unknown, "gateway_error")
	drivertest.Want(t, probeURL(t, "escpos://10.99.0.7", time.Minute), devices.Unknown, "gateway_error")
}

// TestPingSuite plays the faults of the common suite that datagrams can have, with a peer in place of the kernel's echo.
func TestPingSuite(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	const url = "ping://127.0.0.1"
	must(0, os.WriteFile("/proc/sys/net/ipv4/icmp_echo_ignore_all", []byte("1"), 0))
	serve := func(t *testing.T, copies int, answer func(data []byte) []byte) {
		peer := must(icmp.ListenPacket("ip4:icmp", "127.0.0.1"))
		t.Cleanup(func() { _ = peer.Close() })
		go func() {
			buffer := make([]byte, 256)
			for n, from, err := peer.ReadFrom(buffer); err == nil; n, from, err = peer.ReadFrom(buffer) {
				if message, _ := icmp.ParseMessage(1, buffer[:n]); message != nil && message.Type == ipv4.ICMPTypeEcho {
					echo := message.Body.(*icmp.Echo)
					message.Type = ipv4.ICMPTypeEchoReply
					echo.Data = answer(echo.Data)
					for range copies {
						_, _ = peer.WriteTo(must(message.Marshal(nil)), from)
					}
				}
			}
		}()
	}
	whole := func(data []byte) []byte { return data }
	foreign := func([]byte) []byte { return []byte("SSH-2.0-OpenSSH_9.2p1") }
	t.Run("healthy", func(t *testing.T) {
		serve(t, 1, whole)
		drivertest.Want(t, probeURL(t, url, time.Minute), devices.Online)
	})
	for name, peer := range map[string]struct {
		copies int
		answer func([]byte) []byte
	}{
		"silence":          {0, whole},
		"half a reply":     {1, func(data []byte) []byte { return data[:len(data)/2] }},
		"another protocol": {1, foreign},
		"a flood":          {2000, foreign},
	} {
		t.Run(name, func(t *testing.T) {
			serve(t, peer.copies, peer.answer)
			drivertest.Want(t, probeURL(t, url, 300*time.Millisecond), devices.Offline, "unreachable")
		})
	}
	t.Run("cancelled", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		serve(t, 0, func(data []byte) []byte { cancel(); return data })
		driver, _, err := Open(url, nil)
		drivertest.Want(t, must(driver, err).Probe(ctx), devices.Unknown, "gateway_error")
	})
}

func TestHaltedTerminalIsNotFollowedToANewAddress(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	startLAN()
	terminal := plugIn(t, "terminal", "02:00:00:00:00:0a", "10.99.0.7", 0x04, 0x0f)
	awaitOnline(t, "ping://10.99.0.7")
	polled, _, err := NewTable().Polled(Device{URL: "zvt://10.99.0.7:9100?status_enquiry=true", MAC: "02:00:00:00:00:0a"})
	first := drivertest.Probe(t, must(polled, err).Driver, time.Minute)
	terminal.moveTo("10.99.0.8")
	ip("neigh flush dev lan")
	awaitOnline(t, "ping://10.99.0.8")
	later := drivertest.Probe(t, polled.Driver, time.Minute)
	if !strings.Contains(first.Detail, "polling has stopped") || later.Detail != first.Detail || terminal.connections.Load() != 1 {
		t.Errorf("%q, then %q, after %d connections", first.Detail, later.Detail, terminal.connections.Load())
	}
}
