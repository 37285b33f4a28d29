package ports

import (
	"io"
	"net"
	"testing"
)

// otherProcess shares nothing with this one but the kernel.
func otherProcess(t *testing.T) func() string {
	var r reservations
	t.Cleanup(func() {
		for _, claim := range r.claims {
			claim.Close()
		}
	})
	return func() string {
		port, err := r.reserve()
		if err != nil {
			t.Fatal(err)
		}
		return port
	}
}

func TestAPortThatNobodyListensOnIsNotGivenAgain(t *testing.T) {
	given, other := map[string]bool{}, otherProcess(t)
	for range 20 {
		for _, port := range []string{For(t), other()} {
			if given[port] {
				t.Fatalf("%s was given twice", port)
			}
			given[port] = true
		}
	}
}

func TestAPortInUseIsPassedOver(t *testing.T) {
	for network, listen := range map[string]func(address string) (io.Closer, error){
		"tcp": func(address string) (io.Closer, error) { return net.Listen("tcp", address) },
		"udp": func(address string) (io.Closer, error) { return net.ListenPacket("udp", address) },
	} {
		// A program that outlived the process which reserved its port.
		var ended reservations
		port, err := ended.reserve()
		if err != nil {
			t.Fatal(err)
		}
		orphan, err := listen("127.0.0.1:" + port)
		if err != nil {
			t.Fatal(err)
		}
		ended.claims[0].Close()
		if got := otherProcess(t)(); got == port {
			t.Errorf("%s is in use for %s, and was given", port, network)
		}
		orphan.Close()
	}
}
