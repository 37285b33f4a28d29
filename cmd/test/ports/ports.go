// Package ports finds ports for the programs that tests and benchmarks start.
package ports

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"testing"
)

// The range lies above every port that browsers refuse (the last is 10080), and below those that the kernel hands out.
const first, end = 12000, 32000

var process reservations

// Reserve gives a port that is free for TCP and UDP. No other call gets it while this process lives, here or in
// another process, so it is still free when a program starts late or starts again.
func Reserve() (string, error) { return process.reserve() }

// For is Reserve for a test.
func For(t testing.TB) string {
	t.Helper()
	port, err := Reserve()
	if err != nil {
		t.Fatal(err)
	}
	return port
}

// reservations claims an even port by listening on the odd one above it, which other processes can see.
type reservations struct {
	mu     sync.Mutex
	claims []net.Listener
}

func (r *reservations) reserve() (port string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for number := first + 2*len(r.claims); number < end; number += 2 {
		var claim net.Listener
		claim, err = net.Listen("tcp", loopback(number+1))
		if err != nil {
			continue
		}
		err = checkUnused(loopback(number))
		if err == nil {
			r.claims = append(r.claims, claim)
			return strconv.Itoa(number), nil
		}
		claim.Close()
	}
	return "", errors.Join(fmt.Errorf("no free port from %d to %d", first, end), err)
}

func checkUnused(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer listener.Close()
	socket, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	return socket.Close()
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
